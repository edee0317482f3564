"""The `robots` table: each origin's robots.txt, so that all workers share one download."""

import time

from sitevec.crawler.frontier.leases import RobotsFailed, RobotsRead
from sitevec.crawler.web.robots import RobotsRules
from sitevec.features.base.urls import origin_of
from sitevec.features.store.causes import NO_ROBOTS, Cause
from sitevec.features.store.database import Database

_RULES_SECONDS = 24 * 3600
_UNREACHABLE_SECONDS = 3600
_CACHED_ORIGINS = 5000
_SAVE = (
    "INSERT INTO robots VALUES (?, ?, ?, ?, ?) ON CONFLICT (origin) DO UPDATE"
    " SET body = excluded.body, fetched_at = excluded.fetched_at,"
    " failures = excluded.failures, cause = excluded.cause"
)


class RobotsCache:
    def __init__(self, db: Database, agent: str) -> None:
        self._db = db
        self._agent = agent
        self._known: dict[str, tuple[RobotsRules | Cause, float]] = {}

    def get(self, url: str) -> RobotsRules | Cause | None:
        """The rules for a URL, or why they cannot be read. None if they have to be fetched."""
        origin = origin_of(url)
        known, expires = self._known.get(origin, (None, 0))
        if time.monotonic() < expires:
            return known
        row = self._db.row("SELECT body, cause, fetched_at FROM robots WHERE origin = ?", origin)
        if row is None or (row[0] is None and row[1] is None):
            return None
        body, cause, fetched_at = row
        left = (_UNREACHABLE_SECONDS if cause else _RULES_SECONDS) - (self._db.now() - fetched_at)
        if left <= 0:
            return None
        if len(self._known) >= _CACHED_ORIGINS:
            del self._known[next(iter(self._known))]
        known = NO_ROBOTS.about(cause) if cause else RobotsRules(body, self._agent)
        self._known[origin] = known, time.monotonic() + left
        return known


def record_rules(db: Database, read: RobotsRead, now: float) -> None:
    db.execute_in_turn(_SAVE, origin_of(read.lease.url), read.body, now, 0, None)


def failures(db: Database, url: str) -> int:
    """How often in a row the robots.txt for a URL could not be read."""
    return int(db.value("SELECT failures FROM robots WHERE origin = ?", origin_of(url)) or 0)


def record_failure(db: Database, failure: RobotsFailed, now: float, tries: int) -> bool:
    """Returns whether the origin is unreachable, with no tries left."""
    if not failure.contacted:
        return True
    origin = origin_of(failure.lease.url)
    earlier = failures(db, origin)
    cause = failure.cause.text if earlier + 1 >= tries or not failure.transient else None
    db.execute_in_turn(_SAVE, origin, None, now, earlier + 1, cause)
    return cause is not None


def clear_failures(db: Database) -> None:
    db.execute("DELETE FROM robots WHERE body IS NULL")


def reset(db: Database) -> None:
    db.execute("DELETE FROM robots")
