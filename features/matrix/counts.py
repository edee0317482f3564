"""The counts that a matrix is made from, and the names of their terms."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sitevec.features.store.snapshot import Snapshot
from sitevec.features.store.vocabulary import term_ids, term_texts

ABSENT = -1


class Counts:
    """A snapshot's counts as they are stored. Terms are numbered by their ids."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.height = len(snapshot.pages)
        self.term_groups = snapshot.term_groups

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
