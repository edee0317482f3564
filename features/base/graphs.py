"""Joining things into sets, pair by pair."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

Labels = NDArray[np.intp]


def merge_labels(labels: Labels, one: Labels, other: Labels) -> Labels:
    """New labels, in which each label in `one` is merged with its partner in `other`."""
    graph = coo_array((np.ones(len(one)), (one, other)), shape=(labels.max(initial=0) + 1,) * 2)
    return np.asarray(connected_components(graph, directed=False)[1][labels], np.intp)
