"""Counts with a row for each run of consecutive pages."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array

from sitevec.features.matrix.counts import Counts


class SummedCounts(Counts):
    """`sizes` says how many of the pages each row adds up."""

    def __init__(self, pages: Counts, sizes: Sequence[int]) -> None:
        super().__init__(pages.snapshot)
        self._pages = pages
        self._ends = np.cumsum(sizes)
        self.height, self.term_groups = len(sizes), pages.term_groups

    def batches(self) -> Iterator[csr_array]:
        start, unfinished = 0, None  # the sum so far of a row whose pages span batches
        for batch in self._pages.batches():
            stop = start + batch.shape[0]
            ends = self._ends[slice(*np.searchsorted(self._ends, [start, stop], "right"))] - start
            # The last row of the sums is that of the pages after the last end. It may be empty.
            bounds = batch.indptr[[0, *ends, -1]]
            sums = csr_array((batch.data, batch.indices, bounds), (len(ends) + 1, batch.shape[1]))
            sums.sum_duplicates()
            if unfinished is not None:
                unfinished.resize(sums.shape)
                sums = sums + unfinished
            if len(ends):
                yield sums[:-1]
            start, unfinished = stop, sums[-1:]

    def ids(self, terms: list[int]) -> list[int]:
        return self._pages.ids(terms)

    def texts(self, terms: list[int]) -> list[str]:
        return self._pages.texts(terms)

    def find(self, names: Sequence[tuple[str, str]]) -> list[int]:
        return self._pages.find(names)
