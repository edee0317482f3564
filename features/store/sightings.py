"""When each page was last downloaded or confirmed, as of any run.

`pages` says so for the latest run. A run sees most pages, so of earlier ones only the `absences`
are kept, and a page that is confirmed counts as seen when its run began. A recrawl that finds all
pages thus adds no row for any of them.
"""

from collections.abc import Mapping
from typing import NamedTuple

from sitevec.features.store.database import Database

_COVERS = "since_run <= ? AND coalesce(until_run > ?, TRUE)"


class Sighting(NamedTuple):
    run: int
    at: float


def note_start(db: Database, run: int, spider: str, now: float) -> None:
    """Record what the run before did not see. Needs a write transaction."""
    last = run - 1
    db.execute(
        "UPDATE absences SET until_run = ? WHERE until_run IS NULL AND NOT EXISTS"
        " (SELECT 1 FROM pages WHERE key = page AND pages.seen_run = absences.seen_run)",
        last,
    )
    db.execute(
        "INSERT INTO absences SELECT key, ?, NULL, seen_run FROM pages WHERE seen_run < ?"
        " AND NOT EXISTS (SELECT 1 FROM absences WHERE page = key AND until_run IS NULL)",
        *(last, last),
    )
    if spider not in ("archive", "accept"):  # Their pages were downloaded earlier.
        db.execute("INSERT INTO run_starts VALUES (?, ?)", run, now)


def take_back(db: Database, run: int, page: int) -> None:
    """What the latest run took for this page was not the page."""
    before = "SELECT seen_run FROM absences WHERE page = key AND until_run IS NULL"
    db.execute(f"UPDATE pages SET seen_run = coalesce(({before}), ?) WHERE key = ?", run - 1, page)


def sightings(db: Database, run: int, fetched_at: Mapping[int, float]) -> list[Sighting]:
    """The last of each page up to a run. `fetched_at` has the time of its version then, by key."""
    if run == db.value("SELECT max(id) FROM runs"):
        seen = db.mapping("SELECT key, seen_run FROM pages WHERE key IN (...)", fetched_at)
    else:
        sql = f"SELECT page, seen_run FROM absences WHERE {_COVERS} AND page IN (...)"
        seen = dict(db.among(sql, fetched_at, run, run))
    sql = "SELECT run, started_at FROM run_starts WHERE run IN (...)"
    starts = db.mapping(sql, {run, *seen.values()})
    return [
        Sighting(last := seen.get(page, run), max(at, starts.get(last, 0)))
        for page, at in fetched_at.items()
    ]


def work_out_sightings(db: Database) -> None:
    """Formats 1 and 2 know each page's last check, and of earlier runs only what they stored."""
    db.execute(
        "UPDATE pages SET seen_run = coalesce("
        " (SELECT max(run) FROM run_starts WHERE started_at <= checked_at), 0)"
    )
    stored_in = "(SELECT since_run FROM versions WHERE id = version)"
    for known in (stored_in, "checked_run"):
        db.execute(f"UPDATE pages SET seen_run = {known} WHERE seen_run < {known}")
    end = "coalesce(until_run, (SELECT max(id) FROM runs))"
    db.execute(
        f"INSERT INTO absences SELECT page, since_run + 1, {end}, since_run FROM versions"
        f" WHERE since_run + 1 < {end}"
    )
