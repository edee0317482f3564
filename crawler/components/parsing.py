"""The first pipeline, which parses the page.

Scrapy runs the callbacks of all waiting responses before any of their pipelines. Parsing here and
not in the spider keeps a few trees in memory instead of hundreds.
"""

import asyncio
import time
from contextlib import suppress
from typing import Any

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from sitevec.crawler.components.outcomes import OutcomeReporter
from sitevec.crawler.download.base import Component
from sitevec.crawler.frontier.outcomes import extraction_started
from sitevec.crawler.items import PageItem
from sitevec.crawler.run.visit import Visit
from sitevec.crawler.run.watchdog import TimeLimit
from sitevec.features.extraction import Extraction, judge_together

# How many turns of the event loop a page waits for others. An idle loop turns at once, so only a
# busy worker, which has the most to gain, gathers large batches.
_TURNS = 12
# A batch's trees are all in memory. A small page can make a huge tree, but only by taking long.
_BATCH_PAGES, _BATCH_BYTES, _BATCH_SECONDS = 24, 2**19, 0.15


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
        if visit in waiting and len(waiting) > 1:
            self.crawler.signals.send_catch_log(extraction_started, lease=visit.lease)
            # After a failure each page does its own work, so only the one at fault fails.
            with suppress(Exception), TimeLimit(self.job.extraction.seconds):
                judge_together(_parse_batch(waiting))

    def _gather(self, turns: int) -> None:
        if turns:
            asyncio.get_running_loop().call_soon(self._gather, turns - 1)
        else:
            self._gathered.set()
            self._arrivals, self._gathered = [], asyncio.Event()


def _parse_batch(waiting: list[Visit]) -> list[Extraction]:
    """Take the next pages off the list, and parse them."""
    room, deadline = _BATCH_BYTES - waiting[0].size, time.monotonic() + _BATCH_SECONDS
    batch = [waiting.pop(0).start()]
    for visit in waiting[: _BATCH_PAGES - 1]:
        if (room := room - visit.size) < 0 or time.monotonic() > deadline:
            break
        batch.append(waiting.pop(0).start())
    return batch
