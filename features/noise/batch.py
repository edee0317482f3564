"""The rows of several pages in one table.

A usual page has few blocks, so numpy's calls cost more than their arithmetic. In a batch, the pages
share those calls.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from sitevec.features.noise.spans import Array


class Batch:
    """Page i has the rows `start[i]:end[i]`, and at least one."""

    def __init__(self, counts: Sequence[int] | Array) -> None:
        self.counts = np.asarray(counts)
        self.end = self.counts.cumsum()
        self.start = self.end - self.counts
        self.last = self.end - 1
        self._offset = self.spread(np.arange(0, 2 * len(self.counts), 2))

    @property
    def slices(self) -> list[slice]:
        return [slice(*bounds) for bounds in pairwise([0, *self.end.tolist()])]

    def spread(self, values: Array) -> Array:
        """Each page's value, repeated for its rows."""
        return values.repeat(self.counts, axis=0)

    def sum(self, values: Array) -> Array:
        return np.add.reduceat(values, self.start)

    def max(self, values: Array) -> Array:
        return np.maximum.reduceat(values, self.start)

    def running_sum(self, values: Array) -> Array:
        """It starts anew on each page."""
        sums: Array = values.cumsum()
        sums -= self.spread((sums - values).take(self.start))
        return sums

    def running_max(self, shares: Array) -> Array:
        """It starts anew on each page. The values run from 0 to 1."""
        highest: Array = np.maximum.accumulate(shares + self._offset) - self._offset
        return highest

    def descending(self, shares: Array) -> Array:
        """The order that sorts each page's values, which run from 0 to 1."""
        order: Array = (self._offset - shares).argsort()
        return order
