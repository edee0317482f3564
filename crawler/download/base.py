"""What our components share: the crawler's job, and waits that a stop cuts short."""

import asyncio
from collections.abc import Awaitable
from typing import Self, TypeVar

from scrapy.crawler import Crawler

from sitevec.crawler.download.errors import Aborted
from sitevec.crawler.frontier import leases
from sitevec.crawler.frontier.job import Job

T = TypeVar("T")


class Component:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.settings = crawler.settings
        self.job: Job = crawler.spider.job  # type: ignore[union-attr]

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)


class AbortableComponent(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._waits: set[asyncio.Timeout] = set()
        self._stopping = False
        crawler.signals.connect(self._abort, leases.downloads_aborted)

    async def unless_aborted(self, awaitable: Awaitable[T]) -> T:
        """Raises `Aborted` as soon as the scheduler gives up its downloads."""
        wait = asyncio.timeout(0 if self._stopping else None)
        try:
            async with wait:
                self._waits.add(wait)
                return await awaitable
        except TimeoutError as error:
            raise Aborted if wait.expired() else error from None
        finally:
            self._waits.discard(wait)

    def _abort(self, final: bool) -> None:
        self._stopping |= final
        for wait in self._waits:
            if not wait.expired():
                wait.reschedule(0)
