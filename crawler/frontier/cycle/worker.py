"""One worker's use of the shared frontier: commit what it fetched, and lease more."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager

from sitevec.crawler.frontier.batch import FrontierBatch
from sitevec.crawler.frontier.cycle import lifecycle, registry
from sitevec.crawler.frontier.cycle.committer import Committer
from sitevec.crawler.frontier.cycle.leaser import AHEAD_SECONDS, Grant, Leaser
from sitevec.crawler.frontier.leases import Lease, Outcome, Redirected, Returned, RobotsRead
from sitevec.crawler.frontier.plan import Plan
from sitevec.crawler.frontier.policies import patterns, profiles
from sitevec.crawler.frontier.policies.backoff import pace_hosts
from sitevec.crawler.frontier.tables import host_table, url_table
from sitevec.features.base.urls import host_of
from sitevec.features.store.database import Database
from sitevec.features.store.postings import update_index
from sitevec.features.store.runs import process_name


class Evicted(Exception):
    """The worker was taken for dead, and its leases now belong to others."""


class Worker:
    def __init__(self, db: Database, run: int, plan: Plan) -> None:
        self._db = db
        self._run = run
        self._plan = plan
        self._committer = Committer(db, run, plan)
        self._leaser = Leaser(db, run, plan)
        self._id: int | None = None
        self._closed: list[str] = []  # hosts that had URLs queued when they were last closed

    def join(self) -> None:
        """Start afresh under a new id, giving back all that the old one held."""
        self._committer.clear_cache()
        self.leave()
        with self._db.writing(alone=False):
            worker = registry.register(self._db)
        self._id = worker

    def leave(self) -> None:
        if self._id is not None:
            with self._batch() as batch:
                registry.evict(batch, self._id)

    def evict_dead(self, pid: int) -> None:
        """Return the leases of a process on this machine that is known to be dead."""
        with self._batch() as batch:
            for worker in registry.workers(self._db, name=process_name(pid)):
                registry.evict(batch, worker)

    def evict_silent(self) -> None:
        deadline = self._db.now() - self._plan.lease_seconds
        if registry.workers(self._db, silent_since=deadline):
            with self._batch() as batch:
                # Read again under the lock, since one may just have reported.
                for worker in registry.workers(self._db, silent_since=deadline):
                    registry.evict(batch, worker)

    def commit(
        self, outcomes: Sequence[Outcome], add_items: Callable[[], None] | None = None
    ) -> None:
        """`add_items` runs in the same transaction, once the pages are stored."""
        alone = self._committer.must_be_alone(outcomes)
        with self._db.writing(alone=alone):
            with self._batch(alone) as batch:
                self._heartbeat(batch.now)
                if outcomes:
                    self._committer.record(batch, outcomes)
                    pace_hosts(batch, outcomes)
                    if add_items:
                        add_items()
                batch.queued.update(url_table.requeue_retries(self._db, batch.now))
            self._keep_turns(outcomes)
        self._follow_up(batch, {outcome.lease.host for outcome in outcomes})
        self.evict_silent()

    def _follow_up(self, committed: FrontierBatch, fetched: set[str]) -> None:
        """Fill idle seeds, close the hosts at a limit, and judge the suspects of finished ones.

        Two commits that run side by side do not see each other, so neither may notice that a host
        has come so far. Checked after the commit, the one that ends later does.
        """
        hosts = {*committed.hosts, *self._closed}  # URLs that another had locked stayed queued.
        if committed.unfilled:
            with self._batch(alone=False) as batch:
                self._heartbeat(batch.now)
                profiles.fill(batch, committed.unfilled)
            hosts.update(batch.hosts)
        self._closed = [host.name for host in committed.closed_hosts(hosts)]
        if self._closed:
            with self._batch(alone=False) as batch:
                self._heartbeat(batch.now)
                batch.recheck(self._closed)
        if (screen := self._plan.screen) and (idle := screen.idle_hosts(self._db, fetched)):
            with self._batch() as batch:
                self._heartbeat(batch.now)
                screen.judge_idle(batch, idle)

    def _keep_turns(self, outcomes: Sequence[Outcome]) -> None:
        """Put a host first again if its turn went on robots.txt or on a seed's redirect.

        Otherwise a long list of seeds would give no page until every robots.txt had been read.
        """
        if self._plan.concurrency == 1 and self._plan.arguments.max_pages is None:
            return  # With one request at a time, we would sit idle through that host's delay.
        hosts = {each.lease.host for each in outcomes if isinstance(each, RobotsRead)}
        moved = (each for each in outcomes if isinstance(each, Redirected) and each.lease.is_seed)
        host_table.put_first(self._db, hosts | {host_of(each.target) for each in moved})

    def lease(self, wanted: int, busy: Collection[str]) -> list[Grant]:
        db, plan, cap = self._db, self._plan, self._plan.arguments.max_pages
        with db.writing(alone=False):
            now = db.now()
            grants = self._leaser.lease(self._heartbeat(now), wanted, busy, now)
            # A pattern's URLs may all come back at once, which a seed's cap would not allow.
            if grants and plan.avoids_traps and not plan.max_pages_per_seed:
                patterns.mark_dropped(db, [at for grant in grants for at in grant.leases])
        # Two workers may each have leased the last pages that `max_pages` allows. The one that
        # commits later sees both sets of leases here, and gives its own back.
        if grants and cap and url_table.pages_and_leases(db, self._run) > cap:
            self.commit([Returned(at, contacted=False) for grant in grants for at in grant.leases])
            return []
        return grants

    def add_url(self, url: str) -> bool:
        """Queue a URL as if a seed linked to it. False if the run has met it already."""
        with self._batch() as batch:
            return self._committer.links.add_url(batch, url)

    def paused(self, hosts: Collection[str]) -> list[str]:
        """Those of the hosts that have asked some worker to wait for longer than usual."""
        now, pace = self._db.now(), self._plan.politeness.pace
        return [
            host.name
            for host in host_table.named(self._db, hosts)
            if host.ready_at > now + AHEAD_SECONDS
            if host.ready_at > now + pace(host.name, host.delay).delay
        ]

    def mark_extracting(self, lease: Lease, extracting: bool) -> None:
        """If the process dies before the mark is taken away, that counts as a crash on the page."""
        with self._db.writing(alone=False):
            self._heartbeat(self._db.now())
            url_table.count_crash(self._db, lease.id, extracting)

    def is_drained(self) -> bool:
        return lifecycle.is_drained(self._db, self._plan, self._run)

    def finish_if_done(self) -> bool:
        with self._db.writing():
            is_finished = lifecycle.finish_if_done(self._db, self._plan, self._run)
        if is_finished:
            update_index(self._db)
        return is_finished

    def _heartbeat(self, now: float) -> int:
        if self._id is None or not registry.heartbeat(self._db, self._id, now):
            raise Evicted
        return self._id

    @contextmanager
    def _batch(self, alone: bool = True) -> Iterator[FrontierBatch]:
        with self._db.writing(alone=alone), FrontierBatch(self._db, self._run, self._plan) as batch:
            yield batch
