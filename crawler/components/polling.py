"""Polling the store, as both schedulers do; and the scheduler of a coordinator."""

import asyncio
import logging
import time
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from scrapy import Request
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider
from scrapy.signals import spider_idle

from sitevec.crawler.components.feeds import CommittedFeedExporter
from sitevec.crawler.download.base import Component
from sitevec.crawler.frontier import leases
from sitevec.crawler.frontier.cycle.worker import Evicted, Worker
from sitevec.crawler.run.workers import DaskWorkers, LocalWorkers, WorkerConfig, Workers
from sitevec.features.base.errors import SitevecError
from sitevec.features.store.database import StoreUnavailable
from sitevec.features.store.locations import is_postgres

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.2
_MAX_AWAY_SECONDS = 180


class PollingScheduler(Component, BaseScheduler):
    """The engine asks an idle scheduler only every five seconds, so ours keep their own timer."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.worker = Worker(self.job.db, self.job.run, self.job.plan)
        self.feeds = crawler.get_extension(CommittedFeedExporter)
        self.stopping = False
        self.away_since: float | None = None  # when the store stopped answering
        self._loop = asyncio.get_event_loop()
        self._timer: asyncio.TimerHandle | None = None
        self._due = 0.0  # uvloop's timers may not know their own time
        self._closing: asyncio.Task[None] | None = None
        crawler.signals.connect(self.spider_idle, spider_idle)

    def has_pending_requests(self) -> bool:
        return False

    def enqueue_request(self, request: Request) -> bool:
        return False

    def next_request(self) -> Request | None:
        return None

    def spider_idle(self) -> None:
        """Only the store knows when the run is over. The first call starts the timer."""
        self.poll_within(POLL_SECONDS if self._timer else 0)
        raise DontCloseSpider

    def close(self, reason: str) -> None:
        self.stopping = True
        with self.guarded():
            self.flush()
            if self.feeds and self.away_since is None and self.job.error is None:
                self.feeds.write_outbox(is_stopping=True)

    @abstractmethod
    def poll(self) -> None: ...

    @abstractmethod
    def flush(self) -> None:
        """Write what is left, after the last page."""

    @abstractmethod
    def drop_leases(self) -> None:
        """What this process held may now be someone else's."""

    def write_feeds(self) -> None:
        if self.feeds:
            self.feeds.write_outbox()

    def finish_if_done(self) -> bool:
        if not self.worker.is_drained():
            return False
        # A finished run is never resumed, so its last items are written first.
        self.write_feeds()
        if finished := self.worker.finish_if_done():
            self.stop("finished")
        return finished

    def poll_within(self, seconds: float) -> None:
        when = self._loop.time() + seconds
        if self._timer is None or when < self._due:
            if self._timer:
                self._timer.cancel()
            self._timer, self._due = self._loop.call_at(when, self._poll), when

    def _poll(self) -> None:
        self._timer = None
        if self.job.interrupted:
            self.stop("shutdown")
        if self.stopping:
            return
        with self.guarded():
            if self.away_since is not None:
                self.job.db.reconnect()
            self.poll()
            self.away_since = None
            self.crawler.signals.send_catch_log(leases.store_polled)
        self.poll_within(POLL_SECONDS)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Handle the store's errors. Scrapy would log them and crawl on, storing nothing."""
        try:
            yield
        except Evicted:
            logger.warning("This worker was too slow to report, so its leases went to others")
            self.drop_leases()
        except StoreUnavailable as error:
            if self.away_since is None:
                logger.warning("%s; waiting for it", error)
                self.away_since = time.monotonic()
            self.drop_leases()
            if time.monotonic() - self.away_since > _MAX_AWAY_SECONDS:
                self._fail(error)
        except SitevecError as error:
            self._fail(error)
        except Exception as error:
            logger.exception("Unexpected error")
            self._fail(SitevecError(f"the crawl stopped on an unexpected error: {error!r}"))

    def _fail(self, error: SitevecError) -> None:
        self.job.error = self.job.error or error
        self.drop_leases()
        self.stop("failed")

    def stop(self, reason: str) -> None:
        if not self.stopping:
            self.stopping = True
            self.crawler.signals.send_catch_log(leases.downloads_aborted, final=True)
            closing = self.crawler.engine.close_spider_async(reason=reason)
            self._closing = self._loop.create_task(closing)


class CoordinatorScheduler(PollingScheduler):
    """It keeps the run's workers going, and writes their items to the feeds."""

    _workers: Workers | None = None

    def poll(self) -> None:
        if self._workers is None:
            config = WorkerConfig(self.job.location, self.job.worker_settings)
            size, dask = self.job.plan.arguments.workers, self.job.plan.arguments.dask
            self._workers = DaskWorkers(config, size, dask) if dask else LocalWorkers(config, size)
        if self.finish_if_done():
            return
        for pid in self._workers.replace_dead():
            self.worker.evict_dead(pid)
        self.worker.evict_silent()
        self.write_feeds()
        self.poll_within(0.1)

    def drop_leases(self) -> None:
        # A worker that stalls while it writes to SQLite keeps the lock until it dies.
        if self._workers and self.away_since is not None and not is_postgres(self.job.location):
            self._workers.kill_stalled()

    def flush(self) -> None:
        if self._workers:
            self._workers.stop()
        self.write_feeds()
