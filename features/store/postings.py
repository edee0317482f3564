"""How often each page has a few terms. The store has no inverted index, so this is one scan."""

import numpy as np
from numpy.typing import NDArray

from sitevec.features.base.batches import batched
from sitevec.features.store.history import Part, read
from sitevec.features.store.snapshot import Snapshot
from sitevec.features.store.vectors import counts_of


def postings(snapshot: Snapshot, terms: list[int]) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    """The counts, with a row for each page and a column for each term, and the texts' lengths."""
    rows = {page.version: row for row, page in enumerate(snapshot.pages)}
    counts, lengths = np.zeros((len(rows), len(terms)), np.float32), np.zeros(len(rows), np.int64)
    sql = "SELECT id, kept_length FROM versions WHERE id IN (...)"
    for versions in batched(sorted(rows), 1000):  # in their order on disk
        vectors = read(snapshot.db, Part.VECTOR, versions)
        places = [rows[version] for version in vectors]
        counts[places] = counts_of([*vectors.values()], terms)
        lengths[places] = list(map(snapshot.db.mapping(sql, versions).__getitem__, vectors))
    return counts, lengths
