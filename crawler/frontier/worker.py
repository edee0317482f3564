"""One worker's dealings with the shared frontier: commit what it fetched, and lease more."""

from collections.abc import Collection, Sequence
from typing import Any

from sitevec.crawler.frontier import lifecycle, registry
from sitevec.crawler.frontier.backoff import pace_hosts
from sitevec.crawler.frontier.batch import FrontierBatch
from sitevec.crawler.frontier.committer import Committer
from sitevec.crawler.frontier.leaser import Grant, Leaser
from sitevec.crawler.frontier.outcomes import Lease, Outcome
from sitevec.crawler.frontier.plan import Plan
from sitevec.features.store.database import Database


class Dismissed(Exception):
    """The worker was taken for dead, and its leases now belong to others."""


class Worker:
    def __init__(self, db: Database, run: int, plan: Plan) -> None:
        self._db = db
        self._run = run
        self._plan = plan
        self._ledger = Committer(db, run, plan)
        self._lessor = Leaser(db, run, plan)
        self._id: int | None = None

    def join(self) -> None:
        """Start afresh under a new id, giving back all that the old one held."""
        self._ledger.clear_cache()
        with self._db.writing():
            self.leave()
            worker = registry.enlist(self._db)
        self._id = worker

    def leave(self) -> None:
        if self._id is not None:
            self._dismiss("id = ?", self._id)

    def bury(self, pid: int) -> None:
        """Return the leases of a local process that is known to be dead."""
        self._dismiss("name = ?", registry.worker_name(pid))

    def dismiss_silent(self) -> None:
        deadline = self._db.now() - self._plan.lease_seconds
        if self._db.rows("SELECT 1 FROM workers WHERE seen_at < ?", deadline):
            self._dismiss("seen_at < ?", deadline)

    def commit(self, outcomes: Sequence[Outcome]) -> float | None:
        """Returns the seconds until a host that these outcomes made wait is ready again."""
        db, plan = self._db, self._plan
        with db.writing():
            books = FrontierBatch(db, self._run, plan)
            self._check_in(books.now)
            wait = None
            if outcomes:
                self._ledger.record(books, outcomes)
                wait = pace_hosts(db, books, plan.politeness, outcomes)
            retries = "UPDATE frontier SET state = 0 WHERE state = 2 AND due_at <= ? RETURNING host"
            books.queued.update(host for (host,) in db.rows(retries, books.now))
            books.close()
            self.dismiss_silent()
        return wait

    def lease(self, wanted: int, busy: Collection[str]) -> list[Grant]:
        # Only a limit on all pages needs workers to lease one after another.
        with self._db.writing(alone=self._plan.arguments.max_pages is not None):
            now = self._db.now()
            return self._lessor.lease(self._check_in(now), wanted, busy, now)

    def paused(self, hosts: Collection[str]) -> list[str]:
        """Those of the hosts that have asked some worker to wait."""
        sql = "SELECT name FROM hosts WHERE ready_at > ? AND name IN (...)"
        return [host for (host,) in self._db.among(sql, hosts, self._db.now())]

    def mark_extracting(self, lease: Lease, extracting: bool) -> None:
        """A mark that stays counts as a crash on that page. Getting through it clears them all."""
        crashes = "crashes + 1" if extracting else "0"
        with self._db.writing():
            self._check_in(self._db.now())
            self._db.execute(f"UPDATE frontier SET crashes = {crashes} WHERE id = ?", lease.id)

    def is_drained(self) -> bool:
        return lifecycle.is_drained(self._db, self._plan, self._run)

    def finish_if_done(self) -> bool:
        with self._db.writing():
            return lifecycle.finish_if_done(self._db, self._plan, self._run)

    def _check_in(self, now: float) -> int:
        if self._id is None or not registry.check_in(self._db, self._id, now):
            raise Dismissed
        return self._id

    def _dismiss(self, condition: str, value: Any) -> None:
        with self._db.writing():
            for (worker,) in self._db.rows(f"SELECT id FROM workers WHERE {condition}", value):
                books = FrontierBatch(self._db, self._run, self._plan)
                registry.dismiss(self._db, books, self._plan, worker)
                books.close()
