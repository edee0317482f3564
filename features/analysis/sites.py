"""The sites in a store, and the features that tie the pages of each together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from sitevec.features.analysis.clusters import Clusters, fits
from sitevec.features.analysis.merging import group_pages
from sitevec.features.analysis.pairs import likeness
from sitevec.features.analysis.traits import ADDRESS_GROUPS, Indices, Traits, find_traits
from sitevec.features.store.snapshot import Snapshot
from sitevec.features.store.vocabulary import name_terms

_FEATURES = 10


@dataclass(frozen=True, slots=True)
class Member:
    row: int  # in the snapshot
    score: float  # how much of the site's template the page carries, from 0 to 1
    shared: tuple[str, ...]  # the site's features that the page has


@dataclass(frozen=True, slots=True)
class Site:
    home: int  # the row of the page that most of the others link to
    features: tuple[str, ...]  # `group:term`, the most telling first
    members: list[Member]  # by falling score


def find_sites(
    snapshot: Snapshot, groups: Sequence[str] | None = None, rows: Sequence[int] | None = None
) -> list[Site]:
    """Group all pages, or those in `rows`, into sites. The largest comes first."""
    groups = groups or snapshot.groups
    rows = range(len(snapshot.pages)) if rows is None else sorted(rows)
    traits = _read_traits(snapshot, groups, rows)
    clusters = Clusters(traits, group_pages(traits))
    pages, labels = np.arange(len(rows)), clusters.labels
    fit = fits(
        traits.terms, pages, clusters.template, labels, traits.term_groups, len(traits.groups)
    )
    scores = likeness(fit, traits.groups).round(3)
    lengths = [len(snapshot.pages[row].url) for row in rows]
    referrers = clusters.links[labels, pages]

    # Features are named as the pages spell them, with their hosts.
    spelled = snapshot.counts(groups, rows).sign()
    telling = list(_telling_terms(Clusters(replace(traits, terms=spelled), labels)))
    names = name_terms(snapshot.db, np.unique(np.concatenate(telling)))

    sites = []
    by_site = np.split(np.lexsort((-scores, labels)), clusters.sizes.cumsum()[:-1])
    for members, terms in zip(by_site, telling, strict=True):
        features = {term: ":".join(names[term]) for term in terms.tolist()}
        home = min(members, key=lambda page: (-round(referrers[page], 1), lengths[page]))
        listed = [
            Member(rows[page], float(scores[page]), _shared(spelled, page, features))
            for page in members.tolist()
        ]
        sites.append(Site(rows[home], tuple(features.values()), listed))
    return sorted(sites, key=lambda site: (-len(site.members), site.home))


def site_of(sites: Sequence[Site], row: int) -> Site:
    return next(site for site in sites if any(member.row == row for member in site.members))


def _read_traits(snapshot: Snapshot, groups: Sequence[str], rows: Sequence[int]) -> Traits:
    addresses = (
        term
        for group in ADDRESS_GROUPS
        if group in groups
        for term in snapshot.db.stream(
            "SELECT id, grp, term FROM terms WHERE grp = ? AND id < ? ORDER BY id",
            *(group, snapshot.width),
        )
    )
    urls = [snapshot.pages[row].url for row in rows]
    counts = snapshot.counts(groups, rows)
    titles = (snapshot.pages[row].title if "title" in groups else "" for row in rows)
    return find_traits(urls, titles, counts, snapshot.groups, snapshot.term_groups, addresses)


def _telling_terms(clusters: Clusters) -> Iterator[Indices]:
    """For each cluster, the terms that most of its pages have and few others do."""
    terms, groups = clusters.traits.terms, clusters.traits.term_groups
    everywhere = terms.sum(axis=0)
    for cluster, size in enumerate(clusters.sizes):
        found = slice(*clusters.terms.indptr[cluster : cluster + 2])
        ids, shares = clusters.terms.indices[found], clusters.terms.data[found]
        worth = (shares * (shares * size / everywhere[ids])).round(2)
        order = np.lexsort((-worth, groups[ids]))
        ids, worth, kinds = ids[order], worth[order], groups[ids[order]]
        # Each further term of a group is worth less, or a long menu would crowd out the rest.
        earlier = np.arange(len(ids)) - np.searchsorted(kinds, kinds)
        yield ids[np.argsort(-worth / (1 + earlier), kind="stable")[:_FEATURES]]


def _shared(terms: csr_array, page: int, features: dict[int, str]) -> tuple[str, ...]:
    held = set(terms.indices[terms.indptr[page] : terms.indptr[page + 1]].tolist())
    return tuple(name for term, name in features.items() if term in held)
