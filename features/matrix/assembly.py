"""A snapshot to a matrix, in two passes: count the pages of each term, then fill the rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array, csr_matrix

from sitevec.features.matrix.columns import Columns, choose_columns
from sitevec.features.matrix.counts import ABSENT, Counts
from sitevec.features.matrix.labels import Target
from sitevec.features.matrix.options import Options
from sitevec.features.matrix.stripped import StrippedCounts
from sitevec.features.matrix.summed import SummedCounts
from sitevec.features.matrix.units import choose_units
from sitevec.features.matrix.weighting import Weighting, weigh
from sitevec.features.store.snapshot import Snapshot


@dataclass(frozen=True)
class Assembly:
    """A matrix whose rows and columns can be named for as long as its snapshot is open."""

    snapshot: Snapshot
    columns: Columns
    X: csr_matrix
    rows: Callable[[], Iterator[dict[str, Any]]]
    target: Target | None


def assemble(snapshot: Snapshot, options: Options) -> Assembly:
    snapshot.places(options.groups)  # a misspelt group fails before the long work
    chosen = choose_units(snapshot, options.by, options.label)
    snapshot, target = chosen.snapshot, None
    if options.label is not None:
        classes = options.like.classes if options.like else ()
        target = Target.of(chosen.origins, options.label, classes)
    counts = StrippedCounts(snapshot) if options.strip_templates else Counts(snapshot)
    if options.by:
        counts = SummedCounts(counts, [len(unit.pages) for unit in chosen.units])
    columns = choose_columns(counts, options)
    X = _fill(counts, columns, options.weighting)
    return Assembly(snapshot, columns, X, chosen.rows, target)


def _fill(counts: Counts, columns: Columns, weighting: Weighting) -> csr_matrix:
    """The first pass gave the size, so the matrix is allocated once and never copied."""
    # Each lookup table has an extra last entry, since `ABSENT` is the index -1.
    column_of = np.full(len(counts.df) + 1, ABSENT, np.int32)
    column_of[columns.terms] = np.arange(len(columns.terms), dtype=np.int32)
    groups = np.append(counts.term_groups, np.int16(0))[columns.terms]
    size = int(counts.df.sum(where=column_of[:-1] != ABSENT))
    shape = counts.height, len(columns.terms)
    index = np.int32 if size < 2**31 else np.int64
    data, indices = np.empty(size, weighting.dtype), np.empty(size, index)
    ends = np.zeros(shape[0] + 1, index)

    row = 0
    for batch in counts.batches():
        mapped = column_of[batch.indices]
        kept = np.flatnonzero(mapped != ABSENT)
        parts = batch.data[kept], mapped[kept], np.searchsorted(kept, batch.indptr)
        chosen = csr_array(parts, shape=(batch.shape[0], shape[1]))
        chosen.sort_indices()
        start, stop = ends[row], ends[row] + chosen.nnz
        data[start:stop] = weigh(chosen, weighting, columns.df, columns.documents, groups).data
        indices[start:stop] = chosen.indices
        ends[row + 1 : row + 1 + batch.shape[0]] = start + chosen.indptr[1:]
        row += batch.shape[0]
    return csr_matrix((data, indices, ends), shape=shape)
