"""Two-dimensional coordinates for pages, by t-SNE (van der Maaten and Hinton, 2008).

The affinities come from the ranks of each page's nearest neighbours, not from a search for a
perplexity. Repulsion is exact, so the cost is quadratic: this is for a few thousand pages.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Floats = NDArray[np.float32]

_NEIGHBOURS = 60
_STEPS, _EARLY_STEPS, _EXAGGERATION = 300, 80, 8


def embed(X: csr_array) -> Floats:
    """An x and a y from 0 to 1 for each row. Rows with a high cosine lie close together."""
    count = X.shape[0]
    if count < 2:
        return np.full((count, 2), 0.5, np.float32)
    affinities = _affinities(X)
    points = np.random.default_rng(0).normal(0, 0.01, (count, 2)).astype(np.float32)
    velocity = np.zeros_like(points)
    for step in range(_STEPS):
        pull = _EXAGGERATION if step < _EARLY_STEPS else 1
        velocity = 0.8 * velocity - count / pull * _gradient(points, affinities * pull)
        points += velocity
    return _fit_to_frame(points)


def _affinities(X: csr_array) -> csr_array:
    count = X.shape[0]
    products = (X @ X.T).toarray()
    cosines = products / np.sqrt(products.diagonal().clip(min=1e-9))  # up to a constant per row
    np.fill_diagonal(cosines, -1)
    k = min(_NEIGHBOURS, count - 1)
    # Break ties between copies at random, or the first few would be everyone's neighbours.
    cosines += np.random.default_rng(0).uniform(0, 1e-6, cosines.shape)
    nearest = np.argsort(-cosines, axis=1)[:, :k]
    weights = np.exp(-np.arange(k) / min(_NEIGHBOURS / 3, count / 12))
    parts = np.tile(weights, count), nearest.ravel(), np.arange(count + 1) * k
    one_way = csr_array(parts, shape=(count, count), dtype=np.float32)
    return (one_way + one_way.T) / (2 * one_way.sum())


def _gradient(points: Floats, affinities: csr_array) -> Floats:
    """sum((p - q) * (point - other) / (1 + distance²)) over all other points."""
    ones = np.ones((len(points), 1), np.float32)
    squares = np.square(points).sum(axis=1, keepdims=True)
    kernel = np.hstack([-2 * points, squares + 1, ones]) @ np.hstack([points, ones, squares]).T
    np.reciprocal(kernel, out=kernel)
    np.fill_diagonal(kernel, 0)
    with_ones = np.hstack([points, ones])
    attraction = affinities.multiply(kernel) @ with_ones
    total = (kernel @ ones).sum()
    forces = attraction - np.square(kernel, out=kernel) @ with_ones / total
    gradient: Floats = forces[:, 2:] * points - forces[:, :2]
    return gradient


def _fit_to_frame(points: Floats) -> Floats:
    """Turn the longest axis sideways, as screens are wide."""
    centred = points - points.mean(axis=0)
    turned = centred @ np.linalg.svd(centred, full_matrices=False).Vh.T
    low, high = turned.min(axis=0), turned.max(axis=0)
    span = np.maximum(high - low, (high - low).max() / 4 + 1e-9)
    fitted: Floats = (turned - (low + high) / 2) / span + 0.5
    return fitted
