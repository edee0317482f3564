"""`open_store()`: a store's matrix in memory, without an export."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from scipy.sparse import csr_matrix

from sitevec.features.matrix.assembly import assemble
from sitevec.features.matrix.manifest import Column
from sitevec.features.matrix.options import Options
from sitevec.features.store.database import Database
from sitevec.features.store.migrations import open_database
from sitevec.features.store.snapshot import read_snapshot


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


class Store:
    def __init__(self, db: Database) -> None:
        self._db = db

    def matrix(
        self,
        groups: Iterable[str] | None = None,
        weighting: str | None = None,
        *,
        min_df: float | None = None,
        max_df: float | None = None,
        max_features: int | None = None,
        like: str | os.PathLike[str] | None = None,
        run: int | None = None,
        min_relevance: float | None = None,
        strip_templates: bool = False,
    ) -> Matrix:
        """What `export` would write with the same options: by default nine groups, binary.

        `min_df` and `max_df` are a number of pages as an int, and a share of them as a float.
        `like` is the folder of an export whose columns, weighting and IDF are to be reused.
        Raises `ValueError` for a wrong argument.
        """
        pruning = {"min_df": min_df, "max_df": max_df, "max_features": max_features}
        rows = {"run": run, "min_relevance": min_relevance, "strip_templates": strip_templates}
        options = Options.parse(groups, weighting, like=like, **pruning, **rows)
        with read_snapshot(self._db, options.run, min_relevance=options.min_relevance) as snapshot:
            assembly = assemble(snapshot, options)
            named = assembly.columns.named()
            columns = [Record(zip(Column._fields, each, strict=True)) for each in named]
            return Matrix(assembly.X, list(map(Record, assembly.rows())), columns)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._db.close()


def open_store(location: str | os.PathLike[str] | None = None) -> Store:
    """Open a store for reading, as a context manager. It may be crawled meanwhile.

    `location` is a path or a postgresql:// URL; by default $SITEVEC_STORE, else sitevec.db.
    """
    return Store(open_database(location))
