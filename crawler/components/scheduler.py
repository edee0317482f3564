"""The scheduler of a process that fetches: leases become Requests, and outcomes are committed."""

import asyncio
import time
from collections import deque
from functools import partial
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler

from sitevec.crawler.components.polling import POLL_SECONDS, PollingScheduler
from sitevec.crawler.download.errors import outcome_of_error
from sitevec.crawler.download.requests import request_for
from sitevec.crawler.frontier import leases
from sitevec.crawler.frontier.cycle.dispatcher import Dispatcher
from sitevec.crawler.frontier.leases import Failed, Lease, Outcome, Skipped
from sitevec.features.base.errors import SitevecError
from sitevec.features.base.urls import absolute
from sitevec.features.store import causes
from sitevec.features.store.causes import Cause
from sitevec.features.store.database import Lock
from sitevec.features.store.runs import RunState, latest_run

_IDLE_SECONDS = 0.05
_OWNER_GRACE_SECONDS = 30
_REWRITTEN = Cause(causes.EXCLUDED.code, "sent out of scope by a middleware")


class FrontierScheduler(PollingScheduler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._dispatcher = Dispatcher(self.job.plan.concurrency, self.job.plan.commits_in_order)
        self._ready: deque[Request] = deque()
        self._templates: dict[str, Request] = {}  # a middleware's requests, until they are leased
        self._seen: set[bytes] = set()
        self._marked: Lease | None = None
        self._start_timer: asyncio.TimerHandle | None = None
        self._joined = False
        self._committed_at = self._owner_checked_at = self._owner_excused_until = 0.0
        crawler.signals.connect(self._extraction_started, leases.extraction_started)
        crawler.signals.connect(self._lease_ended, leases.lease_ended)

    def has_pending_requests(self) -> bool:
        return bool(self._ready)

    def next_request(self) -> Request | None:
        return self._ready.popleft() if self._ready and self._may_fetch else None

    def enqueue_request(self, request: Request) -> bool:
        if lease := request.meta.get("lease"):
            if request.url != lease.url and self._leaves_scope(request, lease):
                self._lease_ended(Skipped(lease, _REWRITTEN, contacted=False))
                return False
            self._ready.append(request)
            return True
        url, scope = absolute(request.url), self.job.plan.scope
        if url is None or not (request.meta.get("allow_offsite") or scope.contains(url)):
            return False
        # A user's middleware made it. Without a callback it is for the spider, and needs a lease.
        if request.callback is None:
            for lease in self._dispatcher.active_leases:
                if lease.url == url:
                    return self.enqueue_request(request_for(lease, self._failed, request))
            with self.guarded():
                if request.method == "GET" and self.worker.add_url(url):
                    self._templates[url] = request
                    return True
        fingerprint = self.crawler.request_fingerprinter.fingerprint(request)
        is_known = fingerprint in self._seen or (request.callback, request.method) == (None, "GET")
        if is_known and not request.dont_filter:
            return False
        self._seen.add(fingerprint)
        self._ready.append(request)
        return True

    def _leaves_scope(self, request: Request, lease: Lease) -> bool:
        """Whether a user's middleware gave a lease's request a URL that the crawl may not fetch."""
        url, plan = absolute(request.url), self.job.plan
        if url == lease.url or not plan.online or request.meta.get("allow_offsite"):
            return False
        if url and (lease.is_seed or lease.is_sitemap):  # These need not match `allow`.
            return not plan.scope.permits_resource(url, lease.url)
        return not (url and plan.scope.contains(url))

    @property
    def _may_fetch(self) -> bool:
        """A worker that has not committed for long may have lost its leases to another."""
        is_fresh = time.monotonic() - self._committed_at < self.job.plan.lease_seconds / 2
        return is_fresh and not self.stopping

    def _start_leases(self) -> None:
        now = time.monotonic()
        while self._may_fetch and (lease := self._dispatcher.start()):
            # A run may be resumed with stricter patterns.
            if lease.depth and not lease.is_sitemap and not self.job.plan.scope.permits(lease.url):
                self._dispatcher.end(Skipped(lease, causes.EXCLUDED, contacted=False))
            elif lease.is_dropped:
                self._dispatcher.end(Skipped(lease, causes.USELESS_PATTERN, contacted=False))
            else:
                template = self._templates.get(lease.url)
                self.crawler.engine.crawl(request_for(lease, self._failed, template))
        if self._dispatcher.is_due:
            self.poll_within(0)
        if self._start_timer:
            self._start_timer.cancel()
        if not self.stopping and (start := self._dispatcher.next_start(now)):
            self._start_timer = self._loop.call_later(start - time.monotonic(), self._start_due)

    def _start_due(self) -> None:
        with self.guarded():
            self._start_leases()

    def _failed(self, failure: Any) -> None:
        with self.guarded():
            if isinstance(failure.value, SitevecError):
                raise failure.value
            self._lease_ended(outcome_of_error(failure.request.meta["lease"], failure.value))

    def _extraction_started(self, lease: Lease) -> None:
        with self.guarded():
            # A run of slow pages must not look like a stalled worker.
            silence = time.monotonic() - self._committed_at
            if self._joined and silence > self.job.plan.lease_seconds / 6:
                self._commit()
            self._mark(lease if lease.suspect and self._dispatcher.holds(lease) else None)

    def _mark(self, lease: Lease | None) -> None:
        """Note in the store which page to blame if the process dies now."""
        previous, self._marked = self._marked, lease
        for each in filter(None, (previous, lease)):
            self.worker.mark_extracting(each, each is lease)

    def _lease_ended(self, outcome: Outcome) -> None:
        with self.guarded():
            if outcome.lease is self._marked:
                self._mark(None)
            self._dispatcher.end(outcome)
            self._start_leases()

    def spider_idle(self) -> None:
        # A user's middleware can swallow a request or an item, and its lease must still end.
        for lease in self._dispatcher.active_leases:
            self._dispatcher.end(Failed(lease, causes.DROPPED.about("middleware")))
        super().spider_idle()

    def poll(self) -> None:
        if not self.job.owns_run and not self._run_goes_on():
            self.stop("finished")
            return
        if not self._joined:
            self.worker.join()
            self._joined = True
        dispatcher = self._dispatcher
        dispatcher.end_late_batches()
        silence = time.monotonic() - self._committed_at
        can_wait = dispatcher.can_wait and silence < min(1, self.job.plan.lease_seconds / 6)
        if not can_wait and (dispatcher.ended or silence >= POLL_SECONDS):
            self._commit()
        if waiting := dispatcher.waiting_hosts:
            for host in self.worker.paused(waiting):
                dispatcher.recall(host)
        if wanted := dispatcher.wanted:
            dispatcher.accept(self.worker.lease(wanted, dispatcher.busy_hosts))
        self._start_leases()
        if dispatcher.is_idle:
            if self.job.owns_run and self.crawler.engine.spider_is_idle():
                self.finish_if_done()
            self.poll_within(_IDLE_SECONDS)

    def _commit(self) -> None:
        outcomes, started = self._dispatcher.take_ended(), time.monotonic()
        add_items = partial(self.feeds.add_pages, outcomes) if self.feeds else None
        self.worker.commit(outcomes, add_items)
        self._committed_at = started
        self.write_feeds()
        if self._dispatcher.ended:
            self._commit()

    def _run_goes_on(self) -> bool:
        now = time.monotonic()
        if self.away_since is not None:
            # The owner lost its lock with its connection, and needs time to take it again.
            self._owner_excused_until = now + _OWNER_GRACE_SECONDS
        if self._joined and not self._dispatcher.is_idle and now - self._owner_checked_at < 1:
            return True
        self._owner_checked_at = now
        run = latest_run(self.job.db)
        if run is None or run.id != self.job.run or run.state is not RunState.UNFINISHED:
            return False
        return self.job.db.is_held(Lock.RUN) or now < self._owner_excused_until

    def drop_leases(self) -> None:
        self._joined, self._marked = False, None
        self._ready.clear()
        self._dispatcher = Dispatcher(self.job.plan.concurrency, self.job.plan.commits_in_order)
        self.crawler.signals.send_catch_log(leases.downloads_aborted, final=False)

    def flush(self) -> None:
        if self._joined:
            self._dispatcher.recall_all()
            if self._dispatcher.ended:
                self._commit()
            self.worker.leave()
