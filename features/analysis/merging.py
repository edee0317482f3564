"""Growing sites from single pages: in each round, a cluster joins the best of its neighbours."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

from sitevec.features.analysis.clusters import Clusters, Shares
from sitevec.features.analysis.pairs import Mask, Pairs
from sitevec.features.analysis.traits import Indices, Traits

_MOST_LINKED = 3
_MAX_ROUNDS = 30
_NEARLY = 0.8


def group_pages(traits: Traits, start: Indices | None = None) -> Indices:
    """A label for each page, equal within a site. Pages with one label in `start` stay together."""
    clusters = Clusters(traits, np.arange(len(traits)) if start is None else start)
    for rule in (Pairs.tied, Pairs.tied_or_stray):
        for _ in range(_MAX_ROUNDS):
            labels = _merge(clusters, rule)
            if labels.max() + 1 == len(clusters):
                break
            clusters = Clusters(traits, labels)
    return clusters.labels


def _merge(clusters: Clusters, rule: Callable[[Pairs], Mask]) -> Indices:
    """The pages' labels after one round."""
    small, large = _candidates(clusters)
    if not len(small):
        return clusters.labels
    pairs = Pairs(clusters, small, large)
    passed = rule(pairs)
    small, large, score = small[passed], large[passed], pairs.affinity()[passed]
    one, other = np.r_[small, large], np.r_[large, small]
    score = np.r_[score, score]
    best = _best(one, score, 1)
    # A cluster takes its surest parts first. They give it a template to hold against the rest.
    surest = np.zeros(len(clusters))
    surest[one[best]] = score[best]
    best = best[score[best] >= _NEARLY * surest[other[best]]]
    # Only the smaller side moves, so a stray page cannot become a bridge between two sites.
    best = best[clusters.sizes[one[best]] <= clusters.sizes[other[best]]]
    graph = coo_array((np.ones(len(best)), (one[best], other[best])), shape=(len(clusters),) * 2)
    merged: Indices = connected_components(graph, directed=False)[1]
    return merged[clusters.labels].astype(np.intp)


def _candidates(clusters: Clusters) -> tuple[Indices, Indices]:
    """A few pairs for each cluster, the smaller first. All pairs would be too many to compare."""
    one, other = np.concatenate(list(_neighbours(clusters)), axis=1)
    rank = np.argsort(np.argsort(clusters.sizes, kind="stable"))
    swap = rank[one] > rank[other]
    small, large = np.where(swap, other, one), np.where(swap, one, other)
    codes = np.unique((small * len(rank) + large)[one != other])
    return codes // len(rank), codes % len(rank)


def _neighbours(clusters: Clusters) -> Iterator[Indices]:
    """Pairs, as two rows: by their links, then by what their menus and templates share."""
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
    # The more clusters hold a term, the likelier it is drawn.
    place = chance.exponential(size=width) / (holders - 1).clip(min=1e-9)
    rows = np.flatnonzero(np.diff(templates.indptr))
    drawn = np.minimum.reduceat(place[templates.indices], templates.indptr[rows])
    first = _best(drawn, sizes[rows], 1)
    return np.array([rows, rows[first][np.searchsorted(drawn[first], drawn)]], np.intp)


def _best(owners: Indices | Shares, scores: Shares | Indices, count: int) -> Indices:
    """The places of each owner's highest scores, by rising owner."""
    order = np.lexsort((-scores, owners))
    ranked = owners[order]
    best: Indices = order[np.arange(len(order)) - np.searchsorted(ranked, ranked) < count]
    return best
