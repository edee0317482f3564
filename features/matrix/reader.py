"""A store's matrix in memory, without an export."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from sitevec.features.matrix.assembly import assemble
from sitevec.features.matrix.columns import Named
from sitevec.features.matrix.options import Options
from sitevec.features.matrix.scheme import Column, Scheme
from sitevec.features.selection import select
from sitevec.features.store.database import Database


class Record(dict[str, Any]):
    """A line of `rows.jsonl` or `columns.jsonl`. Its keys can also be read as attributes."""

    __slots__ = ()

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


@dataclass(frozen=True)
class _HeldScheme(Scheme):
    held: list[Named] = field(repr=False)

    @property
    def name(self) -> str:
        return "the given matrix"

    def columns(self) -> Iterator[Column]:
        return map(Column._make, self.held)


@dataclass(frozen=True, eq=False, repr=False)
class Matrix:
    X: csr_matrix
    rows: list[Record]
    columns: list[Record]
    y: NDArray[Any] | None  # each row's label, if one was asked for
    _scheme: Scheme

    def __repr__(self) -> str:
        return f"<Matrix of {self.X.shape[0]:,} rows by {self.X.shape[1]:,} terms>"


def read_matrix(db: Database, options: Options) -> Matrix:
    with select(db, options.selection) as snapshot:
        assembly = assemble(snapshot, options)
        X, target = assembly.X, assembly.target
        rows, held = list(map(Record, assembly.rows())), list(assembly.columns.named())
        y, classes = (target.array(), target.classes) if target else (None, ())
    method = options.groups, options.weighting, options.strip_templates, snapshot.recipe
    scheme = _HeldScheme(assembly.columns.documents, *method, held, classes=classes)
    columns = [Record(zip(Column._fields, each, strict=True)) for each in held]
    return Matrix(X, rows, columns, y, scheme)
