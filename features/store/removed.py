"""The `removed` table: the pages that were erased, and that crawls must leave out."""

import re
from collections.abc import Iterable

from sitevec.features.base import checks
from sitevec.features.base.urls import fingerprint
from sitevec.features.store.database import Database
from sitevec.features.store.runs import find_run
from sitevec.features.store.urls import met_urls


def add_removed(db: Database, keys: Iterable[int], pattern: str) -> None:
    rows = [(key, fingerprint(pattern)) for key in keys]
    db.execute_many("INSERT INTO removed VALUES (?, ?) ON CONFLICT (key) DO NOTHING", rows)


def removed_among(db: Database, keys: Iterable[int]) -> set[int]:
    return {key for (key,) in db.among("SELECT key FROM removed WHERE key IN (...)", keys)}


def has_removed(db: Database) -> bool:
    return bool(db.rows("SELECT 1 FROM removed LIMIT 1"))


def lift(db: Database, pattern: str | None) -> int:
    """Let crawls store removed pages again, by default all. Returns how many.

    Their URLs are not kept, so a pattern finds those that it removed, and those that it matches
    among the URLs of the latest run.
    """
    with db.writing():
        if pattern is None:
            return db.execute("DELETE FROM removed")
        matches = re.compile(checks.pattern("match", pattern)).search
        met = [each.key for each in met_urls(db, find_run(db, None)) if matches(each.url)]
        matched = db.among("DELETE FROM removed WHERE key IN (...) RETURNING key", met)
        same = db.execute("DELETE FROM removed WHERE pattern = ?", fingerprint(pattern))
        return len(matched) + same
