"""Deciding, as a run ends, which of the pages that differed have changed."""

import json

from sitevec.features.store.database import Database
from sitevec.features.store.patches import fold
from sitevec.features.store.runs import RunState, end_run, latest_run, new_run
from sitevec.features.store.site_changes import save_site_changes
from sitevec.features.store.verdicts import Verdict, judging


def begin_run(db: Database, spider: str, identity: int = 0) -> int:
    """Begin a run, closing any that was left unfinished. Needs a write transaction."""
    last = latest_run(db)
    if last and last.state is RunState.UNFINISHED:
        finish_run(db, last.id, RunState.CLOSED)
    return new_run(db, spider, identity)


def finish_run(db: Database, run: int, state: RunState) -> None:
    """Needs a write transaction."""
    _settle(db, run)
    end_run(db, run, state)


def _settle(db: Database, run: int) -> None:
    if not db.rows("SELECT 1 FROM comparisons LIMIT 1"):
        return
    with judging(db, run) as judge:
        for verdict in judge.verdicts():
            _apply(db, run, verdict)
        save_site_changes(db, run, judge.site_changes())
    db.execute("DELETE FROM comparisons")


def _apply(db: Database, run: int, verdict: Verdict) -> None:
    diff, version = verdict.diff, verdict.version
    if diff:
        db.execute("UPDATE versions SET diff = ? WHERE id = ?", diff, version)
    else:
        version = _as_noise(db, run, verdict.page, version)
    streaks = json.dumps(verdict.streaks) if verdict.streaks else None
    sql = "UPDATE pages SET version = ?, changes = changes + ?, streaks = ? WHERE key = ?"
    db.execute(sql, version, int(bool(diff)), streaks, verdict.page)


def _as_noise(db: Database, run: int, page: int, version: int) -> int:
    """Keep only the latest body, and if possible one version. Returns the page's version."""
    sql = "SELECT id, body FROM versions WHERE page = ? AND until_run = ?"
    if (row := db.row(sql, page, run)) is None:
        return version
    earlier, old_body = row
    body = db.value("UPDATE versions SET change = NULL WHERE id = ? RETURNING body", version)
    if body != old_body:
        db.execute("UPDATE versions SET body = ? WHERE page = ? AND body = ?", body, page, old_body)
        db.execute("DELETE FROM bodies WHERE id = ?", old_body)
    return earlier if fold(db, run, earlier, version) else version
