"""Why a run removed pages, and which pages an archive no longer has.

That an archive lacks a page does not prove that its site does, so such a page keeps its row.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sitevec.features.base.urls import url_key
from sitevec.features.store.database import Database
from sitevec.features.store.runs import Run, RunState, all_runs, find_run
from sitevec.features.store.urls import MetURL, Result, has_urls, met_urls

# Readings that differ in these arguments would differ in their pages even for one archive.
_CHOICES = ("base", "allow", "deny", "pdf")


def removal_reasons(db: Database, run_id: int, urls: Iterable[str]) -> dict[str, str]:
    """A sentence for each of the pages that the run removed."""
    run, keys = find_run(db, run_id), {url_key(url): url for url in urls}
    ends = {met.key: met for met in met_urls(db, run) if met.key in keys}
    return {url: _reason(ends.get(key)) for key, url in keys.items()}


def _reason(met: MetURL | None) -> str:
    if met and met.redirects_to:
        return f"Removed: it redirects to {met.redirects_to}"
    if met and met.cause:
        return f"Removed: {met.cause}"
    return "Removed, for a reason that the store did not keep"


class MissingPages(NamedTuple):
    since: int  # the run that last read them
    urls: list[str]


class ArchiveReadings:
    """The finished runs of `crawl archive`."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._runs = {
            run.id: run
            for run in all_runs(db)
            if run.spider == "archive" and run.state is RunState.FINISHED and has_urls(db, run)
        }
        self._keys: dict[int, NDArray[np.int64]] = {}

    def missing_in(self, run_id: int) -> MissingPages | None:
        """The pages of the reading before, of which this one has no record at all."""
        run = self._runs.get(run_id)
        if not run or not (before := next(self._earlier(run), None)):
            return None
        gone = set(np.setdiff1d(self._keys_of(before), self._keys_of(run)).tolist())
        met = met_urls(self._db, before) if gone else ()
        urls = sorted(each.url for each in met if each.key in gone and each.outcome == Result.PAGE)
        return MissingPages(before.id, urls) if urls else None

    def _earlier(self, run: Run) -> Iterator[Run]:
        """Readings of the same archive, the latest first: by its path, or by a page in common."""
        for other in reversed(self._runs.values()):
            is_alike = all(
                other.arguments.get(name) == run.arguments.get(name) for name in _CHOICES
            )
            if other.id < run.id and is_alike and self._is_same_archive(run, other):
                yield other

    def _is_same_archive(self, run: Run, other: Run) -> bool:
        return run.identity == other.identity or bool(
            np.isin(self._keys_of(run), self._keys_of(other)).any()
        )

    def _keys_of(self, run: Run) -> NDArray[np.int64]:
        if run.id not in self._keys:
            self._keys[run.id] = np.fromiter((m.key for m in met_urls(self._db, run)), np.int64)
        return self._keys[run.id]
