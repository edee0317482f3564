"""The `schedules` and `schedule_history` tables."""

import json
from dataclasses import asdict, dataclass, field
from enum import StrEnum

from sitevec.crawler.schedules.timing import Timing
from sitevec.features.base.errors import InputError
from sitevec.features.store.database import Database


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
        db.execute("INSERT INTO schedules VALUES (?, ?, ?)", *row)


def remove(db: Database, name: str) -> None:
    with db.writing():
        if not db.execute("DELETE FROM schedules WHERE name = ?", name):
            raise InputError(f"there is no schedule named {name!r} in {db.name}")
        db.execute("DELETE FROM schedule_history WHERE name = ?", name)


def schedules(db: Database) -> list[Schedule]:
    """All schedules, the one that is due first at the head."""
    found = []
    for name, text, due_at in db.rows("SELECT * FROM schedules ORDER BY due_at, name"):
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


def begin_attempt(db: Database, name: str) -> int:
    with db.writing():
        sql = "UPDATE schedule_history SET result = ? WHERE result IS NULL"
        db.execute(sql, AttemptResult.INTERRUPTED)
        sql = "INSERT INTO schedule_history (name, started_at) VALUES (?, ?) RETURNING id"
        attempt: int = db.value(sql, name, db.now())
    return attempt


def end_attempt(
    db: Database, schedule: Schedule, attempt: int, result: AttemptResult, detail: str
) -> None:
    """An interrupted schedule stays due, which is how its run comes to be resumed."""
    with db.writing():
        now = db.now()
        db.execute(
            "UPDATE schedule_history SET finished_at = ?, result = ?, detail = ? WHERE id = ?",
            *(now, result, detail, attempt),
        )
        if result is not AttemptResult.INTERRUPTED:
            db.execute(
                "UPDATE schedules SET due_at = ? WHERE name = ? AND due_at = ?",
                *(schedule.timing.after(schedule.due_at, now), schedule.name, schedule.due_at),
            )
