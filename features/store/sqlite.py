"""The store as one SQLite file in WAL mode."""

import fcntl
import json
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from sitevec.features.base.errors import StoreError
from sitevec.features.store.database import Database, Lock, Row, StoreUnavailable

_APPLICATION_ID = int.from_bytes(b"svec")
_BUSY_SECONDS = 10
_UNCHANGING = "ro&immutable=1"
_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)


class SQLite(Database):
    serial_key = "INTEGER PRIMARY KEY"
    skip_locked = ""

    def __init__(self, location: str, *, create: bool, write: bool) -> None:
        self.name = location
        self._path = Path(location).expanduser().resolve()
        self._locks: dict[Lock, int] = {}
        if write and sqlite3.sqlite_version_info < (3, 35):
            raise StoreError(
                f"writing a store needs SQLite 3.35 or later, and this Python has "
                f"{sqlite3.sqlite_version}: use a newer Python build, or a postgresql:// store"
            )
        self._check_path(create)
        writable = os.access(self._path, os.W_OK) or not self._path.exists()
        writable &= os.access(self._path.parent, os.W_OK) or self._beside("wal").exists()
        if write and not writable:
            raise StoreError(f"cannot write to {self.name}: it or its folder is read-only")
        if writable:
            self._free_companions(write)
        try:
            # Even a reader makes files beside the store, and they would be read-only like it.
            is_shared = writable or self._beside("wal").exists()
            self._connect("rwc" if create else "rw" if is_shared else _UNCHANGING, write)
        except sqlite3.Error as error:
            raise self._explain(error) from None

    def _connect(self, mode: str, write: bool) -> None:
        self._connection = self._open(mode)
        try:
            self._connection.execute("PRAGMA user_version")
        except sqlite3.Error as error:
            self._connection.close()
            if write or _code(error) not in _NO_ROOM:
                raise
            # There is no room for the log's shared index, so no one else is using the store.
            self._connection = self._open("rw" if self._log_size() else _UNCHANGING)
            self._connection.execute("PRAGMA locking_mode = EXCLUSIVE")

    def _open(self, mode: str) -> sqlite3.Connection:
        uri = f"{self._path.as_uri()}?mode={mode}"
        return sqlite3.connect(uri, uri=True, isolation_level=None, timeout=_BUSY_SECONDS)

    def _free_companions(self, write: bool) -> None:
        """Whatever read the store while it was read-only has left read-only files beside it."""
        for file in map(self._beside, ("wal", "shm")):
            if not os.access(file, os.W_OK):
                try:
                    file.chmod(file.stat().st_mode | 0o200)
                except OSError as error:
                    if write and not isinstance(error, FileNotFoundError):
                        raise StoreError(f"cannot write to {file}: it is another user's") from None

    def _check_path(self, create: bool) -> None:
        try:
            if self._path.is_dir():
                raise StoreError(f"{self.name} is a folder, not a store")
            if not create and not self._path.exists():
                raise StoreError(f"there is no store at {self.name}: crawl first, or give --store")
            if not self._path.parent.is_dir():
                raise StoreError(f"cannot create the store {self.name}: its folder does not exist")
        except OSError as error:
            raise StoreError(f"cannot open the store {self.name}: {error.strerror}") from None

    def rows(self, sql: str, *parameters: Any) -> list[Row]:
        try:
            return self._connection.execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def stream(self, sql: str, *parameters: Any) -> Iterator[Row]:
        try:
            cursor = self._connection.execute(sql, parameters)
            while rows := cursor.fetchmany(200):
                yield from rows
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def among(self, sql: str, values: Iterable[int] | Iterable[str], *before: Any) -> list[Row]:
        listed = list(values)
        sql = sql.replace("IN (...)", "IN (SELECT value FROM json_each(?))")
        return self.rows(sql, *before, json.dumps(listed)) if listed else []

    def execute(self, sql: str, *parameters: Any) -> int:
        try:
            return self._connection.execute(sql, parameters).rowcount
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def execute_many(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        try:
            self._connection.executemany(sql, rows)
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def joined(self, number: str) -> str:
        return f"group_concat({number})"

    def reading(self) -> AbstractContextManager[None]:
        return self._transaction("BEGIN")

    def writing(self, *, alone: bool = True) -> AbstractContextManager[None]:
        return self._transaction("BEGIN IMMEDIATE")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        if self._connection.in_transaction:
            yield
            return
        self.execute(begin)
        try:
            yield
            self.execute("COMMIT")
        except BaseException:
            with suppress(sqlite3.Error):
                self._connection.rollback()
            raise

    def now(self) -> float:
        return time.time()

    def acquire(self, lock: Lock) -> bool:
        if lock in self._locks:
            return True
        try:
            file = os.open(self._beside(f"{lock.value}-lock"), os.O_RDWR | os.O_CREAT, 0o666)
        except OSError as error:
            raise StoreError(f"cannot write beside {self.name}: {error.strerror}") from None
        # `is_held` takes the lock for an instant, so one refusal proves nothing.
        for _ in range(5):
            with suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                self._locks[lock] = file
                return True
            time.sleep(0.02)
        os.close(file)
        return False

    def is_held(self, lock: Lock) -> bool:
        try:
            with self._beside(f"{lock.value}-lock").open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def format_version(self) -> int:
        with self.reading():
            if self.value("PRAGMA application_id") == _APPLICATION_ID:
                return int(self.value("PRAGMA user_version"))
            # SQLite takes a file of one byte for an empty database, and would overwrite it.
            if self.value("SELECT count(*) FROM sqlite_master") or self._path.stat().st_size == 1:
                raise StoreError(f"{self.name} is not a sitevec store")
        return 0

    def set_format_version(self, version: int) -> None:
        self.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
        self.execute(f"PRAGMA user_version = {version}")

    def prepare_for_writing(self) -> None:
        # With a write-ahead log, NORMAL can lose the last commits to a power cut, never the store.
        for pragma in (
            "journal_mode = WAL",
            "synchronous = NORMAL",
            "cache_size = -65536",
            "wal_autocheckpoint = 8192",
            "journal_size_limit = 67108864",
            # Some builds write zeros over deleted pages, which copies them all to the log.
            "secure_delete = FAST",
        ):
            self.execute(f"PRAGMA {pragma}")

    def prepare_for_migration(self) -> None:
        """A store that cannot be written is read through a temporary copy."""
        with closing(self._connection) as original:
            self._connection = sqlite3.connect("", isolation_level=None)
            try:
                original.backup(self._connection)
            except sqlite3.Error as error:
                cause = f"{self.name} has an older format, and copying it to TMPDIR failed: {error}"
                raise StoreError(cause) from None

    def repack(self, table: str, row_id: int) -> None:
        # SQLite merges nearly empty pages of its file after a delete, but not after an update.
        for row in self.rows(f"DELETE FROM {table} WHERE id = ? RETURNING *", row_id):
            self.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", *row)

    def compact(self) -> None:
        if self.value("PRAGMA freelist_count"):
            self.checkpoint()
            self.execute("VACUUM")

    def purge(self) -> None:
        self.execute("VACUUM")
        if self.value("PRAGMA wal_checkpoint(TRUNCATE)"):
            raise StoreUnavailable(f"another process is still reading the store {self.name}")

    def checkpoint(self) -> None:
        # SQLite does this when the last connection closes, which under `schedule run` is never.
        if self._log_size():
            # What a long reader or a full disk holds up stays safe in the log until the next time.
            with suppress(sqlite3.Error):
                self._connection.execute("PRAGMA busy_timeout = 500")
                self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
            with suppress(sqlite3.Error):
                self._connection.execute(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")

    def close(self) -> None:
        if Lock.RUN in self._locks:
            self.checkpoint()
        self._connection.close()
        while self._locks:
            os.close(self._locks.popitem()[1])

    def _log_size(self) -> int:
        try:
            return self._beside("wal").stat().st_size
        except OSError:
            return 0

    def _beside(self, suffix: str) -> Path:
        return self._path.with_name(f"{self._path.name}-{suffix}")

    def _explain(self, error: sqlite3.Error) -> StoreError:
        match _code(error):
            case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED:
                return StoreUnavailable(f"another process keeps the store {self.name} locked")
            case sqlite3.SQLITE_NOTADB:
                return StoreError(f"{self.name} is not a sitevec store")
            case sqlite3.SQLITE_CORRUPT:
                return StoreError(f"the store {self.name} is damaged: {error}")
            case sqlite3.SQLITE_FULL:
                return StoreError(f"cannot write to {self.name}: the disk is full")
            case sqlite3.SQLITE_IOERR:
                return StoreError(f"cannot write to {self.name}: the disk is full or failing")
            case sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_READONLY:
                return StoreError(f"cannot open the store {self.name} for writing: {error}")
        return StoreError(f"the store {self.name} failed: {error}")


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
