"""The `schedules` and `schedule_history` tables."""

import json
from dataclasses import asdict, dataclass, field
from enum import StrEnum

from sitevec.crawler.schedules.timing import Timing
from sitevec.features.base.errors import InputError
from sitevec.features.store.database import Database
from sitevec.features.store.runs import RunState, latest_run


@dataclass(frozen=True)
class Schedule:
    name: str
    timing: Timing
    spider: str
    arguments: dict[str, str]
    settings: dict[str, str]
    export: list[str]  # the arguments of `export`; none for no export
    folder: str  # where relative paths start
    due_at: float
    on_change: str | None = None  # a shell command
    atom: str | None = None  # the file of a feed of its changes
    outputs: list[str] = field(default_factory=list)  # the crawl's -o and -O, each as one word


class Recipient(StrEnum):
    """What a run is delivered to. The value is the column that holds its latest run."""

    EXPORT = "export_run"
    ATOM = "atom_run"
    HOOK = "hook_run"


class AttemptResult(StrEnum):
    OK = "ok"
    FAILED = "failed"
    INTERRUPTED = "interrupted"


@dataclass(frozen=True)
class Attempt:
    started_at: float
    finished_at: float | None
    result: AttemptResult | None  # None while it runs
    detail: str | None


def add(db: Database, schedule: Schedule) -> None:
    definition = asdict(schedule)
    del definition["name"], definition["due_at"]
    with db.writing():
        if db.rows("SELECT 1 FROM schedules WHERE name = ?", schedule.name):
            raise InputError(
                f"there is a schedule named {schedule.name!r} already: remove it first"
            )
        row = schedule.name, json.dumps(definition), schedule.due_at
        db.execute("INSERT INTO schedules (name, definition, due_at) VALUES (?, ?, ?)", *row)


def remove(db: Database, name: str) -> None:
    with db.writing():
        if not db.execute("DELETE FROM schedules WHERE name = ?", name):
            raise InputError(f"there is no schedule named {name!r} in {db.name}")
        db.execute("DELETE FROM schedule_history WHERE name = ?", name)


def schedules(db: Database) -> list[Schedule]:
    """All schedules, the one that is due first at the head."""
    found = []
    sql = "SELECT name, definition, due_at FROM schedules ORDER BY due_at, name"
    for name, text, due_at in db.rows(sql):
        definition = json.loads(text)
        timing = Timing(**definition.pop("timing"))
        found.append(Schedule(name, timing, due_at=due_at, **definition))
    return found


def history(db: Database, name: str, count: int) -> list[Attempt]:
    """The latest attempts, newest first."""
    if not db.rows("SELECT 1 FROM schedules WHERE name = ?", name):
        raise InputError(f"there is no schedule named {name!r} in {db.name}")
    sql = "SELECT started_at, finished_at, result, detail FROM schedule_history WHERE name = ?"
    rows = db.rows(f"{sql} ORDER BY id DESC LIMIT ?", name, count)
    return [Attempt(*row) for row in rows]


def begin_attempt(db: Database, name: str, *, crawls: bool) -> int:
    """An attempt that does not crawl only delivers earlier runs."""
    with db.writing():
        sql = "UPDATE schedule_history SET result = ? WHERE result IS NULL"
        db.execute(sql, AttemptResult.INTERRUPTED)
        last = latest_run(db)
        ended = last.id - (last.state is RunState.UNFINISHED) if last else 0
        sql = "INSERT INTO schedule_history (name, started_at, after_run) VALUES (?, ?, ?)"
        attempt: int = db.value(f"{sql} RETURNING id", name, db.now(), ended if crawls else None)
    return attempt


def end_attempt(db: Database, attempt: int, result: AttemptResult, detail: str) -> None:
    with db.writing():
        sql = "UPDATE schedule_history SET finished_at = ?, result = ?, detail = ? WHERE id = ?"
        db.execute(sql, db.now(), result, detail, attempt)


def advance(db: Database, schedule: Schedule) -> None:
    """Until this is called the schedule stays due, which is how its run comes to be resumed."""
    with db.writing():
        due_at = schedule.timing.after(schedule.due_at, db.now())
        sql = "UPDATE schedules SET due_at = ? WHERE name = ? AND due_at = ?"
        db.execute(sql, due_at, schedule.name, schedule.due_at)


def crawl_attempts(
    db: Database, name: str, since_run: int
) -> list[tuple[int, float, float | None]]:
    """For each, the latest run that had ended before it, its start, and its end if known."""
    sql = "SELECT after_run, started_at, finished_at FROM schedule_history"
    return db.rows(f"{sql} WHERE name = ? AND after_run >= ?", name, since_run)


def delivered(db: Database, schedule: Schedule) -> dict[Recipient, int]:
    """The latest run that each of the schedule's recipients got."""
    row = db.row(f"SELECT {', '.join(Recipient)} FROM schedules WHERE name = ?", schedule.name)
    given = schedule.export, schedule.atom, schedule.on_change
    return {each: run for each, run, has in zip(Recipient, row or (), given, strict=False) if has}


def mark_delivered(db: Database, schedule: Schedule, recipient: Recipient, run: int) -> None:
    with db.writing():
        db.execute(f"UPDATE schedules SET {recipient} = ? WHERE name = ?", run, schedule.name)
