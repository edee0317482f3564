"""Raw counts to weights."""

from enum import StrEnum

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array


class Weighting(StrEnum):
    BINARY = "binary"
    COUNT = "count"
    TFIDF = "tfidf"
    BALANCED = "balanced"
    UNIT = "unit"

    @property
    def dtype(self) -> type[np.floating]:
        """float32 holds counts exactly, in half the memory."""
        return np.float32 if self in (Weighting.BINARY, Weighting.COUNT) else np.float64


def weigh(
    counts: csr_array,
    weighting: Weighting,
    df: NDArray[np.integer],
    documents: int,
    groups: NDArray[np.integer],
) -> csr_array:
    """Weight some rows. Each column has its `df` among the `documents`, and its group's number.

    binary:   1
    count:    tf
    tfidf:    tf * idf, each row scaled to unit length
    balanced: tf * idf, each group of each row scaled to unit length
    unit:     1, each group of each row scaled to unit length
    where idf = 1 + ln((1 + documents) / (1 + df)), as in scikit-learn.
    """
    data = counts.data
    if weighting in (Weighting.BINARY, Weighting.UNIT):
        data = np.ones_like(data, weighting.dtype)
    elif weighting is not Weighting.COUNT:
        data = data * (1 + np.log((1 + documents) / (1.0 + df[counts.indices])))
    if weighting not in (Weighting.BINARY, Weighting.COUNT):
        part = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
        if weighting is not Weighting.TFIDF:
            part += groups[counts.indices].astype(np.int64) * counts.shape[0]
        data /= np.sqrt(np.bincount(part, data * data))[part]
    data = data.astype(weighting.dtype, copy=False)
    return csr_array((data, counts.indices, counts.indptr), shape=counts.shape)
