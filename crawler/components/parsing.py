"""The first pipeline, which parses the page.

Scrapy runs the callbacks of all waiting responses before any of their pipelines. Parsing here and
not in the spider keeps a few trees in memory instead of hundreds.
"""

import asyncio
from contextlib import suppress
from typing import Any

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from sitevec.crawler.components.outcomes import OutcomeReporter
from sitevec.crawler.download.base import Component
from sitevec.crawler.frontier.signals import extraction_started
from sitevec.crawler.items import PageItem
from sitevec.crawler.run.visit import Visit
from sitevec.crawler.run.watchdog import TimeLimit
from sitevec.features.extraction import BATCH_BYTES, judge_together

# How many turns of the event loop a page waits for others. An idle loop turns at once, so only a
# busy worker, which has the most to gain, gathers large batches.
_TURNS = 12


class ParsePipeline(Component):
    """Parses pages that arrive together in one go, since the noise model is faster in batches."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._arrivals: list[Visit] = []
        self._gathered = asyncio.Event()

    async def process_item(self, item: Any) -> Any:
        if isinstance(item, PageItem) and (visit := item._visit):
            if visit.may_join_batch:
                await self._join_batch(visit)
            reporter = self.crawler.get_extension(OutcomeReporter)
            assert reporter is not None
            reporter.watch(visit)
            if (extraction := visit.parse()) is None:
                raise DropItem("noindex" if visit.directives.noindex else "a redirect")
            item.title, item.groups = extraction.page.title, extraction.groups
        return item

    async def _join_batch(self, visit: Visit) -> None:
        waiting = self._arrivals
        waiting.append(visit)
        if len(waiting) == 1:
            self._gather(_TURNS)
        await self._gathered.wait()
        # Pages go on in the order in which they came. The first of each batch prepares it.
        if visit in waiting and len(batch := _take_batch(waiting)) > 1:
            self.crawler.signals.send_catch_log(extraction_started, lease=visit.lease)
            # After a failure each page does its own work, so only the one at fault fails.
            with suppress(Exception), TimeLimit(self.job.extraction.seconds):
                judge_together([each.start() for each in batch])

    def _gather(self, turns: int) -> None:
        if turns:
            asyncio.get_running_loop().call_soon(self._gather, turns - 1)
        else:
            self._gathered.set()
            self._arrivals, self._gathered = [], asyncio.Event()


def _take_batch(waiting: list[Visit]) -> list[Visit]:
    batch = [waiting.pop(0)]
    room = BATCH_BYTES - batch[0].size
    while waiting and (room := room - waiting[0].size) >= 0:
        batch.append(waiting.pop(0))
    return batch
