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


class ParsePipeline(Component):
    """Parses pages that arrive together in one go, since the noise model is faster in batches."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._waiting: list[Visit] = []

    async def process_item(self, item: Any) -> Any:
        if isinstance(item, PageItem) and (visit := item._visit):
            if visit.may_join_batch:
                self._waiting.append(visit)
            await asyncio.sleep(0)  # The other pages that have arrived get this far too.
            if visit in self._waiting:
                self._prepare(self._take_batch())
            reporter = self.crawler.get_extension(OutcomeReporter)
            assert reporter is not None
            reporter.watch(visit)
            if (extraction := visit.parse()) is None:
                raise DropItem("noindex" if visit.directives.noindex else "a redirect")
            item.title, item.groups = extraction.page.title, extraction.groups
        return item

    def _take_batch(self) -> list[Visit]:
        batch = [self._waiting.pop(0)]
        room = BATCH_BYTES - batch[0].size
        while self._waiting and (room := room - self._waiting[0].size) >= 0:
            batch.append(self._waiting.pop(0))
        return batch

    def _prepare(self, batch: list[Visit]) -> None:
        if len(batch) > 1:
            self.crawler.signals.send_catch_log(extraction_started, lease=batch[0].lease)
            # After a failure each page does its own work, so only the one at fault fails.
            with suppress(Exception), TimeLimit(self.job.extraction.seconds):
                judge_together([visit.start() for visit in batch])
