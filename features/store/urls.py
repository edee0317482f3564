"""How the URLs of each run ended, counted and one by one, and where URLs redirect.

The frontier shows the latest run's through the view `latest_urls`, also while it runs. When the
next run begins, those that differ from the run before are added to `earlier_urls`.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from sitevec.features.base.urls import url_key, walk_redirects
from sitevec.features.store.causes import Cause
from sitevec.features.store.database import Database, Row
from sitevec.features.store.runs import Run, RunState

_COLUMNS = (
    "key",
    "url",
    "is_sitemap",
    "is_start",
    "outcome",
    "code",
    "cause",
    "target",
    "found_on",
)
_OF_RUN = "earlier_urls WHERE since_run <= ? AND coalesce(until_run > ?, TRUE)"


class Result(StrEnum):
    PAGE = "page"
    REDIRECT = "redirect"
    SITEMAP = "listing"
    PROBE = "probe"  # of a URL that cannot exist
    SKIPPED = "skipped"
    FAILED = "failed"


@dataclass
class Tally:
    result: Result
    cause: Cause
    urls: int
    example: str


def read_tallies(db: Database, run: int, result: Result) -> list[Tally]:
    """The commonest cause comes first."""
    sql = "SELECT code, cause, urls, example FROM tallies WHERE run = ? AND outcome = ?"
    rows = db.rows(f"{sql} AND urls > 0 ORDER BY urls DESC, cause", run, result)
    return [Tally(result, Cause(code, text), urls, example) for code, text, urls, example in rows]


def count_urls(db: Database, run: int, result: Result) -> int:
    return sum(tally.urls for tally in read_tallies(db, run, result))


def add_tallies(db: Database, run: int, tallies: Iterable[Tally]) -> None:
    db.insert_in_turn(
        "tallies (run, outcome, code, cause, urls, example)",
        [(run, t.result, t.cause.code, t.cause.text, t.urls, t.example[:300]) for t in tallies],
        "(run, outcome, cause) DO UPDATE SET urls = tallies.urls + excluded.urls",
    )


class MetURL(NamedTuple):
    url: str
    outcome: str  # page, redirect, sitemap, skipped, failed or queued
    cause: str | None
    redirects_to: str | None
    key: int
    found_on: str | None  # the noindex page that first linked to it, whose links are not stored
    has_ended: bool  # False if it is queued, or was when its run ended


def keep_urls(db: Database, run: int) -> None:
    """Record the latest run's URLs, before another run begins. Needs a write transaction."""
    is_same = " AND ".join(f"latest_urls.{name} = earlier_urls.{name}" for name in _COLUMNS)
    db.execute(
        "UPDATE earlier_urls SET until_run = ? WHERE until_run IS NULL"
        f" AND NOT EXISTS (SELECT 1 FROM latest_urls WHERE {is_same})",
        run,
    )
    columns = ", ".join(_COLUMNS)
    is_kept = "SELECT 1 FROM earlier_urls WHERE key = latest_urls.key AND until_run IS NULL"
    db.execute(
        f"INSERT INTO earlier_urls (since_run, {columns}) SELECT ?, {columns} FROM latest_urls"
        f" WHERE NOT EXISTS ({is_kept})",
        run,
    )


def has_urls(db: Database, run: Run) -> bool:
    """False for a run that was followed by another before the store had format 3."""
    sql = "SELECT 1 FROM earlier_urls WHERE since_run <= ? LIMIT 1"
    return _is_latest(db, run) or bool(db.rows(sql, run.id))


def _is_latest(db: Database, run: Run) -> bool:
    return bool(run.id == db.value("SELECT max(id) FROM runs"))


def met_urls(db: Database, run: Run, only_failed: bool = False) -> Iterator[MetURL]:
    """A URL that was met both as a sitemap and as a page comes last as a page."""
    sql, given = _query(db, run)
    which = f"AND outcome = '{Result.FAILED}'" if only_failed else ""
    return (_met(run, row) for row in db.stream(f"{sql} {which} ORDER BY is_sitemap DESC", *given))


def met_url(db: Database, run: Run, key: int) -> MetURL | None:
    sql, given = _query(db, run)
    return _met(run, row) if (row := db.row(f"{sql} AND key = ?", *given, key)) else None


def _query(db: Database, run: Run) -> tuple[str, Row]:
    select = "SELECT key, url, is_sitemap, outcome, cause, target, found_on FROM"
    if _is_latest(db, run):
        return f"{select} latest_urls WHERE TRUE", ()
    return f"{select} {_OF_RUN}", (run.id, run.id)


def _met(run: Run, row: Row) -> MetURL:
    key, url, is_sitemap, outcome, cause, target, found_on = row
    name = "sitemap" if outcome == Result.SITEMAP else outcome or "queued"
    if not outcome and run.state is RunState.FINISHED:
        is_full = run.pages >= (run.arguments.get("max_pages") or run.pages + 1)
        name, cause = "skipped", "past max_pages" if is_full else "below min_relevance"
    key = ~key if is_sitemap else key
    return MetURL(url, name, cause or None, target or None, key, found_on or None, bool(outcome))


def ended_before(db: Database, cause: Cause) -> Iterator[str]:
    """The URLs that ended with this cause in any run before the latest."""
    sql = "SELECT url FROM earlier_urls WHERE code = ?"
    return (url for (url,) in db.stream(sql, cause.code))


def start_keys(db: Database) -> set[int]:
    """Those of the latest run's seeds, and of where they redirect."""
    return {key for (key,) in db.rows("SELECT key FROM latest_urls WHERE is_start = 1")}


class Redirects:
    """Where each URL redirected when it was last fetched, up to the given run."""

    def __init__(self, db: Database, run: Run | None = None) -> None:
        if run is None or _is_latest(db, run):
            rows = db.stream("SELECT key, target FROM redirects")
        else:
            rows = db.stream(
                "SELECT key, target FROM earlier_urls WHERE since_run <= ? AND (target <> '' OR"
                f" outcome = '{Result.PAGE}') ORDER BY since_run",
                run.id,
            )
        self._targets: dict[int, str] = {}
        for key, target in rows:
            if target:
                self._targets[key] = target
            else:
                self._targets.pop(key, None)

    def chain(self, url: str) -> dict[int, str]:
        """The URL and those that it leads through, by key. A loop leads nowhere."""
        start = {(key := url_key(url)): url}
        if key not in self._targets:
            return start
        onward = dict(walk_redirects(key, self._hop))
        return start if next(reversed(onward)) in self._targets else start | onward

    def _hop(self, key: int) -> tuple[tuple[int, str], int] | None:
        if (target := self._targets.get(key)) is None:
            return None
        return (onward := url_key(target), target), onward
