"""The counts that a matrix is made from, and the names of their terms."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sitevec.features.matrix.units import Unit
from sitevec.features.store.snapshot import Snapshot
from sitevec.features.store.vocabulary import term_ids, term_texts

ABSENT = -1


class Counts:
    """A snapshot's counts as they are stored. Terms are numbered by their ids."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.height = len(snapshot.pages)
        self.groups = snapshot.groups
        self.term_groups = snapshot.term_groups  # each term's place in `groups`

    def batches(self) -> Iterator[csr_array]:
        return self.snapshot.batches()

    @cached_property
    def df(self) -> NDArray[np.int32]:
        """How many rows hold each term."""
        df = np.zeros(len(self.term_groups), np.int32)
        for batch in self.batches():
            np.add.at(df, batch.indices, np.int32(1))
        return df

    def ids(self, terms: list[int]) -> list[int]:
        """What an export calls the terms, which must be in rising order."""
        return terms

    def texts(self, terms: list[int]) -> list[str]:
        """How the terms are spelt, which must be in rising order."""
        return term_texts(self.snapshot.db, terms)

    def find(self, names: Sequence[tuple[str, str]]) -> list[int]:
        """The number of each group and text, or `ABSENT`."""
        found, width = term_ids(self.snapshot.db, names), self.snapshot.width
        return [ABSENT if term is None or term >= width else term for term in found]


class SummedCounts(Counts):
    """Each row adds up the pages of one of the `units`."""

    def __init__(self, pages: Counts, units: Sequence[Unit]) -> None:
        super().__init__(pages.snapshot)
        self._pages, self._units = pages, units
        self.height, self.groups, self.term_groups = len(units), pages.groups, pages.term_groups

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
