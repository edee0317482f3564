"""The scheduler of a process that fetches: leases become Requests, and outcomes are committed."""

import time
from collections import deque
from typing import Any, cast

from scrapy import Request
from scrapy.crawler import Crawler

from sitevec.crawler.components import outbox
from sitevec.crawler.components.polling import TICK, PollingScheduler
from sitevec.crawler.download.downloader import FrontierDownloader
from sitevec.crawler.frontier.dispatcher import Dispatcher
from sitevec.crawler.frontier.outcomes import Failed, Lease, Outcome
from sitevec.features.store.database import Lock
from sitevec.features.store.runs import RunState, latest_run

# A crash costs the refetching of at most this many pages, besides those in flight.
_GROUP_COMMIT = 48
_IDLE_TICK = 0.05
_OWNER_GRACE = 30


class FrontierScheduler(PollingScheduler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.dispatcher = self._new_dispatcher()
        self._ready: deque[Request] = deque()
        self._joined = False
        self._committed_at = 0.0
        self._owner_checked_at = 0.0
        self._owner_excused_until = 0.0

    def _new_dispatcher(self) -> Dispatcher:
        return Dispatcher(self.job.plan.concurrency, self.job.plan.in_waves)

    def enqueue_request(self, request: Request) -> bool:
        if "lease" not in request.meta:
            return False
        self._ready.append(request)
        return True

    def next_request(self) -> Request | None:
        return self._ready.popleft() if self._ready else self._start_lease()

    def _start_lease(self) -> Request | None:
        # After a stall, what this worker holds may have gone to another.
        if self.stopping or time.monotonic() - self._committed_at > self.job.plan.lease_seconds / 2:
            return None
        with self.guarded():
            while lease := self.dispatcher.start():
                started: Request | Outcome = cast(Any, self.crawler.spider).request_for(lease)
                if isinstance(started, Request):
                    return started
                self.end(started)
        return None

    def end(self, outcome: Outcome) -> None:
        self.dispatcher.end(outcome)
        if self.dispatcher.ended >= _GROUP_COMMIT or self.dispatcher.is_starved:
            self.tick_within(0)

    def mark_extracting(self, lease: Lease, extracting: bool) -> None:
        with self.guarded():
            # A run of slow pages must not look like a stalled worker.
            if (
                time.monotonic() - self._committed_at > self.job.plan.lease_seconds / 6
                and self._joined
            ):
                self._commit()
            if lease.suspect and self.dispatcher.holds(lease):
                self.worker.mark_extracting(lease, extracting)

    def tick(self) -> None:
        if not self.job.owns_run and not self._run_goes_on():
            self.stop("finished")
            return
        if not self._joined:
            self.worker.join()
            self._joined = True
        self._end_strays()
        if self.dispatcher.ended or time.monotonic() - self._committed_at >= TICK:
            self._commit()
        dispatcher = self.dispatcher
        if stocked := dispatcher.stocked_hosts:
            for host in self.worker.paused(stocked):
                dispatcher.recall(host)
        if wanted := dispatcher.wanted:
            dispatcher.accept(self.worker.lease(wanted, dispatcher.busy_hosts))
        if request := self._start_lease():
            # This wakes the engine, which then asks for the rest.
            self.crawler.engine.crawl(request)
        elif self.dispatcher.is_idle:
            if self.job.owns_run:
                self.finish_if_done()
            self.tick_within(_IDLE_TICK)

    def _commit(self) -> None:
        outcomes, db, started = self.dispatcher.take_ended(), self.job.db, time.monotonic()
        with db.writing():
            wait = self.worker.commit(outcomes)
            outbox.post(db, outcomes)
        self._committed_at = started
        self.write_feeds()
        if wait is not None:
            self.tick_within(wait + 0.001)

    def _end_strays(self) -> None:
        """A user's middleware can swallow a request or an item, and its lease must still end."""
        engine = self.crawler.engine
        assert engine.scraper.slot is not None
        if not (self._ready or engine.downloader.active) and engine.scraper.slot.is_idle():
            for lease in self.dispatcher.active_leases:
                self.dispatcher.end(Failed(lease, "dropped by a middleware"))

    def _run_goes_on(self) -> bool:
        now = time.monotonic()
        if self.away_since is not None:
            # The owner lost its lock with its connection, and needs time to take it again.
            self._owner_excused_until = now + _OWNER_GRACE
        if self._joined and not self.dispatcher.is_idle and now - self._owner_checked_at < 1:
            return True
        self._owner_checked_at = now
        run = latest_run(self.job.db)
        if run is None or run.id != self.job.run or run.state is not RunState.UNFINISHED:
            return False
        return self.job.db.is_held(Lock.RUN) or now < self._owner_excused_until

    def lose_place(self) -> None:
        self._joined = False
        self._ready.clear()
        self.dispatcher = self._new_dispatcher()
        self._abort_downloads()

    def stop(self, reason: str) -> None:
        self._abort_downloads()
        super().stop(reason)

    def _abort_downloads(self) -> None:
        cast(FrontierDownloader, self.crawler.engine.downloader).abort()

    def wind_up(self) -> None:
        if self._joined:
            self.dispatcher.recall_all()
            if self.dispatcher.ended:
                self._commit()
            self.worker.leave()
