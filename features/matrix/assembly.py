"""A snapshot to a matrix, in two passes: count the pages of each term, then weight the rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, csr_matrix

from sitevec.features.groups import check_groups
from sitevec.features.matrix.columns import Columns, choose_columns
from sitevec.features.matrix.counts import ABSENT, Counts, SummedCounts
from sitevec.features.matrix.derived import DERIVED_GROUPS, DerivedCounts, derived_among
from sitevec.features.matrix.manifest import Column, HeldScheme, Scheme
from sitevec.features.matrix.options import Options
from sitevec.features.matrix.stripped import StrippedCounts
from sitevec.features.matrix.target import Target
from sitevec.features.matrix.units import Units, choose_units
from sitevec.features.matrix.weighting import Weighting, weigh
from sitevec.features.selection import select
from sitevec.features.store.database import Database
from sitevec.features.store.snapshot import Snapshot


@dataclass(frozen=True)
class Assembly:
    """A matrix whose cells and names can be read for as long as its snapshot is open."""

    snapshot: Snapshot
    counts: Counts
    columns: Columns
    weighting: Weighting
    rows: Callable[[], Iterator[dict[str, Any]]]
    target: Target | None

    @property
    def shape(self) -> tuple[int, int]:
        return self.counts.height, self.columns.width

    def pieces(self) -> Iterator[csr_array]:
        """The matrix, a few hundred rows at a time."""
        columns, groups = self.columns, self.counts.term_groups
        for batch in self.counts.batches():
            mapped = columns.of_term[batch.indices]
            kept = np.flatnonzero(mapped != ABSENT)
            # Sorting the columns moves the cells. Holding their places in the batch for now, they
            # then tell which count and term belong where.
            parts = kept, mapped[kept], np.searchsorted(kept, batch.indptr).astype(np.int32)
            piece = csr_array(parts, shape=(batch.shape[0], columns.width))
            piece.sort_indices()
            parts = batch.data[piece.data], batch.indices[piece.data], piece.indptr
            raw = csr_array(parts, shape=batch.shape)
            piece.data = weigh(raw, self.weighting, columns.df, columns.documents, groups).data
            yield piece

    @cached_property
    def X(self) -> csr_matrix:
        """All of it in memory. The frequencies tell its size, so it is filled in place."""
        size = int(self.counts.df.sum(where=self.columns.of_term != ABSENT))
        index = np.int32 if size < 2**31 else np.int64
        data, indices = np.empty(size, self.weighting.dtype), np.empty(size, index)
        ends, row = np.zeros(self.counts.height + 1, index), 0
        for piece in self.pieces():
            start, stop = ends[row], ends[row] + piece.nnz
            data[start:stop], indices[start:stop] = piece.data, piece.indices
            ends[row + 1 : row + 1 + piece.shape[0]] = start + piece.indptr[1:]
            row += piece.shape[0]
        return csr_matrix((data, indices, ends), shape=self.shape)


def assemble(snapshot: Snapshot, options: Options) -> Assembly:
    chosen = choose_units(snapshot, options.by, options.labels, options.label)
    return assemble_units(chosen, options)


def assemble_units(chosen: Units, options: Options) -> Assembly:
    snapshot, target = chosen.snapshot, None
    check_groups(options.groups, (*snapshot.groups, *DERIVED_GROUPS))
    if options.label is not None:
        classes = options.like.classes if options.like else ()
        target = Target.of(chosen.origins, options.label, classes)
    counts = StrippedCounts(snapshot) if options.strip_templates else Counts(snapshot)
    if derived := derived_among(options.groups, snapshot.groups):
        counts = DerivedCounts(counts, derived)
    if options.by:
        counts = SummedCounts(counts, chosen.units)
    columns = choose_columns(counts, options)
    return Assembly(snapshot, counts, columns, options.weighting, chosen.rows, target)


class Record(dict[str, Any]):
    """A line of `rows.jsonl` or `columns.jsonl`. Its keys can also be read as attributes."""

    __slots__ = ()

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


@dataclass(frozen=True, eq=False, repr=False)
class Matrix:
    X: csr_matrix
    rows: list[Record]
    columns: list[Record]
    y: NDArray[Any] | None  # each row's label, if one was asked for
    _scheme: Scheme

    @classmethod
    def without_rows(cls, scheme: HeldScheme) -> Self:
        return cls(csr_matrix((0, len(scheme.held))), [], _named(scheme), None, scheme)

    def __repr__(self) -> str:
        return f"<Matrix of {self.X.shape[0]:,} rows by {self.X.shape[1]:,} terms>"


def read_matrix(db: Database, options: Options) -> Matrix:
    with select(db, options.selection) as snapshot:
        assembly = assemble(snapshot, options)
        X, target = assembly.X, assembly.target
        rows, held = list(map(Record, assembly.rows())), list(assembly.columns.named())
        y, classes = (target.array(), target.classes) if target else (None, ())
    method = options.groups, options.weighting, options.strip_templates, snapshot.recipe
    scheme = HeldScheme(assembly.columns.documents, *method, held, classes=classes, by=options.by)
    return Matrix(X, rows, _named(scheme), y, scheme)


def _named(scheme: HeldScheme) -> list[Record]:
    return [Record(zip(Column._fields, each, strict=True)) for each in scheme.held]
