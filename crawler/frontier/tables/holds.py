"""The `holds` table: hosts that lost most of their pages at once, and were left as they were."""

from typing import NamedTuple

from sitevec.features.store.database import Database


class Hold(NamedTuple):
    host: str
    run: int
    lost: int
    known: int
    cause: str  # the commonest
    gone_since: float | None  # None if they are behind a wall rather than gone


def add(db: Database, hold: Hold) -> None:
    db.execute("INSERT INTO holds VALUES (?, ?, ?, ?, ?, ?)", *hold)


def lift(db: Database, host: str) -> None:
    db.execute("DELETE FROM holds WHERE host = ?", host)


def holds(db: Database, run: int) -> list[Hold]:
    """Those that no later run has renewed or lifted. The greatest loss comes first."""
    rows = db.rows("SELECT * FROM holds WHERE run = ? ORDER BY lost DESC, host", run)
    return [Hold(*row) for row in rows]


def gone_since(db: Database) -> dict[str, float | None]:
    return dict(db.rows("SELECT host, gone_since FROM holds"))
