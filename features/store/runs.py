"""Runs and recipes: what each crawl was asked to do, how it went, and how vectors were made."""

import json
import logging
import os
import socket
from dataclasses import dataclass, fields
from enum import StrEnum
from typing import Any

from sitevec.features.base.errors import InputError, StoreError
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.store.database import Database, Lock
from sitevec.features.store.sightings import note_start
from sitevec.features.store.vocabulary import term_count

logger = logging.getLogger(__name__)

PAGES_OF_RUN = "SELECT pages FROM runs WHERE id = ?"
# The exported versions that stood after a run, which is given twice. It reads only the index
# `versions_by_end`, and none of the versions that had been replaced by then.
_ENDING = "SELECT id, since_run, recipe FROM versions WHERE outside = 0 AND until_run"
STANDING = f"FROM ({_ENDING} IS NULL UNION ALL {_ENDING} > ?) AS later WHERE since_run <= ?"


class RunState(StrEnum):
    UNFINISHED = "unfinished"
    FINISHED = "finished"
    CLOSED = "closed"  # left unfinished when a different crawl began


@dataclass(frozen=True)
class Run:
    id: int
    spider: str
    identity: int
    arguments: dict[str, Any]
    settings: dict[str, Any]
    owner: str
    state: RunState
    started_at: float
    finished_at: float | None
    pages: int
    relevance: float
    shells: int
    swept: int  # 1 once the known pages that nothing linked to are queued


_SELECT = f"SELECT {', '.join(field.name for field in fields(Run))} FROM runs"


def _run(row: tuple[Any, ...]) -> Run:
    run_id, spider, identity, arguments, settings, owner, state, *rest = row
    decoded = json.loads(arguments), json.loads(settings)
    return Run(run_id, spider, identity, *decoded, owner, RunState(state), *rest)


def all_runs(db: Database) -> list[Run]:
    return [_run(row) for row in db.rows(f"{_SELECT} ORDER BY id")]


def latest_run(db: Database) -> Run | None:
    row = db.row(f"{_SELECT} ORDER BY id DESC LIMIT 1")
    return _run(row) if row else None


def last_ended_run(db: Database) -> int:
    """0 if none has ended."""
    return int(db.value("SELECT max(id) FROM runs WHERE state <> ?", RunState.UNFINISHED) or 0)


def find_run(db: Database, run_id: int | None) -> Run:
    """The run with that number, or the latest."""
    latest = latest_run(db)
    if latest is None:
        raise StoreError(f"the store {db.name} is empty: crawl first")
    if run_id is None:
        return latest
    first = db.value("SELECT min(id) FROM runs")
    row = db.row(f"{_SELECT} WHERE id = ?", run_id) if first <= run_id <= latest.id else None
    if row is None:
        raise InputError(f"{db.name} has no run {run_id}: it holds runs {first} to {latest.id}")
    return _run(row)


def new_run(db: Database, spider: str, identity: int = 0) -> int:
    """Needs a write transaction."""
    last = latest_run(db)
    run_id, now = last.id + 1 if last else 1, db.now()
    note_start(db, run_id, spider, now)
    db.execute(
        "INSERT INTO runs (id, spider, identity, arguments, settings, owner, state, started_at)"
        " VALUES (?, ?, ?, '{}', '{}', ?, ?, ?)",
        *(run_id, spider, identity, process_name(), RunState.UNFINISHED, now),
    )
    return run_id


def own_run(db: Database, run_id: int, arguments: dict[str, Any], settings: dict[str, Any]) -> None:
    """Record that this process runs it now, and with what, for the workers that join."""
    sql = "UPDATE runs SET arguments = ?, settings = ?, owner = ? WHERE id = ?"
    db.execute(sql, json.dumps(arguments), json.dumps(settings), process_name(), run_id)


def process_name(pid: int | None = None) -> str:
    return f"process {pid or os.getpid()} on {socket.gethostname()}"


def count_pages(db: Database, run_id: int, pages: int, relevance: float, shells: int) -> None:
    sums = "pages = pages + ?, relevance = relevance + ?, shells = shells + ?"
    db.execute_in_turn(f"UPDATE runs SET {sums} WHERE id = ?", pages, relevance, shells, run_id)


def pages_of(db: Database, run_id: int) -> int:
    return int(db.value(PAGES_OF_RUN, run_id))


def mark_swept(db: Database, run_id: int) -> None:
    db.execute("UPDATE runs SET swept = 1 WHERE id = ?", run_id)


def end_run(db: Database, run_id: int, state: RunState) -> None:
    sql = "UPDATE runs SET state = ?, finished_at = ?, terms = ? WHERE id = ?"
    db.execute(sql, state.value, db.now(), term_count(db), run_id)


def count_terms(db: Database) -> None:
    """The latest run's matrix has a column for every term, and keeps them after the next."""
    sql = "UPDATE runs SET terms = ? WHERE terms IS NOT NULL AND id = (SELECT max(id) FROM runs)"
    db.execute(sql, term_count(db))


def take_run_lock(db: Database) -> None:
    """Become the one process that may crawl or rewrite this store."""
    if db.acquire(Lock.RUN):
        return
    run = latest_run(db)
    if run and run.state is RunState.UNFINISHED:
        raise StoreError(f"{db.name} is in use by a live crawl: run {run.id}, {run.owner}")
    raise StoreError(f"{db.name} is in use by another command that writes to it")


def is_seeded(db: Database, run_id: int) -> bool:
    return bool(db.value("SELECT seeded FROM runs WHERE id = ?", run_id))


def set_seeded(db: Database, run_id: int, seeded: bool) -> None:
    db.execute("UPDATE runs SET seeded = ? WHERE id = ?", int(seeded), run_id)


def stored_recipe(db: Database, recipe_id: int | None = None) -> Recipe | None:
    """The store's current recipe, or the one with the given id. None before the first crawl."""
    wanted = current_recipe_id(db) if recipe_id is None else recipe_id
    settings = db.value("SELECT settings FROM recipes WHERE id = ?", wanted)
    return Recipe.from_dict(json.loads(settings)) if settings else None


def current_recipe_id(db: Database) -> int:
    return int(db.value("SELECT coalesce(max(id), 0) FROM recipes"))


def newest_recipe(db: Database, run: int, *, empty: bool) -> int:
    """Of the pages after a run. It is an error that there are none, unless `empty` allows it."""
    [(oldest, newest)] = db.rows(f"SELECT min(recipe), max(recipe) {STANDING}", run, run)
    if newest is None and not empty:
        raise StoreError(f"the store {db.name} holds no pages as of run {run}")
    if oldest != newest:
        older = db.value(f"SELECT count(*) {STANDING} AND recipe < ?", run, run, newest)
        logger.warning(
            "leaving out %d of the pages: they were extracted under older settings", older
        )
    return current_recipe_id(db) if newest is None else int(newest)


def adopt_recipe(db: Database, recipe: Recipe) -> int:
    """Make `recipe` the store's, and return its id."""
    recipe_id = current_recipe_id(db) + 1
    db.execute("INSERT INTO recipes VALUES (?, ?)", recipe_id, json.dumps(recipe.to_dict()))
    return recipe_id
