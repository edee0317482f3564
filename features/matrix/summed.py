"""Counts with a row for each run of consecutive pages."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from scipy.sparse import csr_array

from sitevec.features.matrix.counts import Counts
from sitevec.features.matrix.spool import Spool
from sitevec.features.matrix.units import Unit


class SummedCounts(Counts):
    """Each row adds up the pages of one of the `units`."""

    def __init__(self, pages: Counts, units: Spool[Unit]) -> None:
        super().__init__(pages.snapshot)
        self._pages, self._units = pages, units
        self.height, self.term_groups = len(units), pages.term_groups

    def batches(self) -> Iterator[csr_array]:
        start, unfinished = 0, None  # the sum so far of a row whose pages span batches
        all_ends = accumulate(unit.size for unit in self._units)
        end = next(all_ends, None)
        for batch in self._pages.batches():
            stop, ends = start + batch.shape[0], []
            while end is not None and end <= stop:
                ends.append(end - start)
                end = next(all_ends, None)
            # The last row of the sums is that of the pages after the last end. It may be empty.
            bounds = batch.indptr[[0, *ends, -1]]
            sums = csr_array((batch.data, batch.indices, bounds), (len(ends) + 1, batch.shape[1]))
            sums.sum_duplicates()
            if unfinished is not None:
                unfinished.resize(sums.shape)
                sums = sums + unfinished
            if ends:
                yield sums[:-1]
            start, unfinished = stop, sums[-1:]

    def ids(self, terms: list[int]) -> list[int]:
        return self._pages.ids(terms)

    def texts(self, terms: list[int]) -> list[str]:
        return self._pages.texts(terms)

    def find(self, names: Sequence[tuple[str, str]]) -> list[int]:
        return self._pages.find(names)
