"""Agglomerative clustering of pages into sites: each round, a cluster joins its best neighbour."""

from collections import deque
from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from sitevec.features.base.graphs import merge_labels
from sitevec.features.sites.clusters import Clusters, Shares
from sitevec.features.sites.folders import FolderTree
from sitevec.features.sites.pairs import LIKELY, SURE, Pairs
from sitevec.features.sites.traits import Indices, Mask, Traits

_MOST_LINKED = 3
_MAX_ROUNDS = 30
_NEAR_BEST = 0.8


def group_pages(traits: Traits, tree: FolderTree) -> Indices:
    """A label for each page, equal within a site."""
    rounds = merge_rounds(traits, tree, tree.labels())
    return deque(rounds, maxlen=1).pop()


def merge_rounds(traits: Traits, tree: FolderTree, start: Indices) -> Iterator[Indices]:
    """The labels in `start`, then those after each round. Pages with one label stay together."""
    yield start
    clusters = Clusters(traits, tree, start)
    pairs = _pairs(clusters)
    for threshold in (SURE, LIKELY):
        for _ in range(_MAX_ROUNDS):
            if pairs is None or not (passed := pairs.scores >= threshold).any():
                break
            labels = _merge(clusters, pairs, passed)
            if labels.max() + 1 == len(clusters):
                break
            yield labels
            clusters = Clusters(traits, tree, labels)
            pairs = _pairs(clusters)


def _pairs(clusters: Clusters) -> Pairs | None:
    small, large = _candidates(clusters)
    return Pairs(clusters, small, large) if len(small) else None


def _merge(clusters: Clusters, pairs: Pairs, passed: Mask) -> Indices:
    """The pages' labels after one round."""
    small, large, score = pairs.small[passed], pairs.large[passed], pairs.scores[passed]
    one, other = np.r_[small, large], np.r_[large, small]
    score = np.r_[score, score]
    best = _best(one, score, 1)
    # A cluster takes its best matches first, which sharpens its template for judging the rest.
    best_score = np.zeros(len(clusters))
    best_score[one[best]] = score[best]
    best = best[score[best] >= _NEAR_BEST * best_score[other[best]]]
    # Only the smaller side moves, so a stray page cannot become a bridge between two sites.
    best = best[clusters.sizes[one[best]] <= clusters.sizes[other[best]]]
    return merge_labels(clusters.labels, one[best], other[best])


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
    link_counts = (clusters.link_counts + clusters.link_counts.T).tocoo()
    apart = link_counts.row != link_counts.col
    row, col = link_counts.row[apart], link_counts.col[apart]
    best = _best(row, link_counts.data[apart], _MOST_LINKED)
    yield np.array([row[best], col[best]], np.intp)
    rng = np.random.default_rng(len(clusters))
    for templates in (clusters.menu, clusters.template, clusters.template):
        yield _sharing(templates, clusters.sizes, rng)


def _sharing(templates: csr_array, sizes: Indices, rng: np.random.Generator) -> Indices:
    """Each cluster samples a term of its template, and pairs with the largest that drew it too."""
    width = templates.shape[1]
    holders = np.bincount(templates.indices, minlength=width)
    # The more clusters hold a term, the likelier it is drawn.
    place = rng.exponential(size=width) / (holders - 1).clip(min=1e-9)
    rows = np.flatnonzero(np.diff(templates.indptr))
    drawn = np.minimum.reduceat(place[templates.indices], templates.indptr[rows])
    first = _best(drawn, sizes[rows], 1)
    return np.array([rows, rows[first][np.searchsorted(drawn[first], drawn)]], np.intp)


def _best(owners: Indices | Shares, scores: Shares | Indices, count: int) -> Indices:
    """The indices of each owner's `count` highest scores, sorted by owner."""
    order = np.lexsort((-scores, owners))
    ranked = owners[order]
    return order[np.arange(len(order)) - np.searchsorted(ranked, ranked) < count]
