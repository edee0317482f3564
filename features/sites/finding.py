"""The sites in a store, and the features that tie the pages of each together."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from os.path import commonprefix

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from sitevec.features.sites.clusters import RELIABLE, TEMPLATE_SHARE, Clusters, shares_of
from sitevec.features.sites.folders import FolderTree
from sitevec.features.sites.merging import group_pages
from sitevec.features.sites.pairs import mean_fit
from sitevec.features.sites.traits import (
    ADDRESS_GROUPS,
    FRONT_PAGE,
    LONG_GROUP_TERMS,
    LONG_GROUPS,
    SITE_NAME,
    Indices,
    Mask,
    find_traits,
    site_names,
)
from sitevec.features.store.snapshot import Snapshot
from sitevec.features.store.vocabulary import name_terms

_NEARLY_ALL = 0.9
_PUNCTUATION = " -–—|·•»:,"
_GREETING = re.compile(r"^welcome( to)?\b|\bhome ?page$|^(home|index)( [-–—|]|$)", re.IGNORECASE)
_FEATURES = 10


def site_name(urls: Sequence[str], titles: Sequence[str]) -> str:
    """The home page comes first. Failing the titles, the name is that of the site's folder."""
    if name := len(titles) > 1 and (_shared_part(titles) or _shared_words(titles)):
        return name
    addresses = [url.partition("://")[2] for url in urls]
    folder = commonprefix(addresses).partition("?")[0].rpartition("/")[0]  # noqa: RUF071
    folder = folder or addresses[0].partition("/")[0]
    for address, title in zip(addresses, titles, strict=True):
        if len(urls) == 1 or FRONT_PAGE.fullmatch(address.removeprefix(f"{folder}/")):
            return _GREETING.sub("", title).strip(_PUNCTUATION) or folder
    return folder


def _shared_part(titles: Sequence[str]) -> str:
    """The "Acme" of "Pricing | Acme" and "Acme", if more than half of the titles have it."""
    ends = (dict.fromkeys(site_names(title)[::-1] or [title]) for title in titles)
    [(name, count)] = Counter(end for each in ends for end in each).most_common(1)
    return name if count > len(titles) / 2 else ""


def _shared_words(titles: Sequence[str]) -> str:
    """The longest start or end of the home page's title that nearly all the others have too."""
    home, others = titles[0].split(), [title.split() for title in titles]
    for size in range(min(len(home), 8), 0, -1):
        for part in (slice(-size, None), slice(size)):
            if sum(words[part] == home[part] for words in others) >= _NEARLY_ALL * len(titles):
                return " ".join(home[part]).strip(_PUNCTUATION)
    return ""


@dataclass(frozen=True, slots=True)
class SitePage:
    row: int  # in the snapshot
    score: float  # how much of the site's template the page carries, from 0 to 1
    shared: tuple[str, ...]  # the site's features that the page has


@dataclass(frozen=True, slots=True)
class Site:
    name: str
    home: int  # the row of its home page
    features: tuple[str, ...]  # `group:term`, the most distinctive first
    members: list[SitePage]  # by falling score
    why: tuple[str, ...]  # what holds its pages together, in words


def find_sites(
    snapshot: Snapshot, groups: Sequence[str] | None = None, rows: Sequence[int] | None = None
) -> list[Site]:
    """Group all pages, or those in `rows`, into sites. The largest comes first."""
    groups = groups or snapshot.groups
    rows = range(len(snapshot.pages)) if rows is None else sorted(rows)
    terms, ids = _read_terms(snapshot, groups, rows)
    urls = [snapshot.pages[row].url for row in rows]
    titles = (snapshot.pages[row].title if "title" in groups else "" for row in rows)
    term_groups = snapshot.term_groups[ids]
    addresses = _addresses(snapshot, ids)
    traits = find_traits(urls, titles, terms, snapshot.groups, term_groups, addresses)
    tree = FolderTree(replace(traits, has_paths={"url", "hyperlink"} <= set(groups)))
    clusters = Clusters(traits, tree, group_pages(traits, tree))
    pages, labels = np.arange(len(rows)), clusters.labels
    scores = mean_fit(clusters.fit(traits.terms, pages, labels), traits.groups).round(3)
    homes = _homes(clusters)
    distinctive = list(_distinctive_terms(terms, term_groups, labels))
    names = name_terms(snapshot.db, ids[np.unique(np.concatenate(distinctive))])

    sites = []
    by_site = np.split(np.lexsort((-scores, labels)), clusters.sizes.cumsum()[:-1])
    reasons = _reasons(clusters)
    for members, columns, home, why in zip(by_site, distinctive, homes, reasons, strict=True):
        features = {column: ":".join(names[ids[column]]) for column in columns.tolist()}
        listed = [
            SitePage(rows[page], float(scores[page]), _shared(terms, page, features))
            for page in members.tolist()
        ]
        named = [snapshot.pages[rows[page]] for page in sorted(members.tolist(), key=home.__ne__)]
        name = site_name([page.url for page in named], [page.title for page in named])
        sites.append(Site(name, rows[home], tuple(features.values()), listed, why))
    return sorted(sites, key=lambda site: (-len(site.members), site.home))


def site_of(sites: Sequence[Site], row: int) -> Site:
    return next(site for site in sites if any(member.row == row for member in site.members))


