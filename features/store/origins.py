"""Each run's list of seeds, and the seed and labels that each page descends from, as of any run."""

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


class Origin(NamedTuple):
    seed: str | None
    labels: Mapping[str, str]


UNKNOWN = Origin(None, {})


def record_seeds(db: Database, run: int, seeds: Mapping[str, Mapping[str, str]]) -> None:
    """`seeds` maps URLs to labels. A bare list of URLs leaves earlier labels as they are."""
    keys = {url: url_key(url) for url in seeds}
    sql = "SELECT seed, labels FROM labels WHERE seed IN (...) ORDER BY run"
    earlier = db.mapping(sql, keys.values())
    rows = []
    for url, labels in seeds.items():
        text, before = json.dumps(labels), earlier.get(keys[url])
        if before is None or (labels and text != before):
            rows.append((keys[url], run, url, text))
    db.execute_many(
        "INSERT INTO labels (seed, run, url, labels) VALUES (?, ?, ?, ?)"
        " ON CONFLICT (seed, run) DO UPDATE SET labels = excluded.labels",
        rows,
    )


def record_origins(db: Database, run: int, seeds: Mapping[int, int]) -> None:
    """`seeds` maps the keys of pages to those of their seeds."""
    earlier = seed_keys(db, seeds)
    db.execute_many(
        "INSERT INTO origins (page, run, seed) VALUES (?, ?, ?)"
        " ON CONFLICT (page, run) DO UPDATE SET seed = excluded.seed",
        [(page, run, seed) for page, seed in seeds.items() if earlier.get(page) != seed],
    )


def seed_keys(db: Database, pages: Iterable[int]) -> dict[int, int]:
    """The key of the latest seed of each of these pages that has one."""
    return db.mapping("SELECT page, seed FROM origins WHERE page IN (...) ORDER BY run", pages)


def origins_after(db: Database, run: int, pages: Sequence[int]) -> list[Origin]:
    """For each page key. Pages of an archive, or stored by release 1, have none."""
    sql = "SELECT page, seed FROM origins WHERE run <= ? AND page IN (...) ORDER BY run"
    seed_of: dict[int, int] = dict(db.among(sql, pages, run))
    sql = "SELECT seed, url, labels FROM labels WHERE run <= ? AND seed IN (...) ORDER BY run"
    rows = db.among(sql, set(seed_of.values()), run)
    seeds = {seed: Origin(url, json.loads(labels)) for seed, url, labels in rows}
    return [seeds.get(seed_of.get(page), UNKNOWN) for page in pages]


def has_several_seeds(db: Database, run: int) -> bool:
    """Whether the runs up to this one had more than one seed between them."""
    return len(db.rows("SELECT DISTINCT seed FROM labels WHERE run <= ? LIMIT 2", run)) > 1


def forget_origins(db: Database, oldest: int) -> None:
    """Drop what no run from `oldest` on can show."""
    for table, key in (("origins", "page"), ("labels", "seed")):
        db.execute(
            f"DELETE FROM {table} WHERE EXISTS (SELECT 1 FROM {table} later WHERE"
            f" later.{key} = {table}.{key} AND later.run > {table}.run AND later.run <= ?)",
            oldest,
        )
