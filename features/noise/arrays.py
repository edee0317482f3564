"""Sums over ranges of rows: the blocks of each box, and the rows of each page in a batch.

A usual page has few blocks, so numpy's calls cost more than their arithmetic. In a batch, the pages
share those calls.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from sitevec.features.page.blocks import Array

SERIAL_PRODUCT = 2**19 - 1
"""OpenBLAS starts threads for a matrix product with more multiplications than this."""


def running_sums(rows: Array) -> Array:
    """Row i of the result is the sum of `rows[:i]`, in double precision."""
    sums = np.zeros((len(rows) + 1, *rows.shape[1:]))
    sums[1:] = rows
    # As complex numbers, two columns are added in the time of one.
    pairs = sums.view(complex) if sums.ndim == 2 and sums.shape[1] % 2 == 0 else sums
    np.add.accumulate(pairs, out=pairs)
    return sums


def _float32(array: Array) -> Array:
    return array.astype(np.float32, copy=False)


@dataclass(frozen=True)
class Spans:
    """Ranges `start[i]:end[i]` of `size` rows. Both sums cost the same however deeply they nest."""

    start: Array
    end: Array
    size: int

    def gather(self, rows: Array) -> Array:
        """For each span, the sum of its rows."""
        if self._is_small(rows):
            return _float32(self._holds.dot(rows))
        sums = running_sums(rows)
        return _float32(sums.take(self.end, axis=0) - sums.take(self.start, axis=0))

    def scatter(self, values: Array) -> Array:
        """For each row, the sum of the values of the spans that hold it."""
        if self._is_small(values):
            return _float32(self._holds.T.dot(values))
        order, passed = self._edges
        steps = np.concatenate([values, -values]).take(order, axis=0)
        return _float32(running_sums(steps).take(passed, axis=0))

    def _is_small(self, table: Array) -> bool:
        """On a usual page, one product with a dense matrix takes less than the running sums."""
        return len(self.start) * self.size * max(16, table.size // len(table)) <= SERIAL_PRODUCT

    @cached_property
    def _holds(self) -> Array:
        rows = np.arange(self.size, dtype=np.int16)
        start, end = np.array([self.start, self.end], np.int16)[:, :, None]
        return _float32((start <= rows) & (rows < end))

    @cached_property
    def _edges(self) -> tuple[Array, Array]:
        """The order of all starts and ends, and how many of them each row has passed."""
        edges = np.concatenate([self.start, self.end])
        return edges.argsort(kind="stable"), np.bincount(edges)[: self.size].cumsum()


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

    def argmax(self, values: Array) -> Array:
        """The first row with each page's highest value."""
        highest = (values == self.spread(self.max(values))).nonzero()[0]
        first: Array = highest[highest.searchsorted(self.start)]
        return first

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
