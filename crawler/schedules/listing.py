"""What `schedule list` shows."""

from typing import Any

from sitevec.crawler.output.terminal import timestamp
from sitevec.crawler.schedules import schedule_table
from sitevec.features.store.database import Database, Lock


def schedule_records(db: Database) -> list[dict[str, Any]]:
    records = []
    for schedule in schedule_table.schedules(db):
        last = next(iter(history_records(db, schedule.name, 1)), {})
        records.append(
            {
                "name": schedule.name,
                "when": str(schedule.timing),
                "next": timestamp(schedule.due_at),
                "last": last.get("started_at"),
                "result": last.get("result"),
                "detail": last.get("detail"),
                "arguments": schedule.arguments,
            }
        )
    return records


def history_records(db: Database, name: str, count: int) -> list[dict[str, Any]]:
    open_ended = "running" if db.is_held(Lock.SCHEDULE) else "interrupted"
    return [
        {
            "started_at": timestamp(attempt.started_at),
            "finished_at": timestamp(attempt.finished_at),
            "result": attempt.result or open_ended,
            "detail": attempt.detail,
        }
        for attempt in schedule_table.history(db, name, count)
    ]
