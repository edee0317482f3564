"""The one SQL contract that SQLite and PostgreSQL both meet. Parameters are written `?`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from enum import Enum
from typing import Any, Self

from sitevec.features.base.errors import StoreError

Row = tuple[Any, ...]


class StoreUnavailable(StoreError):
    """The store is busy or its server is away. Trying again may work."""


class Lock(Enum):
    """Locks that die with their process."""

    RUN = "run"
    SCHEDULE = "schedule"


class Database(ABC):
    name: str  # for messages: never holds a password
    serial_key: str  # the column type of a primary key that numbers itself
    skip_locked: str  # ends a SELECT that claims rows which no one else is claiming
    is_alone = True  # False in a transaction that other writers may be running beside

    @abstractmethod
    def rows(self, sql: str, *parameters: Any) -> list[Row]: ...

    @abstractmethod
    def stream(self, sql: str, *parameters: Any) -> Iterator[Row]:
        """Rows that may not fit in memory. Use it inside a transaction."""

    @abstractmethod
    def among(self, sql: str, values: Iterable[int] | Iterable[str], *before: Any) -> list[Row]:
        """Run `sql` with its `IN (...)` standing for `values`, which follow the `?` parameters."""

    @abstractmethod
    def execute(self, sql: str, *parameters: Any) -> int:
        """Run a statement, and return how many rows it changed."""

    @abstractmethod
    def execute_many(self, sql: str, rows: Sequence[Sequence[Any]]) -> None: ...

    @abstractmethod
    def joined(self, number: str) -> str:
        """An aggregate that joins a number of each row by commas, which is read far faster."""

    @abstractmethod
    def reading(self) -> AbstractContextManager[None]:
        """A transaction that sees one snapshot, whatever is committed meanwhile."""

    @abstractmethod
    def writing(self, *, alone: bool = True) -> AbstractContextManager[None]:
        """A transaction that changes the store.

        One that is not `alone` may run beside others, and sees what they commit. It changes rows
        that are its own or that it claims with `skip_locked`, and others by `execute_in_turn`.
        """

    # The methods from here to `claimed` are right as they stand where every writer is alone.

    def execute_in_turn(self, sql: str, *parameters: Any) -> None:
        """Change rows that all writers share. Beside others, this happens only at the commit."""
        self.execute(sql, *parameters)

    def insert_in_turn(self, into: str, rows: Sequence[Row], on_conflict: str) -> None:
        """Like `execute_in_turn`, for many rows. No two of them may conflict with each other."""
        if rows:
            marks = ", ".join("?" * len(rows[0]))
            self.execute_many(
                f"INSERT INTO {into} VALUES ({marks}) ON CONFLICT {on_conflict}", rows
            )

    def update_in_turn(self, table: str, assignments: str, where: str, rows: Sequence[Row]) -> None:
        """Like `execute_in_turn`, for many sets of parameters. No two may meet the same row."""
        self.execute_many(f"UPDATE {table} SET {assignments} WHERE {where}", rows)

    def insert_missing(self, table: str, columns: str, rows: Sequence[Row]) -> set[int]:
        """Insert rows whose `key`, the first column, was looked up in vain.

        Returns the keys that another transaction has inserted since. It waits for one that is
        doing so, and so is for use once in a transaction that is not alone.
        """
        marks = ", ".join("?" for _ in columns.split(","))
        self.execute_many(f"INSERT INTO {table} ({columns}) VALUES ({marks})", rows)
        return set()

    def append_missing(self, table: str, columns: str, rows: Sequence[Row]) -> dict[int, int]:
        """Like `insert_missing`, with ids that count from 0 in commit order. Returns them by key.

        The rows may stay even if this transaction is rolled back.
        """
        first = self.value(f"SELECT coalesce(max(id), -1) + 1 FROM {table}")
        numbered = [(*row, number) for number, row in enumerate(rows, first)]
        self.insert_missing(table, f"{columns}, id", numbered)
        return {row[0]: row[-1] for row in numbered}

    def lock(self, keys: Iterable[int]) -> None:  # noqa: B027
        """Wait for the transactions that have locked any of these keys, and keep the next waiting.

        So that no two wait for each other, call it before changing a row that another may wait
        for, and only once. A call with just the key 0 may come before that one.
        """

    def claimed(self, sql: str) -> str:
        """A query for those of the `name`s from `sql` that no other transaction has. No row is
        locked. Add a LIMIT to claim only the first few, which stay claimed until the commit."""
        return sql

    @abstractmethod
    def now(self) -> float:
        """The time on the clock that all workers share."""

    @abstractmethod
    def acquire(self, lock: Lock) -> bool:
        """Take a lock until `close`; False if another process holds it."""

    @abstractmethod
    def is_held(self, lock: Lock) -> bool: ...

    @abstractmethod
    def format_version(self) -> int:
        """0 for an empty database. Raises for one that is not a sitevec store."""

    @abstractmethod
    def set_format_version(self, version: int) -> None: ...

    @abstractmethod
    def prepare_for_writing(self) -> None:
        """Tune a database that is known to be ours."""

    @abstractmethod
    def prepare_for_migration(self) -> None:
        """Called when a command that only reads could not migrate an older format in place."""

    def reconnect(self) -> None:  # noqa: B027  A busy file needs only another try.
        """Recover from `StoreUnavailable`, keeping the locks that were held."""

    def repack(self, table: str, row_id: int) -> None:  # noqa: B027  A server does this itself.
        """Let other rows use the space that a row gave up when it was made smaller."""

    @abstractmethod
    def compact(self) -> None:
        """Give the space of deleted rows back."""

    @abstractmethod
    def purge(self) -> None:
        """Rewrite the database's files, so that they hold no bytes of what was deleted."""

    def checkpoint(self) -> None:  # noqa: B027  A server sees to its own files.
        """Put all that is committed into the store's own file, so that a copy of it is whole."""

    @abstractmethod
    def close(self) -> None: ...

    def row(self, sql: str, *parameters: Any) -> Row | None:
        rows = self.rows(sql, *parameters)
        return rows[0] if rows else None

    def value(self, sql: str, *parameters: Any) -> Any:
        rows = self.rows(sql, *parameters)
        return rows[0][0] if rows else None

    def rows_of_each(self, sql: str, rows: Sequence[Sequence[Any]]) -> list[list[Row]]:
        """Like `execute_many`, for a statement that returns rows. A server gets all in one go."""
        return [self.rows(sql, *row) for row in rows]

    def value_of_each(self, sql: str, rows: Sequence[Sequence[Any]]) -> list[Any]:
        return [found[0][0] if found else None for found in self.rows_of_each(sql, rows)]

    def mapping(self, sql: str, values: Iterable[int] | Iterable[str]) -> dict[Any, Any]:
        """Like `among`, for a query of two columns: a key and its value."""
        return {row[0]: row[1] for row in self.among(sql, values)}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
