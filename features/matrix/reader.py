"""A store's matrix in memory, without an export."""

from dataclasses import dataclass
from typing import Any

from scipy.sparse import csr_matrix

from sitevec.features.matrix.assembly import assemble
from sitevec.features.matrix.manifest import Column
from sitevec.features.matrix.options import Options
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


@dataclass(frozen=True, eq=False, repr=False)
class Matrix:
    X: csr_matrix
    rows: list[Record]
    columns: list[Record]

    def __repr__(self) -> str:
        return f"<Matrix of {len(self.rows):,} pages by {len(self.columns):,} terms>"


def read_matrix(db: Database, options: Options) -> Matrix:
    with select(db, options.selection) as snapshot:
        assembly = assemble(snapshot, options)
        named = assembly.columns.named()
        columns = [Record(zip(Column._fields, each, strict=True)) for each in named]
        return Matrix(assembly.X, list(map(Record, assembly.rows())), columns)
