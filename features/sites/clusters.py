"""Clusters of pages, their templates, and how two clusters compare."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sitevec.features.sites.folders import FolderTree
from sitevec.features.sites.traits import Indices, Mask, Traits

Shares = NDArray[np.float64]

RELIABLE = 3  # pages; with fewer, much of a template is chance
TEMPLATE_SHARE = 0.55  # a term is template when this share of a cluster's pages have it
_RARE_SHARE = 0.2  # below this a term counts as absent, which bounds the length of a row
HUB_LINKS = 3  # inlinks that make a hub; any page in a previous/next chain already has two
_PAIRS_AT_ONCE = 4096


class Clusters:
    """One partition of the pages. A matrix has a row for each cluster.

    `terms` and `links` hold the share of a cluster's pages that have each; `template` and `menu`
    keep those that most have.
    """

    def __init__(self, traits: Traits, tree: FolderTree, labels: Indices) -> None:
        self.traits = traits
        self.tree = tree
        self.labels = labels
        self.sizes = np.bincount(labels)
        self._members = _membership(labels)
        self.terms = shares_of(traits.terms, labels)
        self.template = _at_least(self.terms, TEMPLATE_SHARE)
        self.links = shares_of(traits.links, labels)
        self.menu = _at_least(self.links, TEMPLATE_SHARE)

    def __len__(self) -> int:
        return len(self.sizes)

    def fit(self, terms: csr_array, rows: Indices, others: Indices) -> Shares:
        """For each pair and group, how much of cluster `other`'s template a row of `terms` has."""
        traits = self.traits
        return _fits(terms, rows, self.template, others, traits.term_groups, len(traits.groups))

    def menu_fit(self, rows: Indices, others: Indices) -> Shares:
        one_group = np.zeros(self.links.shape[1], np.int16)
        return np.nan_to_num(_fits(self.links, rows, self.menu, others, one_group, 1)[:, 0])

    def has(self, pages: Mask) -> Mask:
        """For each cluster, whether it has any of these pages."""
        return np.bincount(self.labels, pages) > 0

    def meet(self, ours: csr_array, rows: Indices, theirs: csr_array, others: Indices) -> Mask:
        """For each pair: do one's pages in `ours` and the other's in `theirs` share a column?"""
        common = (self._members @ ours)[rows].multiply((self._members @ theirs)[others])
        found: Mask = common.sum(axis=1) > 0
        return found

    @cached_property
    def page_links(self) -> csr_array:
        return self.traits.links[:, : len(self.labels)]

    @cached_property
    def link_counts(self) -> csr_array:
        """How many links lead from one cluster to another."""
        return self._members @ self.page_links @ self._members.T

    @cached_property
    def referrers(self) -> csr_array:
        """How many pages of one cluster link to another."""
        return self._members @ (self.page_links @ self._members.T).sign()

    @cached_property
    def hubs(self) -> csr_array:
        """The pages in a cluster's menu that are its own."""
        own = self.menu[:, : len(self.labels)].multiply(self._members).tocsr()
        own.data *= np.repeat(self.sizes, np.diff(own.indptr))
        return _at_least(own.rint(), HUB_LINKS).sign()

    @cached_property
    def has_hubs(self) -> NDArray[np.bool_]:
        has_hubs: NDArray[np.bool_] = np.diff(self.hubs.indptr) > 0
        return has_hubs

    @cached_property
    def mutual_links(self) -> csr_array:
        """How many links go both ways between a cluster's hubs, or its only page, and another."""
        hubs = self.hubs + self._members.multiply((self.sizes == 1)[:, None])
        return hubs @ self.page_links.multiply(self.page_links.T) @ self._members.T

    @cached_property
    def cited(self) -> csr_array:
        """The URLs that a cluster links to, apart from its own pages and its menu."""
        own = self._members.copy()
        own.resize(self.menu.shape)
        linked = (self._members @ self.traits.links).sign()
        return linked - linked.multiply((own + self.menu).sign())

    @cached_property
    def outlinks(self) -> Shares:
        """How many links leave each cluster, for stored pages or for others."""
        outlinks: Shares = (
            self._members @ self.traits.links.sum(axis=1) - self.link_counts.diagonal()
        )
        return outlinks

    @cached_property
    def degree(self) -> Shares:
        """How many links leave or reach each cluster, or stay within it."""
        ends: Shares = self.outlinks + self.link_counts.sum(axis=0)
        return ends


def shares_of(matrix: csr_array, labels: Indices) -> csr_array:
    """For each cluster and column, the share of the cluster's pages that have it."""
    if np.array_equal(labels, np.arange(len(labels))):
        return matrix
    totals = _membership(labels) @ matrix
    totals.data /= np.repeat(np.bincount(labels).astype(np.float32), np.diff(totals.indptr))
    shares = _at_least(totals, _RARE_SHARE)
    shares.sort_indices()
    return shares


def _membership(labels: Indices) -> csr_array:
    pages = np.arange(len(labels), dtype=np.int32)
    return csr_array((np.ones(len(labels), np.float32), (labels.astype(np.int32), pages)))


def _fits(
    shares: csr_array,
    rows: Indices,
    templates: csr_array,
    others: Indices,
    column_groups: NDArray[np.int16],
    groups: int,
) -> Shares:
    """For each pair, and each group, how much of the other's template the row carries.

    fit = sum(min(share, template)) / sum(template), which is NaN where the template is empty.
    """
    carried = np.empty((len(rows), groups))
    wanted = np.empty((len(rows), groups))
    for start in range(0, len(rows), _PAIRS_AT_ONCE):
        part = slice(start, start + _PAIRS_AT_ONCE)
        template = templates[others[part]]
        carried[part] = _by_group(shares[rows[part]].minimum(template), column_groups, groups)
        wanted[part] = _by_group(template, column_groups, groups)
    return np.divide(carried, wanted, out=np.full_like(carried, np.nan), where=wanted > 0)


def _by_group(matrix: csr_array, column_groups: NDArray[np.int16], groups: int) -> Shares:
    regrouped = (matrix.data, column_groups[matrix.indices], matrix.indptr)
    sums: Shares = csr_array(regrouped, shape=(matrix.shape[0], groups)).toarray()
    return sums


def _at_least(matrix: csr_array, floor: float) -> csr_array:
    kept = matrix.data >= floor
    if kept.all():
        return matrix
    ends = np.concatenate([[0], kept.cumsum(dtype=np.int32)], dtype=np.int32)[matrix.indptr]
    return csr_array((matrix.data[kept], matrix.indices[kept], ends), shape=matrix.shape)
