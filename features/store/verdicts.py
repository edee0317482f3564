"""Judging the current run's comparisons by what each host's pages have in common."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import groupby, islice
from operator import itemgetter

from sitevec.features.base.urls import host_of
from sitevec.features.changes.evidence import (
    MIN_PAGES,
    Difference,
    Evidence,
    Note,
    Site,
    Streaks,
    Subject,
    extend_streaks,
    own_differences,
)
from sitevec.features.changes.excerpts import excerpts
from sitevec.features.store.compression import compress, decompress
from sitevec.features.store.database import Database, Row
from sitevec.features.store.site_changes import SiteChange

_CONTEXT = 300  # characters of a passage that are kept on each side of what changed
_MOST_SITE_CHANGES = 5  # of each subject, for one host and run
_MOST_SCRIPT_HOSTS = 50
# A comparison counts only while its version is still the page's: it may have been taken back.
_COMPARED = (
    "SELECT page, pages.version, host, evidence, checks, streaks FROM comparisons"
    " JOIN pages ON key = page AND pages.version = comparisons.version"
)


@dataclass(frozen=True)
class Verdict:
    page: int
    version: int
    differences: list[Difference]  # the page's own
    groups: list[str]
    streaks: Streaks

    @property
    def diff(self) -> bytes | None:
        return packed_diff(self.differences, self.groups)


def packed_diff(differences: list[Difference], groups: list[str]) -> bytes | None:
    """For `versions.diff`; None if nothing changed."""
    if not (differences or groups):
        return None
    passages = [excerpts(each.before, each.after, _CONTEXT) for each in differences]
    return compress(json.dumps({"passages": passages, "groups": groups}).encode())


@contextmanager
def judging(db: Database, run: int) -> Iterator["Judge"]:
    # The counts go to a temporary file, so that memory does not grow with the site.
    with closing(sqlite3.connect("")) as spool:
        yield Judge(db, run, spool)


class Judge:
    """It only reads the store, and counts first, so the order of the pages does not matter."""

    def __init__(self, db: Database, run: int, spool: sqlite3.Connection) -> None:
        self._db = db
        self._spool = spool
        spool.executescript(
            "CREATE TABLE shared (host, key, pages, PRIMARY KEY (host, key)) WITHOUT ROWID;"
            "CREATE TABLE told (host, subject, old, new, pages, example,"
            " PRIMARY KEY (host, subject, old, new)) WITHOUT ROWID"
        )
        count = "INSERT INTO shared VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET pages = pages + 1"
        for _, _, host, evidence, _, _ in self._compared():
            spool.executemany(count, ((host, key) for key in evidence.counted))
        # The key 0 stands for having been checked.
        sql = "SELECT url FROM pages JOIN versions ON id = version WHERE checked_run = ?"
        spool.executemany(count, ((host_of(url), 0) for (url,) in db.stream(sql, run)))

    def _compared(self) -> Iterator[Row]:
        last = -(2**63)
        while rows := self._db.rows(f"{_COMPARED} WHERE page > ? ORDER BY page LIMIT 200", last):
            last = rows[-1][0]
            for page, version, host, blob, *history in rows:
                yield page, version, host, Evidence.from_json(decompress(blob)), *history

    def verdicts(self) -> Iterator[Verdict]:
        sql = "SELECT key, pages FROM shared WHERE host = ? AND key IN"
        sql += " (SELECT value FROM json_each(?))"
        for page, version, host, evidence, visit, history in self._compared():
            sharing = dict(self._spool.execute(sql, (host, json.dumps([0, *evidence.counted]))))
            site = Site(sharing.pop(0, 0), sharing)
            streaks = extend_streaks(json.loads(history or "{}"), evidence, visit)
            own = own_differences(evidence, site, streaks)
            self._spool.executemany(
                "INSERT INTO told VALUES (?, ?, ?, ?, 1, ?)"
                " ON CONFLICT DO UPDATE SET pages = pages + 1",
                (
                    (host, subject.value, before or "", after or "", page)
                    for subject, before, after in site.notes(evidence, own)
                ),
            )
            yield Verdict(page, version, own, evidence.groups, streaks)

    def site_changes(self) -> Iterator[SiteChange]:
        """The commonest of each host and subject. Call it after `verdicts`."""
        sql = "SELECT * FROM told ORDER BY host, subject, pages DESC, old, new"
        for (host, subject), rows in groupby(self._spool.execute(sql), itemgetter(0, 1)):
            is_script_host = subject == Subject.SCRIPT_HOST
            most = _MOST_SCRIPT_HOSTS if is_script_host else _MOST_SITE_CHANGES
            for _, _, before, after, pages, example in islice(rows, most):
                if is_script_host or pages >= MIN_PAGES:
                    note = Note(Subject(subject), before or None, after or None)
                    yield SiteChange(host, note, pages, example)
