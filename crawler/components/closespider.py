"""Scrapy's CLOSESPIDER settings, counted in the store so that they hold over all workers."""

import asyncio
import time
from contextlib import suppress

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from sitevec.crawler.download.base import Component
from sitevec.crawler.frontier.cycle import registry
from sitevec.crawler.frontier.leases import store_polled
from sitevec.crawler.frontier.tables import counters
from sitevec.features.base.errors import StoreError

_LIMITS = "pagecount", "pagecount_no_item", "itemcount", "errorcount", "timeout", "timeout_no_item"


class CloseRun(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._limits = {n: self.settings.getfloat(f"CLOSESPIDER_{n.upper()}") for n in _LIMITS}
        if not any(self._limits.values()):
            raise NotConfigured
        self._started = self._item_seen_at = time.monotonic()
        self._items = 0
        self._has_worker = False
        self._closing: asyncio.Task[None] | None = None
        crawler.signals.connect(self._count_response, signals.response_received)
        crawler.signals.connect(self._count_item, signals.item_scraped)
        crawler.signals.connect(self._count_error, signals.spider_error)
        crawler.signals.connect(self._count_error, signals.item_error)
        crawler.signals.connect(self._check, store_polled)

    def _count_response(self) -> None:
        self._count("pagecount", "pagecount_no_item")

    def _count_item(self) -> None:
        self._count("itemcount", reset="pagecount_no_item")

    def _count_error(self) -> None:
        self._count("errorcount")

    def _count(self, *names: str, reset: str = "") -> None:
        # The scheduler is the one to report a store that fails.
        with suppress(StoreError), self.job.db.writing(alone=False):
            counters.reset(self.job.db, reset)
            for name in names:
                counters.increment(self.job.db, name)
        self._check()

    def _check(self) -> None:
        with suppress(StoreError):
            counts, now = counters.read(self.job.db), time.monotonic()
            # The wait for an item begins with the first worker, which may be slow to start.
            if counts["itemcount"] != self._items or not self._has_worker:
                self._items, self._item_seen_at = counts["itemcount"], now
                self._has_worker = self._has_worker or bool(registry.workers(self.job.db))
            times = {"timeout": now - self._started, "timeout_no_item": now - self._item_seen_at}
            for name, value in {**counts, **times}.items():
                if 0 < self._limits[name] <= value and not self._closing:
                    closing = self.crawler.engine.close_spider_async(reason=f"closespider_{name}")
                    self._closing = asyncio.create_task(closing)
