"""What both schedulers share: a timer, riding out a store that is away, and ending the crawl."""

import asyncio
import logging
import time
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self, cast

from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler

from sitevec.crawler.components import outbox
from sitevec.crawler.components.feeds import CommittedFeeds
from sitevec.crawler.components.progress import Progress
from sitevec.crawler.frontier.worker import Dismissed, Worker
from sitevec.crawler.run.start import Job
from sitevec.features.base.errors import SitevecError
from sitevec.features.store.database import StoreUnavailable

logger = logging.getLogger(__name__)

TICK = 0.2
_MAX_AWAY_SECONDS = 180


class PollingScheduler(BaseScheduler):
    """The engine polls an idle scheduler only every five seconds, so ours keep their own time."""

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.job: Job = cast(Any, crawler.spider).job
        self.worker = Worker(self.job.db, self.job.run, self.job.plan)
        self._feeds = crawler.get_extension(CommittedFeeds) if self.job.owns_run else None
        self.stopping = False
        self.away_since: float | None = None
        self._loop = asyncio.get_event_loop()
        self._timer: asyncio.TimerHandle | None = None
        self._closing: asyncio.Task[None] | None = None
        self._progress = Progress(self.job, crawler.settings) if self.job.owns_run else None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open(self, spider: Spider) -> None:
        self.tick_within(0)

    def close(self, reason: str) -> None:
        self.stopping = True
        if self._timer:
            self._timer.cancel()
        with self.guarded():
            self.wind_up()
        if self._progress:
            self._progress.close()

    def has_pending_requests(self) -> bool:
        # The store, not the engine, knows when the run is over.
        return True

    def enqueue_request(self, request: Request) -> bool:
        return False

    def next_request(self) -> Request | None:
        return None

    @abstractmethod
    def tick(self) -> None: ...

    @abstractmethod
    def wind_up(self) -> None:
        """The last dealings with the store, after the last page."""

    def lose_place(self) -> None:
        """What this process held may now be someone else's."""

    def write_feeds(self) -> None:
        if self._feeds:
            for items in outbox.batches(self.job.db):
                self._feeds.write(items)

    def finish_if_done(self) -> bool:
        if not self.worker.is_drained():
            return False
        # A finished run is never resumed, so its last items are written first.
        self.write_feeds()
        if finished := self.worker.finish_if_done():
            self.stop("finished")
        return finished

    def tick_within(self, seconds: float) -> None:
        when = self._loop.time() + seconds
        if self.stopping or (self._timer and self._timer.when() <= when):
            return
        if self._timer:
            self._timer.cancel()
        self._timer = self._loop.call_at(when, self._tick)

    def _tick(self) -> None:
        self._timer = None
        if self.stopping or not self.crawler.engine.running:
            self.tick_within(0.01)
            return
        if self.job.interrupted:
            self.stop("shutdown")
            return
        with self.guarded():
            if self.away_since is not None:
                self.job.db.reconnect()
            self.tick()
            self.away_since = None
            if self._progress:
                self._progress.update()
        self.tick_within(TICK)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Scrapy would log an error here and crawl on, storing nothing."""
        try:
            yield
        except Dismissed:
            logger.warning("This worker was too slow to report, so its leases went to others")
            self.lose_place()
        except StoreUnavailable as error:
            if self.away_since is None:
                logger.warning("%s; waiting for it", error)
                self.away_since = time.monotonic()
            self.lose_place()
            if time.monotonic() - self.away_since > _MAX_AWAY_SECONDS:
                self.fail(error)
        except SitevecError as error:
            self.fail(error)
        except Exception as error:
            logger.exception("Unexpected error")
            self.fail(SitevecError(f"the crawl stopped on an unexpected error: {error!r}"))

    def fail(self, error: SitevecError) -> None:
        self.job.error = self.job.error or error
        self.lose_place()
        self.stop("failed")

    def stop(self, reason: str) -> None:
        if not self.stopping:
            self.stopping = True
            self._closing = self._loop.create_task(
                self.crawler.engine.close_spider_async(reason=reason)
            )
