"""How often each page has a few terms. The store has no inverted index, so this is one scan."""

import numpy as np
from numpy.typing import NDArray

from sitevec.features.store.patches import vectors_after
from sitevec.features.store.snapshot import Snapshot
from sitevec.features.store.vectors import counts_of


def postings(snapshot: Snapshot, terms: list[int]) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    """The counts, with a row for each page and a column for each term, and the texts' lengths."""
    rows = {page.version: row for row, page in enumerate(snapshot.pages)}
    counts, lengths = np.zeros((len(rows), len(terms)), np.float32), np.zeros(len(rows), np.int64)
    sql = "SELECT id, kept_length, vector FROM versions WHERE id IN (...)"
    versions = sorted(rows)  # the order on disk
    for start in range(0, len(versions), 1000):
        found = snapshot.db.among(sql, versions[start : start + 1000])
        places = [rows[version] for version, _, _ in found]
        lengths[places] = [length for _, length, _ in found]
        vectors = {version: vector for version, _, vector in found}
        counts[places] = counts_of(
            [*vectors_after(snapshot.db, snapshot.run.id, vectors).values()], terms
        )
    return counts, lengths
