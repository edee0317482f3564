"""The `counters` table: what the CLOSESPIDER settings count, over all workers."""

from collections import Counter

from sitevec.features.store.database import Database


def increment(db: Database, name: str) -> None:
    sql = "INSERT INTO counters VALUES (?, 1) ON CONFLICT (name) DO UPDATE"
    db.execute_in_turn(f"{sql} SET count = counters.count + 1", name)


def reset(db: Database, name: str = "%") -> None:
    db.execute_in_turn("DELETE FROM counters WHERE name LIKE ?", name)


def read(db: Database) -> Counter[str]:
    return Counter(dict(db.rows("SELECT name, count FROM counters")))