def _homes(clusters: Clusters) -> list[int]:
    """The entry page of the top folder that holds most of a site, else the page that most of the
    others link to, else the one that links to most of them."""
    tree, labels, pages = clusters.tree, clusters.labels, np.arange(len(clusters.labels))
    held = shares_of((tree.above + tree.around).sign(), labels)[labels, tree.folder_of]
    depths = np.where(tree.is_entry & (held >= 0.5), tree.depths, np.inf)
    referrers = clusters.links[labels, pages].round(1)
    source, target = clusters.page_links.tocoo().coords
    outlinks = np.bincount(source, labels[source] == labels[target], len(pages))
    lengths = np.array([len(url) for url in clusters.traits.urls])
    # Where every page of a folder counts as its entry, as with ?site=ann, the shortest URL is.
    order = np.lexsort(
        (lengths, -outlinks, -referrers, lengths * (depths < np.inf), depths, labels)
    )
    homes: list[int] = order[clusters.sizes.cumsum() - clusters.sizes].tolist()
    return homes


def _reasons(clusters: Clusters) -> Iterator[tuple[str, ...]]:
    tree, traits, labels = clusters.tree, clusters.traits, clusters.labels
    parts = tree.labels()
    in_folder = np.zeros(len(clusters), np.intp)
    np.maximum.at(in_folder, labels, np.bincount(parts)[parts])

    def has_template(*groups: str) -> Mask:
        wanted = np.isin(traits.groups, groups)[traits.term_groups]
        found: Mask = clusters.template @ wanted > 0
        return found

    found = {
        "one folder": in_folder > np.maximum(1, clusters.sizes / 2),
        "a common menu": np.diff(clusters.menu.indptr) > 0,
        "a common design": has_template("resource", "script", "image"),
        "a common name": has_template(SITE_NAME),
        "links between its pages": clusters.link_counts.diagonal() >= clusters.sizes / 2,
    }
    for site, size in enumerate(clusters.sizes):
        reasons = tuple(reason for reason, holds in found.items() if holds[site])
        yield (reasons or ("similar pages",)) if size > 1 else ("a single page",)


def _read_terms(
    snapshot: Snapshot, groups: Sequence[str], rows: Sequence[int]
) -> tuple[csr_array, Indices]:
    """A binary matrix with a column for each term in use, and those terms' ids."""
    wanted = np.isin(snapshot.term_groups, snapshot.places(groups))
    parts = []
    for batch in snapshot.batches(rows):
        batch.data *= wanted[batch.indices]
        owners = np.repeat(np.arange(batch.shape[0]), np.diff(batch.indptr))
        for place in snapshot.places(LONG_GROUPS):
            entries = np.flatnonzero(snapshot.term_groups[batch.indices] == place)
            ranked = entries[np.lexsort((-batch.data[entries], owners[entries]))]
            earlier = np.arange(len(ranked)) - np.searchsorted(owners[ranked], owners[ranked])
            batch.data[ranked[earlier >= LONG_GROUP_TERMS]] = 0
        batch.eliminate_zeros()
        parts.append(batch.sign())
    terms = vstack(parts, format="csr")
    ids = np.flatnonzero(np.bincount(terms.indices))
    return terms[:, ids], ids


def _addresses(snapshot: Snapshot, ids: Indices) -> Iterator[tuple[int, str, str]]:
    """The column, group and text of each term that is a URL."""
    columns = np.flatnonzero(np.isin(snapshot.term_groups[ids], snapshot.places(ADDRESS_GROUPS)))
    for part in np.array_split(columns, 1 + len(columns) // 10_000):
        names = name_terms(snapshot.db, ids[part])
        for column, term in zip(part.tolist(), ids[part].tolist(), strict=True):
            yield column, *names[term]


def _distinctive_terms(
    terms: csr_array, groups: NDArray[np.int16], labels: Indices
) -> Iterator[Indices]:
    """For each site, the columns that many of its pages have, and that point to no other site."""
    everywhere, held = terms.sum(axis=0), shares_of(terms, labels)
    sizes = np.bincount(labels)
    # For each column, how many sites have it as part of their template.
    usual = (held.data >= TEMPLATE_SHARE) & np.repeat(sizes >= RELIABLE, np.diff(held.indptr))
    users = np.bincount(held.indices[usual], minlength=terms.shape[1])
    for site, size in enumerate(sizes):
        found = slice(*held.indptr[site : site + 2])
        columns, shares = held.indices[found], held.data[found]
        tells = (users[columns] == usual[found]) & (
            (shares * size).round() > everywhere[columns] / 2
        )
        columns, shares = columns[tells], shares[tells]
        worth = (shares * (shares * size / everywhere[columns])).round(2)
        order = np.lexsort((-worth, groups[columns]))
        columns, worth, kinds = columns[order], worth[order], groups[columns[order]]
        # Each further term of a group is worth less, or a long menu would crowd out the rest.
        earlier = np.arange(len(columns)) - np.searchsorted(kinds, kinds)
        yield columns[np.argsort(-worth / (1 + earlier), kind="stable")[:_FEATURES]]


def _shared(terms: csr_array, page: int, features: dict[int, str]) -> tuple[str, ...]:
    held = set(terms.indices[terms.indptr[page] : terms.indptr[page + 1]].tolist())
    return tuple(name for column, name in features.items() if column in held)
