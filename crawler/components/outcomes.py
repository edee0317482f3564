"""Ending a page's lease on Scrapy's signals, whatever the pipelines did with it."""

import asyncio
import logging
import time
from dataclasses import dataclass
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler
from twisted.python.failure import Failure

from sitevec.crawler.download.base import Component
from sitevec.crawler.download.responses import end_lease, lease_of
from sitevec.crawler.frontier.leases import (
    Failed,
    Lease,
    Outcome,
    Skipped,
    Stored,
    extraction_started,
    other_item_scraped,
)
from sitevec.crawler.items import RecordedPage
from sitevec.crawler.output.terminal import printable
from sitevec.crawler.pipelines import page_recorded
from sitevec.crawler.run.watchdog import TimeLimit
from sitevec.crawler.web.errors import FetchError
from sitevec.features.base.errors import LimitError
from sitevec.features.store import causes

logger = logging.getLogger(__name__)


@dataclass
class _Watch:
    """A page that is in the pipelines."""

    limit: TimeLimit  # interrupts a pipeline that computes
    timer: asyncio.TimerHandle  # interrupts one that waits
    outcome: Outcome  # as things stand


class OutcomeReporter(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._watched: dict[Lease, _Watch] = {}
        crawler.signals.connect(self._page_recorded, page_recorded)
        crawler.signals.connect(self._item_scraped, signals.item_scraped)
        crawler.signals.connect(self._item_dropped, signals.item_dropped)
        crawler.signals.connect(self._item_error, signals.item_error)
        crawler.signals.connect(self._spider_error, signals.spider_error)

    def watch(self, lease: Lease) -> None:
        """Called from the task that runs the page's pipelines, before the first."""
        self.crawler.signals.send_catch_log(extraction_started, lease=lease)
        seconds = self.job.extraction.seconds
        timer = asyncio.get_running_loop().call_later(seconds, self._timed_out, lease)
        dropped = Skipped(lease, causes.DROPPED.about("pipeline"))
        self._watched[lease] = _Watch(TimeLimit(seconds, asyncio.current_task()), timer, dropped)

    def expect(self, outcome: Outcome) -> None:
        """End the lease with this when its item leaves the pipelines, unless one of them fails."""
        if watch := self._watched.get(outcome.lease):
            watch.outcome = outcome

    def _page_recorded(self, page: RecordedPage) -> None:
        response = page.response
        assert response.lease is not None
        stored = Stored(response.lease, page.record, page.text, page.links, page.is_shell)
        stored.evidence, stored.is_as_before = page.evidence, response.is_reread
        stored.anchors = page.anchors
        if page.signs:
            stored.signs, stored.reply = page.signs, page.reply
        if response.blocked_hosts:
            stored.remark = causes.SCRIPTS_BLOCKED.about(",".join(sorted(response.blocked_hosts)))
        self.expect(stored)

    def _unwatch(self, lease: Lease | None) -> Outcome | None:
        if lease not in self._watched:
            return None
        watch = self._watched.pop(lease)
        watch.limit.cancel()
        watch.timer.cancel()
        return watch.outcome

    def _item_scraped(self, item: Any, response: Any) -> None:
        if outcome := self._unwatch(lease_of(response)):
            outcome.ended = time.monotonic()
            if isinstance(outcome, Stored) and self.job.plan.has_feeds:
                outcome.item = item
            end_lease(self.crawler, outcome, response)
        elif item is not None:
            self.crawler.signals.send_catch_log(other_item_scraped, item=item)

    def _item_dropped(self, response: Any) -> None:
        self._item_scraped(None, response)

    def _item_error(self, response: Any, failure: Failure) -> None:
        if outcome := self._unwatch(lease_of(response)):
            end_lease(self.crawler, _failed(outcome.lease, failure.value))

    def _spider_error(self, response: Any, failure: Failure) -> None:
        if lease := lease_of(response):
            end_lease(self.crawler, _failed(lease, failure.value))

    def _timed_out(self, lease: Lease) -> None:
        limit = self._watched[lease].limit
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
