"""Pages as the search for sites sees them: what each looks like, and where it links."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sitevec.features.urls import domain_of, host_of, url_key, without_port

Indices = NDArray[np.intp]

ADDRESS_GROUPS = ("hyperlink", "image", "resource", "script")


@dataclass(frozen=True)
class Traits:
    """A row for each page. Both matrices are binary."""

    groups: Sequence[str]
    terms: csr_array  # a column is a term's id
    term_groups: NDArray[np.int16]  # each column's place in `groups`
    links: csr_array  # to the pages, then to the other URLs on the linking page's own host
    homes: Indices  # equal for pages with the same `home_of`

    def __len__(self) -> int:
        return len(self.homes)


def home_of(url: str) -> str:
    """The registered domain of a URL; for an address or a bare name, its host and port."""
    host = host_of(url)
    name = without_port(host)
    return host if "." not in name or name[-1].isdigit() else domain_of(host)


def path_of(url: str) -> str:
    """Looks ignore the host, since a site that spans hosts has its /style.css on each."""
    return url.split("/", 3)[3]


def find_traits(
    urls: Sequence[str],
    counts: csr_array,
    groups: Sequence[str],
    term_groups: NDArray[np.int16],
    addresses: Iterable[tuple[int, str, str]],
) -> Traits:
    """`addresses` are the id, group and URL of the terms of `ADDRESS_GROUPS`. Consumes `counts`."""
    places: dict[str, int] = {}
    homes = np.array([places.setdefault(home_of(url), len(places)) for url in urls], np.intp)
    hosts = {host_of(url): home for url, home in zip(urls, homes, strict=True)}
    targets = {url_key(url): row for row, url in enumerate(urls)}

    width = counts.shape[1]
    twins: dict[tuple[str, str], int] = {}
    folded = np.arange(width, dtype=np.int32)
    target_of = np.full(width, -1, np.int32)
    home_of_term = np.full(width, -1, np.int32)
    for term, group, url in addresses:
        folded[term] = twins.setdefault((group, path_of(url)), term)
        if group == "hyperlink" and (home := hosts.get(host_of(url))) is not None:
            target_of[term] = targets.setdefault(url_key(url), len(targets))
            home_of_term[term] = home

    found = counts[:, target_of >= 0].tocoo()
    linked = np.flatnonzero(target_of >= 0)[found.col]
    rows, columns = found.row, target_of[linked]
    inside = ((columns < len(urls)) | (home_of_term[linked] == homes[rows])) & (rows != columns)
    ends = (rows[inside], columns[inside])
    links = csr_array((found.data[inside], ends), shape=(len(urls), len(targets)))
    counts.indices = folded[counts.indices]
    counts.has_sorted_indices = counts.has_canonical_format = False
    return Traits(groups, binary(counts), term_groups, binary(links), homes)


def binary(matrix: csr_array) -> csr_array:
    matrix.sum_duplicates()
    matrix.data[:] = 1
    return matrix
