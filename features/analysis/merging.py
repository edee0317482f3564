"""Growing sites from single pages: in each round, a cluster joins the best of its neighbours."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

from sitevec.features.analysis.clusters import Clusters, Shares, fits
from sitevec.features.analysis.traits import Indices, Traits

Mask = NDArray[np.bool_]
_MOST_LINKED = 3
_MAX_ROUNDS = 20
WEIGHTS = {"body": 0.25, "url": 0.25, "anchor": 0.25}


def likeness(fit: Shares, groups: Sequence[str]) -> Shares:
    weights = np.array([WEIGHTS.get(group, 1.0) for group in groups]) * ~np.isnan(fit)
    mean: Shares = np.nansum(fit * weights, axis=-1) / np.maximum(weights.sum(axis=-1), 1e-9)
    return mean


class Pairs:
    def __init__(self, c: Clusters, small: Indices, large: Indices) -> None:
        t = c.traits
        self.small, self.large = small, large
        fit = fits(c.terms, small, c.template, large, t.term_groups, len(t.groups))
        back = fits(c.terms, large, c.template, small, t.term_groups, len(t.groups))
        self.look = likeness(fit, t.groups)
        self.back = likeness(back, t.groups)
        formal = [g not in WEIGHTS for g in t.groups]
        both = np.fmin(fit, back)[:, formal]
        self.twin = (np.nan_to_num(both, nan=1).min(axis=1) >= 0.9) & (self.look > 0.5)
        self.title = np.nan_to_num(fit[:, t.groups.index("title")], nan=1)
        zero = np.zeros(t.links.shape[1], np.int16)
        self.menu = np.nan_to_num(fits(c.links, small, c.menu, large, zero, 1)[:, 0])
        self.up = c.referrers[small, large] / c.sizes[small]
        self.down = c.referrers[large, small] / c.sizes[large]
        self.shake = (c.handshakes[small, large] + c.handshakes[large, small]) > 0
        self.home = c.homes[small].multiply(c.homes[large]).sum(axis=1) > 0
        self.lean = (c.traffic[small, large] + c.traffic[large, small]) / np.maximum(
            c.link_ends[small], 1
        )
        self.headless = c.hubs.sum(axis=1)[small] == 0
        self.tie = np.maximum.reduce([self.menu, self.up, self.down, self.shake])
        self.score = (self.look + self.back) / 2 + self.menu + self.lean


def tied(p: Pairs) -> Mask:
    alike = np.where(p.home, p.look >= 0.3, (p.look >= 0.6) & (p.title >= 0.75))
    return p.twin | ((p.tie >= 0.6) & alike)


def strayed(p: Pairs) -> Mask:
    return tied(p) | (p.headless & p.home & ((p.look >= 0.5) | (p.lean >= 0.5)))


def group_pages(traits: Traits) -> Indices:
    """A label for each page, equal within a site."""
    clusters = Clusters(traits, np.arange(len(traits)))
    for rule in (tied, strayed):
        for _ in range(_MAX_ROUNDS):
            labels = _merge(clusters, rule)
            if labels.max() + 1 == len(clusters):
                break
            clusters = Clusters(traits, labels)
    return clusters.labels


def _merge(clusters: Clusters, rule: Callable[[Pairs], Mask]) -> Indices:
    small, large = _candidates(clusters)
    if not len(small):
        return clusters.labels
    pairs = Pairs(clusters, small, large)
    passed = rule(pairs)
    small, large, score = small[passed], large[passed], pairs.score[passed]
    one, other = np.r_[small, large], np.r_[large, small]
    best = _best(one, np.r_[score, score], 1)
    graph = coo_array((np.ones(len(best)), (one[best], other[best])), shape=(len(clusters),) * 2)
    merged: Indices = connected_components(graph, directed=False)[1]
    return merged[clusters.labels].astype(np.intp)


def _candidates(clusters: Clusters) -> tuple[Indices, Indices]:
    one, other = np.concatenate(list(_neighbours(clusters)), axis=1)
    rank = np.argsort(np.argsort(clusters.sizes, kind="stable"))
    swap = rank[one] > rank[other]
    small, large = np.where(swap, other, one), np.where(swap, one, other)
    small, large = np.divmod(np.unique((small * len(rank) + large)[one != other]), len(rank))
    return small, large


def _neighbours(clusters: Clusters) -> Iterator[Indices]:
    traffic = (clusters.traffic + clusters.traffic.T).tocoo()
    apart = traffic.row != traffic.col
    row, col = traffic.row[apart], traffic.col[apart]
    best = _best(row, traffic.data[apart], _MOST_LINKED)
    yield np.array([row[best], col[best]], np.intp)
    chance = np.random.default_rng(len(clusters))
    for templates in (clusters.menu, clusters.template, clusters.template):
        yield _sharing(templates, clusters.sizes, chance)


def _sharing(templates: csr_array, sizes: Indices, chance: np.random.Generator) -> Indices:
    """Pairs each cluster with the largest one that draws the same term of its template."""
    width = templates.shape[1]
    holders = np.bincount(templates.indices, minlength=width)
    order = np.lexsort((chance.random(width), holders < 2))
    place = np.argsort(order).astype(np.int32)
    rows = np.flatnonzero(np.diff(templates.indptr))
    drawn = np.minimum.reduceat(place[templates.indices], templates.indptr[rows])
    first = _best(drawn, sizes[rows], 1)
    return np.array([rows, rows[first][np.searchsorted(drawn[first], drawn)]], np.intp)


def _best(owners: Indices, scores: Shares | Indices, count: int) -> Indices:
    """The places of each owner's highest scores, by rising owner."""
    order = np.lexsort((-scores, owners))
    ranked = owners[order]
    best: Indices = order[np.arange(len(order)) - np.searchsorted(ranked, ranked) < count]
    return best
