"""Ending a page's lease on Scrapy's signals, whatever the pipelines did with it."""

import asyncio
import logging
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler
from twisted.python.failure import Failure

from sitevec.crawler.download.base import Component
from sitevec.crawler.download.responses import end_lease, lease_of
from sitevec.crawler.frontier.leases import Lease
from sitevec.crawler.frontier.outcomes import Failed, extraction_started, other_item_scraped
from sitevec.crawler.output.terminal import printable
from sitevec.crawler.run.visit import Visit
from sitevec.crawler.run.watchdog import TimeLimit
from sitevec.crawler.web.errors import FetchError
from sitevec.features.base.errors import LimitError
from sitevec.features.store import causes

logger = logging.getLogger(__name__)


class OutcomeReporter(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._watched: dict[Lease, tuple[Visit, TimeLimit, asyncio.TimerHandle]] = {}
        crawler.signals.connect(self._item_scraped, signals.item_scraped)
        crawler.signals.connect(self._item_dropped, signals.item_dropped)
        crawler.signals.connect(self._item_error, signals.item_error)
        crawler.signals.connect(self._spider_error, signals.spider_error)

    def watch(self, visit: Visit) -> None:
        """Called from the task that runs the page's pipelines, before the first."""
        self.crawler.signals.send_catch_log(extraction_started, lease=visit.lease)
        seconds = self.job.extraction.seconds
        # The limit interrupts a pipeline that computes, and the timer one that waits.
        timer = asyncio.get_running_loop().call_later(seconds, self._timed_out, visit.lease)
        self._watched[visit.lease] = visit, TimeLimit(seconds, asyncio.current_task()), timer

    def _unwatch(self, lease: Lease | None) -> Visit | None:
        if lease not in self._watched:
            return None
        visit, limit, timer = self._watched.pop(lease)
        limit.cancel()
        timer.cancel()
        return visit

    def _item_scraped(self, item: Any, response: Any) -> None:
        if visit := self._unwatch(lease_of(response)):
            end_lease(self.crawler, visit.outcome(item), response)
        elif item is not None:
            self.crawler.signals.send_catch_log(other_item_scraped, item=item)

    def _item_dropped(self, response: Any) -> None:
        self._item_scraped(None, response)

    def _item_error(self, response: Any, failure: Failure) -> None:
        if visit := self._unwatch(lease_of(response)):
            end_lease(self.crawler, _failed(visit.lease, failure.value))

    def _spider_error(self, response: Any, failure: Failure) -> None:
        if lease := lease_of(response):
            end_lease(self.crawler, _failed(lease, failure.value))

    def _timed_out(self, lease: Lease) -> None:
        limit = self._watched[lease][1]
        self._unwatch(lease)
        if limit.task:
            limit.task.cancel()
        end_lease(self.crawler, _failed(lease, limit.error))


def _failed(lease: Lease, error: BaseException | None) -> Failed:
    if isinstance(error, LimitError):
        return Failed(lease, causes.EXTRACTION.about(error))
    if isinstance(error, FetchError):
        return Failed(lease, error.cause, error.transient)
    logger.warning("Extraction failed on %s: %s", lease.url, printable(repr(error)))
    return Failed(lease, causes.EXTRACTION.about(f"extraction failed ({type(error).__name__})"))
