"""The input of clustering: each page's URL, and its terms and links as sparse matrices."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from sitevec.features.base.urls import domain_of, fingerprint, host_of, url_key, without_port

Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

ADDRESS_GROUPS = ("hyperlink", "image", "resource", "script")
# Only a page's most frequent terms in these groups are used. The rest are costly and add little.
LONG_GROUPS = ("body", "anchor")
LONG_GROUP_TERMS = 32
SITE_NAME = "site name"  # a group made from titles; the space keeps it apart from users' groups
FRONT_PAGE = re.compile(r"((index|default)\.\w+)?", re.IGNORECASE)
_SEPARATOR = re.compile(r" (?:[-–—|·•»:]|::) ")


@dataclass(frozen=True)
class Traits:
    """A row for each page. Both matrices are binary."""

    urls: Sequence[str]
    groups: Sequence[str]
    terms: csr_array
    term_groups: NDArray[np.int16]  # each column's place in `groups`
    links: csr_array  # to the pages, then to the other URLs on the linking page's own domain
    has_paths: bool = True  # whether the URLs count, beyond their domains


def domain_key(url: str) -> str:
    """The registered domain of a URL; for an address or a bare name, its host and port."""
    host = host_of(url)
    name = without_port(host)
    return host if "." not in name or name[-1].isdigit() else domain_of(host)


def path_of(url: str) -> str:
    """Templates ignore the host, since a site that spans hosts has its /style.css on each."""
    return url.split("/", 3)[3]


def site_names(title: str) -> list[str]:
    """Both ends of a title like "Pricing | Acme": either may name the site."""
    parts = _SEPARATOR.split(title)
    return [parts[0], parts[-1]] if len(parts) > 1 else []


def incidence(rows: Iterable[Iterable[Hashable]], first: Iterable[Hashable] = ()) -> csr_array:
    """A binary matrix with a column for each thing in `first`, then for each other in `rows`."""
    places = {thing: place for place, thing in enumerate(first)}
    columns, ends = [], [0]
    for row in rows:
        columns += sorted({places.setdefault(thing, len(places)) for thing in row})
        ends.append(len(columns))
    parts = (np.ones(len(columns), np.float32), np.array(columns, "i4"), np.array(ends, "i4"))
    return csr_array(parts, shape=(len(ends) - 1, len(places)))


def find_traits(
    urls: Sequence[str],
    titles: Iterable[str],
    counts: csr_array,
    groups: Sequence[str],
    term_groups: NDArray[np.int16],
    addresses: Iterable[tuple[int, str, str]],
) -> Traits:
    """`addresses` are the column, group and URL of each term of `ADDRESS_GROUPS`."""
    domains = incidence([domain_key(url)] for url in urls)
    hosts = dict(zip(map(host_of, urls), domains.indices.tolist(), strict=True))
    targets = {url_key(url): row for row, url in enumerate(urls)}
    # A link to /ann or /ann/index.html leads to the page that is stored as /ann/, and so on.
    entries = {_entry_key(url): row for row, url in enumerate(urls)}
    paths: dict[tuple[str, str], int] = {}
    folded = np.arange(len(term_groups), dtype=np.int32)
    target_of, term_domains = np.full((2, len(term_groups)), -1, np.int32)
    for term, group, url in addresses:
        folded[term] = paths.setdefault((group, path_of(url)), term)
        if group == "hyperlink" and (domain := hosts.get(host_of(url))) is not None:
            key = url_key(url)
            row = None if key in targets else entries.get(_entry_key(url))
            target_of[term] = targets.setdefault(key, len(targets)) if row is None else row
            term_domains[term] = domain

    link_terms = np.flatnonzero(target_of >= 0)
    rows, places = counts[:, link_terms].tocoo().coords
    columns, link_domains = target_of[link_terms][places], term_domains[link_terms][places]
    kept = ((columns < len(urls)) | (link_domains == domains.indices[rows])) & (rows != columns)
    ones = np.ones(kept.sum(), np.float32)
    links = csr_array((ones, (rows[kept], columns[kept])), shape=(len(urls), len(targets)))

    names = incidence(map(site_names, titles))
    counts = csr_array((counts.data, folded[counts.indices], counts.indptr), shape=counts.shape)
    terms = hstack([counts, names], format="csr")
    term_groups = np.r_[term_groups, np.full(names.shape[1], len(groups), np.int16)]
    return Traits(urls, (*groups, SITE_NAME), _binary(terms), term_groups, _binary(links))


def _entry_key(url: str) -> int:
    folder, _, name = url.partition("://")[2].rpartition("/")
    return fingerprint(folder if FRONT_PAGE.fullmatch(name) else f"{folder}/{name}")


def _binary(matrix: csr_array) -> csr_array:
    matrix.sum_duplicates()
    matrix.data[:] = 1
    return matrix
