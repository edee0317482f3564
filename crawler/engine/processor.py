"""Running an item through the pipelines, so that its lease ends whatever they do."""

import asyncio
from typing import Any, cast

from scrapy.exceptions import DropItem
from scrapy.pipelines import ItemPipelineManager

from sitevec.crawler.frontier.records import Lease, Outcome, Skipped, Stored
from sitevec.crawler.items import PageItem, Visit
from sitevec.crawler.spiders.base import FrontierSpider, extraction_failure

_SHELL_CHARACTERS = 120


class PageProcessor(ItemPipelineManager):
    async def process_item_async(self, item: Any) -> Any:
        if not isinstance(item, PageItem):
            return await super().process_item_async(item)
        assert self.crawler is not None
        spider, visit = cast(FrontierSpider, self.crawler.spider), item._visit
        lease = visit.lease
        assert lease is not None
        exported, dropped = None, None
        try:
            with spider.extracting(lease):
                try:
                    async with asyncio.timeout(spider.watchdog.seconds):
                        exported = await super().process_item_async(item)
                except DropItem as error:
                    dropped = error
                except TimeoutError:
                    raise spider.watchdog.overrun() from None
                outcome = _outcome(spider, lease, visit, exported)
        except Exception as error:
            outcome = extraction_failure(lease, error)
            dropped = DropItem(outcome.cause)
        spider.scheduler.end(outcome)
        if dropped:
            raise dropped
        return exported


def _outcome(spider: FrontierSpider, lease: Lease, visit: Visit, exported: Any) -> Outcome:
    if visit.record is None or visit.features is None:
        return Skipped(lease, "dropped by a pipeline", visit.links)
    page, guide = visit.extraction.page, spider.job.plan.guide
    shown = visit.record.kept_length + visit.record.stripped_length
    has_text = visit.extraction.layout is None or shown > _SHELL_CHARACTERS
    return Stored(
        lease,
        visit.record,
        visit.features.text,
        visit.links,
        visit.feeds,
        is_shell=not has_text and page.tree.css_first("script") is not None,
        evidence=guide.study(page, visit.features) if guide else None,
        item=exported if spider.job.plan.has_feeds else None,
    )
