"""Scrapy's downloader without its queues: the frontier hands out only what may start now."""

import asyncio
from abc import ABC, abstractmethod
from typing import Any, cast

from scrapy import Request, Spider, signals
from scrapy.core.downloader import Downloader
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred

from sitevec.crawler.download.errors import Aborted


class Source(ABC):
    """Where responses come from: the web, or an archive."""

    @abstractmethod
    async def fetch(self, request: Request) -> Response:
        """Raises `FetchError`."""

    @abstractmethod
    async def close(self) -> None: ...


class FrontierDownloader(Downloader):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._source: Source = cast(Any, crawler.spider).open_source()
        self._under_way: set[asyncio.Timeout] = set()
        crawler.signals.connect(self._source.close, signals.engine_stopped)

    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        self.active.add(request)
        # Leaving `active` in a callback keeps the request in the engine's sight at every moment.
        fetched = deferred_from_coro(self.middleware.download_async(self._fetch, request))
        return fetched.addBoth(self._release, request)

    def _release(self, result: Any, request: Request) -> Any:
        self.active.remove(request)
        return result

    async def _fetch(self, request: Request) -> Response:
        try:
            async with asyncio.timeout(None) as handle:
                self._under_way.add(handle)
                return await self._source.fetch(request)
        except TimeoutError:
            raise Aborted("interrupted") from None
        finally:
            self._under_way.discard(handle)

    def abort(self) -> None:
        """End the downloads under way, rather than waiting for slow hosts."""
        for handle in self._under_way:
            if not handle.expired():
                handle.reschedule(0)
