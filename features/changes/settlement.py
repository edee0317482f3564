"""Beginning and finishing runs. As one ends, the verdicts on its differences become final."""

from sitevec.features.changes.verdicts import Judge
from sitevec.features.store import changes, history
from sitevec.features.store.database import Database
from sitevec.features.store.runs import RunState, end_run, latest_run, new_run
from sitevec.features.store.urls import keep_urls


def begin_run(db: Database, spider: str, identity: int = 0) -> int:
    """Begin a run, closing any that was left unfinished. Needs a write transaction."""
    last = latest_run(db)
    if last and last.state is RunState.UNFINISHED:
        finish_run(db, last.id, RunState.CLOSED)
    if last:
        keep_urls(db, last.id)
    return new_run(db, spider, identity)


def finish_run(db: Database, run: int, state: RunState) -> None:
    """Needs a write transaction."""
    if changes.has_comparisons(db, run):
        judge = Judge(db, run)
        for page, version, diff in judge.verdicts():
            changes.save_verdict(db, page, version, diff.pack(), diff.is_change)
        changes.save_site_changes(db, run, judge.site_changes())
    changes.close_comparisons(db, run)
    history.shrink(db, run)
    end_run(db, run, state)
