"""Manners that the frontier cannot keep: a server's ceiling, and the delay of other requests.

These are the redirects of robots.txt, a rendered page's scripts, and a middleware's own requests.
"""

import asyncio
import time
from collections.abc import Hashable
from dataclasses import dataclass, field

from scrapy import Request, signals
from scrapy.crawler import Crawler

from sitevec.crawler.config.politeness import MAX_WAIT, Pace, Politeness
from sitevec.crawler.download.base import AbortableComponent
from sitevec.crawler.download.errors import Postponed
from sitevec.crawler.frontier.cycle import registry
from sitevec.features.base.urls import host_of, without_port

_LONGEST_WAIT = 2.0  # A request that waits takes the place of one to another server.
_LONGEST_POSTPONEMENT = 300.0
_RECOUNT_SECONDS = 1.0


@dataclass(slots=True)
class _Server:
    host: str  # of the latest request
    start: float  # of the latest request
    postponed: set[str] = field(default_factory=set)  # these hosts go first when they come back
    postponed_to: float = 0


class Turns:
    """One worker's requests to each server. Every worker keeps to an even share of the ceiling."""

    def __init__(self, politeness: Politeness) -> None:
        self._politeness = politeness
        self._servers: dict[Hashable, _Server] = {}  # the least recently asked first

    def take(self, name: Hashable, host: str, now: float, workers: int, leased: bool) -> float:
        """The seconds to wait. For a long wait, a `leased` request raises `Postponed` instead."""
        servers, gap = self._servers, self._politeness.server_gap(host)
        if (server := servers.get(name)) is None:
            server = _Server(host, now)
        else:
            # The frontier keeps a host's delay over all workers. Any other gap is each
            # worker's to keep, so it grows with their number.
            is_paced = host == server.host and gap <= self._politeness.pace(host, 0).delay
            gap *= 1 if is_paced else workers
            start = max(now, server.start + gap)
            others_wait = server.postponed_to > now and host not in server.postponed
            if leased and (others_wait or start > now + _LONGEST_WAIT):
                server.postponed.add(host)
                # Each gets a time of its own, or they would all come back at once.
                later = max(server.postponed_to + gap, start)
                server.postponed_to = min(later, now + _LONGEST_POSTPONEMENT)
                raise Postponed(server.postponed_to - now)
            server.host, server.start = host, start
            server.postponed.discard(host)
            del servers[name]
        servers[name] = server
        while servers[oldest := next(iter(servers))].start < now - 3600:
            del servers[oldest]
        return server.start - now


class ServerCeilingMiddleware(AbortableComponent):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._turns = Turns(self.job.plan.politeness)
        self._workers, self._recount_at = 1, 0.0

    async def process_request(self, request: Request) -> None:
        if (server := request.meta.get("server")) is None:
            return
        if (now := time.monotonic()) > self._recount_at:
            self._workers = max(1, len(registry.workers(self.job.db)))
            self._recount_at = now + _RECOUNT_SECONDS
        leased = "lease" in request.meta or request.meta.get("leased", False)
        if wait := self._turns.take(server, host_of(request.url), now, self._workers, leased):
            await self.unless_aborted(asyncio.sleep(wait))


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
