"""A store at a glance."""

from collections import Counter
from dataclasses import dataclass

from sitevec.features.store.changes import change_counts
from sitevec.features.store.database import Database, Lock
from sitevec.features.store.pages import Change, page_count
from sitevec.features.store.runs import Run, RunState, Tally, all_runs, find_run, tallies
from sitevec.features.store.vocabulary import terms_by_group


@dataclass(frozen=True)
class RunStatus:
    run: Run
    state: str  # finished, running, interrupted or closed
    changes: Counter[Change]
    tallies: list[Tally]

    def causes(self, outcome: str) -> dict[str, int]:
        return {tally.cause: tally.urls for tally in self.tallies if tally.outcome == outcome}


@dataclass(frozen=True)
class Status:
    pages: int
    queued: int
    terms: dict[str, int]
    runs: list[RunStatus]


def read_status(db: Database) -> Status:
    with db.reading():
        latest, changes = find_run(db, None), change_counts(db)
        unfinished = "running" if db.is_held(Lock.RUN) else "interrupted"
        runs = [
            RunStatus(
                run,
                unfinished if run.state is RunState.UNFINISHED else run.state.value,
                changes[run.id],
                tallies(db, run.id),
            )
            for run in all_runs(db)
        ]
        queued = db.value("SELECT sum(queued) FROM hosts") if latest.finished_at is None else 0
        return Status(page_count(db), int(queued or 0), terms_by_group(db), runs)
