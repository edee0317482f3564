"""A store's runs, and how each went."""

from collections import Counter
from dataclasses import dataclass

from sitevec.features.store.changes import change_counts, muted_counts
from sitevec.features.store.database import Database, Lock
from sitevec.features.store.pages import Change
from sitevec.features.store.runs import Run, RunState, all_runs
from sitevec.features.store.set_aside import count_set_aside
from sitevec.features.store.urls import Result, Tally, read_tallies


@dataclass(frozen=True)
class RunStatus:
    run: Run
    state: str  # finished, running, interrupted or closed
    changes: Counter[Change]
    muted: int  # pages that differed and were not listed
    set_aside: int  # replies that were taken for stand-ins
    failed: list[Tally]
    skipped: list[Tally]

    @property
    def failures(self) -> int:
        return sum(tally.urls for tally in self.failed)


def run_statuses(db: Database) -> list[RunStatus]:
    """The oldest comes first. Needs a read transaction."""
    changes, muted = change_counts(db), muted_counts(db)
    unfinished = "running" if db.is_held(Lock.RUN) else "interrupted"
    return [
        RunStatus(
            run,
            unfinished if run.state is RunState.UNFINISHED else run.state.value,
            changes[run.id],
            muted[run.id],
            count_set_aside(db, run.id),
            read_tallies(db, run.id, Result.FAILED),
            read_tallies(db, run.id, Result.SKIPPED),
        )
        for run in all_runs(db)
    ]
