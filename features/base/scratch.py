"""Temporary tables, for work on more pages than memory holds."""

import sqlite3
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any, TypeVar, overload

from sitevec.features.base.errors import SitevecError

_Row = tuple[Any, ...]
T = TypeVar("T", bound=_Row)


class Scratch:
    """A private SQLite database. It stays in memory while it is small, and never has a name."""

    def __init__(self) -> None:
        self._connection = sqlite3.connect("", check_same_thread=False)
        self._connection.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = -8192")
        weakref.finalize(self, self._connection.close)

    def execute(self, script: str) -> None:
        with _explained():
            self._connection.executescript(script)

    def fill(self, table: str, rows: Iterable[_Row]) -> int:
        """Add rows to a table, and return their number."""
        width = len(list(self.stream(f"PRAGMA table_info({table})")))
        return self.execute_many(f"INSERT INTO {table} VALUES ({', '.join('?' * width)})", rows)

    def execute_many(self, sql: str, rows: Iterable[_Row]) -> int:
        with _explained():
            return self._connection.executemany(sql, rows).rowcount

    def stream(self, sql: str, *parameters: Any) -> Iterator[_Row]:
        with _explained():
            cursor = self._connection.execute(sql, parameters)
            while rows := cursor.fetchmany(200):
                yield from rows


class DiskList(Sequence[T]):
    """A list of flat tuples on disk. `make` turns a plain tuple back into an item."""

    def __init__(self, items: Iterable[_Row], make: Callable[[_Row], T]) -> None:
        self._scratch, self._length = _table_of(items)
        self._make = make

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[T]:
        return map(self._make, self._scratch.stream("SELECT * FROM item ORDER BY rowid"))

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> list[T]: ...
    def __getitem__(self, index: int | slice) -> T | list[T]:
        place = range(self._length)[index]
        if isinstance(place, range):
            return [self[each] for each in place]
        (row,) = self._scratch.stream("SELECT * FROM item WHERE rowid = ?", place + 1)
        return self._make(row)


def sorted_on_disk(rows: Iterable[_Row], fields: int) -> Iterator[_Row]:
    """Flat tuples by their first `fields`, then in the order in which they came.

    SQLite compares the bytes of UTF-8, which gives Python's order of strings.
    """
    scratch, length = _table_of(rows)
    keys = ", ".join(str(place + 1) for place in range(fields))
    return scratch.stream(f"SELECT * FROM item ORDER BY {keys}, rowid") if length else iter(())


def _table_of(rows: Iterable[_Row]) -> tuple[Scratch, int]:
    """A database with the rows as its table `item`, and their number."""
    scratch, rest = Scratch(), iter(rows)
    first = next(rest, None)
    # Columns without a type give each value back as it came.
    columns = ", ".join(f"c{place}" for place in range(len(first or [None])))
    scratch.execute(f"CREATE TABLE item ({columns})")
    return scratch, scratch.fill("item", chain([first], rest)) if first else 0


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        advice = "set TMPDIR to a folder with room"
        raise SitevecError(f"cannot write a temporary file: {error}; {advice}") from None
