"""The list that each run was given, line by line."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from sitevec.features.base.urls import url_key
from sitevec.features.store.database import Database

ERASED = "[removed]"
_LIST_OF_RUN = "list = (SELECT list FROM runs WHERE id = ?)"


class SeedLine(NamedTuple):
    line: int
    cell: str  # as typed, without a login
    seed: str | None  # None if the cell is no address
    has_twins: bool  # whether its other spellings are tried if it does not answer
    labels: Mapping[str, str]


def record_lines(db: Database, run: int, lines: Sequence[SeedLine]) -> None:
    """A resumed run takes the list that it is given now. Needs a write transaction."""
    last = last_run_with_list(db)
    if last is not None and read_lines(db, last) == list(lines):
        db.execute(f"UPDATE runs SET {_LIST_OF_RUN} WHERE id = ?", last, run)
        return
    db.execute("DELETE FROM seed_lines WHERE list = ?", run)
    db.execute_many(
        "INSERT INTO seed_lines VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        [
            (run, place, line, cell, seed, seed and url_key(seed), int(twins), json.dumps(labels))
            for place, (line, cell, seed, twins, labels) in enumerate(lines)
        ],
    )
    db.execute("UPDATE runs SET list = id WHERE id = ?", run)


def last_run_with_list(db: Database) -> int | None:
    run: int | None = db.value("SELECT max(id) FROM runs WHERE list IS NOT NULL")
    return run


def read_lines(db: Database, run: int) -> list[SeedLine]:
    sql = f"SELECT line, cell, seed, has_twins, labels FROM seed_lines WHERE {_LIST_OF_RUN}"
    return [
        SeedLine(line, cell, seed, bool(has_twins), json.loads(labels))
        for line, cell, seed, has_twins, labels in db.rows(f"{sql} ORDER BY place", run)
    ]


def has_twins(db: Database, run: int, key: int) -> bool:
    """Whether the other spellings of a run's seed may be tried."""
    # Asked by key alone, since SQLite would otherwise go through the whole list.
    lists = db.rows("SELECT list FROM seed_lines WHERE key = ? AND has_twins = 1", key)
    return db.row("SELECT list FROM runs WHERE id = ?", run) in lists


def forget_lines(db: Database) -> None:
    """Drop the lists that no run has."""
    db.execute("DELETE FROM seed_lines WHERE list NOT IN (SELECT coalesce(list, 0) FROM runs)")


def erase_lines(db: Database, keys: Iterable[int], matches: Callable[[str], object]) -> None:
    """Of these seeds' lines, and of bad cells that match, only the numbers stay."""
    gone = set(keys)
    rows = db.rows("SELECT list, place, cell, seed FROM seed_lines")
    lines = [row[:2] for row in rows if (url_key(row[3]) in gone if row[3] else matches(row[2]))]
    db.execute_many(
        f"UPDATE seed_lines SET cell = '{ERASED}', seed = NULL, key = NULL, labels = '{{}}'"
        " WHERE list = ? AND place = ?",
        lines,
    )
