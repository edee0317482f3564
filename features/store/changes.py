"""What each run changed, as `features/changes/` has judged it, and taking a run's changes back."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sitevec.features.store.database import Database, Row
from sitevec.features.store.pages import Change
from sitevec.features.store.sightings import take_back

_SUCCESSOR = "SELECT 1 FROM versions w WHERE w.page = v.page AND w.since_run = v.until_run"
_REMOVED = f"v.outside = 0 AND v.until_run IS NOT NULL AND NOT EXISTS ({_SUCCESSOR})"
_LISTED = "v.outside = 0 AND v.change IS NOT NULL"
_MUTED = "v.outside = 0 AND v.change IS NULL AND v.diff IS NOT NULL"
# A comparison counts only while its version is still the page's: it may have been taken back.
_COMPARED = (
    "SELECT page, pages.version, host, evidence FROM comparisons"
    " JOIN pages ON key = page AND pages.version = comparisons.version"
)

_OF_THIS_RUN = "FROM versions WHERE since_run = ? AND page IN (...)"


class Touched(NamedTuple):
    """A page that a run added, changed or removed, or found different in its noise alone."""

    url: str
    change: str | None
    title: str
    page: int


class VersionRow(NamedTuple):
    id: int
    url: str
    title: str
    content_type: str
    has_html: bool
    diff: bytes | None
    content_hash: int


def change_counts(db: Database) -> dict[int, Counter[Change]]:
    """How many pages each run added, changed and removed.

    Until a run ends, pages whose differences will turn out to be their site's count as changed.
    """
    counts: dict[int, Counter[Change]] = defaultdict(Counter)
    for run, change, pages in db.rows(
        f"SELECT since_run, change, count(*) FROM versions v WHERE {_LISTED} GROUP BY 1, 2"
        f" UNION ALL SELECT until_run, 'removed', count(*) FROM versions v WHERE {_REMOVED}"
        " GROUP BY 1"
    ):
        counts[run][Change(change)] = pages
    return counts


def muted_counts(db: Database) -> Counter[int]:
    """For each run that has ended, how many pages differed and were not listed as changed."""
    sql = f"SELECT since_run, count(*) FROM versions v WHERE {_MUTED} GROUP BY 1"
    return Counter(dict(db.rows(sql)))


def touched_pages(db: Database, run: int, muted: bool) -> list[Touched]:
    """By URL."""
    columns = "SELECT url, {}, title, page FROM versions v"
    rows = db.rows(
        f"{columns.format('change')} WHERE since_run = ? AND {'outside = 0' if muted else _LISTED}"
        f" UNION ALL {columns.format(repr('removed'))} WHERE until_run = ? AND {_REMOVED}",
        *(run, run),
    )
    return sorted(map(Touched._make, rows), key=lambda each: each.url)


def versions_around(db: Database, page: int, run: int) -> list[VersionRow | None]:
    """The version that a run ended, and the one that it began."""
    ends = "until_run", "since_run"
    return [_version(db, f"page = ? AND {end} = ?", page, run) for end in ends]


def differing_version(db: Database, page: int, run: int, digest: int) -> VersionRow | None:
    """The page as it was before this run, unless it had those bytes."""
    stood = "page = ? AND since_run < ? AND coalesce(until_run = ?, TRUE)"
    return _version(db, f"{stood} AND digest <> ?", page, run, run, digest)


def _version(db: Database, condition: str, *parameters: int) -> VersionRow | None:
    row = db.row(
        "SELECT versions.id, url, title, content_type, html IS NOT NULL, diff, gist FROM versions"
        f" JOIN bodies ON bodies.id = body WHERE {condition}",
        *parameters,
    )
    return VersionRow._make(row) if row else None


def has_comparisons(db: Database, run: int) -> bool:
    """Only the latest run can have any, and only until it ends."""
    sql = "SELECT 1 FROM comparisons WHERE ? = (SELECT max(id) FROM runs) LIMIT 1"
    return bool(db.rows(sql, run))


def comparisons(db: Database) -> Iterator[Row]:
    """The page, version, host and comparison of each. The caller may write meanwhile."""
    last = -(2**63)
    while rows := db.rows(f"{_COMPARED} WHERE page > ? ORDER BY page LIMIT 200", last):
        last = rows[-1][0]
        yield from rows


def rechecked_urls(db: Database, run: int) -> Iterator[str]:
    """Those of the known pages that the latest run has checked again."""
    sql = "SELECT url FROM pages JOIN versions ON id = version WHERE checked_run = ?"
    return (url for (url,) in db.stream(sql, run))


def save_verdict(db: Database, page: int, version: int, diff: bytes, is_changed: bool) -> None:
    change = Change.CHANGED.value if is_changed else None
    db.execute("UPDATE versions SET change = ?, diff = ? WHERE id = ?", change, diff, version)
    if is_changed:
        db.execute("UPDATE pages SET changes = changes + 1 WHERE key = ?", page)


def close_comparisons(db: Database, run: int) -> None:
    """A page that is not listed as changed keeps the time at which its content was first seen."""
    db.execute(
        "UPDATE versions SET fetched_at = old.fetched_at FROM versions old"
        " WHERE versions.since_run = ? AND versions.change IS NULL"
        " AND old.page = versions.page AND old.until_run = versions.since_run",
        run,
    )
    db.execute("DELETE FROM comparisons")


def save_site_changes(db: Database, run: int, changes: Iterable[Row]) -> None:
    sql = "INSERT INTO site_changes (run, host, subject, old, new, pages, example)"
    db.execute_many(f"{sql} VALUES (?, ?, ?, ?, ?, ?, ?)", [(run, *each) for each in changes])


def saved_site_changes(db: Database, run: int) -> list[Row]:
    sql = "SELECT host, subject, old, new, pages, example FROM site_changes WHERE run = ?"
    return db.rows(f"{sql} ORDER BY id", run)


def urls_after(db: Database, run: int, pages: Iterable[int]) -> dict[int, str]:
    sql = "SELECT page, url FROM versions WHERE since_run <= ? AND page IN (...) ORDER BY since_run"
    return dict(db.among(sql, pages, run))


def added_among(db: Database, run: int, keys: Iterable[int]) -> set[int]:
    """Those of the pages that were not in the store before this run."""
    sql = f"SELECT page, change {_OF_THIS_RUN}"
    return {page for page, change in db.among(sql, keys, run) if change == Change.ADDED}


def undo(db: Database, run: int, keys: Iterable[int]) -> list[int]:
    """Put pages back as they were before this run. Returns those that had changed."""
    rows = db.among(f"SELECT page, id, body {_OF_THIS_RUN}", keys, run)
    for page, version, body in rows:
        db.execute("DELETE FROM versions WHERE id = ?", version)
        in_use = "SELECT body FROM versions WHERE page = ?"
        db.execute(f"DELETE FROM bodies WHERE id = ? AND id NOT IN ({in_use})", body, page)
        sql = "UPDATE versions SET until_run = NULL WHERE page = ? AND until_run = ? RETURNING id"
        if (earlier := db.value(sql, page, run)) is None:
            db.execute("DELETE FROM pages WHERE key = ?", page)
        else:
            # With the validators of the reply that is taken back, a 304 would confirm it.
            forgotten = "etag = NULL, modified = NULL, checksum = NULL"
            db.execute(f"UPDATE pages SET version = ?, {forgotten} WHERE key = ?", earlier, page)
            take_back(db, run, page)
    return [page for page, _, _ in rows]
