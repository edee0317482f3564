"""`open_store()`: what the commands read from a store, for Python."""

import os
from collections.abc import Iterable
from typing import Self

from sitevec.features.matrix.options import Options
from sitevec.features.matrix.reader import Matrix, read_matrix
from sitevec.features.store.database import Database
from sitevec.features.store.migrations import open_database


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
        match: str | None = None,
        unique: bool = False,
    ) -> Matrix:
        """What `export` would write with the same options: by default nine groups, binary.

        `min_df` and `max_df` are a number of pages as an int, and a share of them as a float.
        `like` is the folder of an export whose columns, weighting and IDF are to be reused.
        Raises `ValueError` for a wrong argument.
        """
        pruning = {"min_df": min_df, "max_df": max_df, "max_features": max_features}
        chosen = {"run": run, "match": match, "min_relevance": min_relevance, "unique": unique}
        others = {"like": like, "strip_templates": strip_templates}
        options = Options.parse(groups, weighting, **pruning, **chosen, **others)
        return read_matrix(self._db, options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._db.close()


def open_store(location: str | os.PathLike[str] | None = None) -> Store:
    """Open a store for reading, as a context manager. It may be crawled meanwhile.

    `location` is a path or a postgresql:// URL; by default $SITEVEC_STORE, else sitevec.db.
    """
    return Store(open_database(location))
