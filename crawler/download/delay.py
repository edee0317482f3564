"""Keeping a host's delay for requests that the frontier does not time.

These are the redirects of robots.txt, a rendered page's scripts, and a middleware's own requests.
"""

import asyncio
import time

from scrapy import Request, signals
from scrapy.crawler import Crawler

from sitevec.crawler.config.politeness import MAX_WAIT, Pace
from sitevec.crawler.download.base import AbortableComponent
from sitevec.features.base.urls import host_of, without_port


class HostDelayMiddleware(AbortableComponent):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._last_request: dict[str, float] = {}  # by host, the oldest first
        self._slots = self.settings.getdict("DOWNLOAD_SLOTS")
        crawler.signals.connect(self._ended, signals.request_left_downloader)

    async def process_request(self, request: Request) -> None:
        host = host_of(request.url)
        # Scrapy's slots go by name alone, where the frontier tells ports apart.
        by_name = host not in self._slots and without_port(host) in self._slots
        request.meta.setdefault("download_slot", without_port(host) if by_name else host)
        if delay := self._pace(request).delay:
            while (wait := self._last_request.get(host, -delay) + delay - time.monotonic()) > 0:
                await self.unless_aborted(asyncio.sleep(wait))
        self._note(request)

    def _pace(self, request: Request) -> Pace:
        crawl_delay = request.meta.get("crawl_delay", 0)
        return self.job.plan.politeness.pace(host_of(request.url), crawl_delay)

    def _ended(self, request: Request) -> None:
        # The delay runs while the page waits for the CPU. A rendered page has more to fetch.
        if (lease := request.meta.get("lease")) and not self.job.plan.arguments.render:
            lease.answered = time.monotonic()
        if self._pace(request).concurrency == 1:
            self._note(request)

    def _note(self, request: Request) -> None:
        times, host, now = self._last_request, host_of(request.url), time.monotonic()
        times.pop(host, None)
        times[host] = now
        while times[oldest := next(iter(times))] < now - MAX_WAIT:
            del times[oldest]
