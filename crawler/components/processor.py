"""Parsing a page and running it through the pipelines, so that its lease ends whatever they do.

Scrapy runs the callbacks of all waiting responses before any of their pipelines. Parsing here,
not in the spider, keeps one tree in memory instead of hundreds.
"""

import asyncio
from functools import cached_property
from typing import Any, cast

from scrapy.exceptions import DropItem
from scrapy.pipelines import ItemPipelineManager

from sitevec.crawler.frontier.outcomes import Lease, Outcome, Redirected, Skipped, Stored
from sitevec.crawler.items import Arrival, PageItem, Visit
from sitevec.crawler.spiders.base import FrontierSpider, extraction_failure
from sitevec.crawler.web.directives import Directives, read_directives
from sitevec.features.extraction import Extraction
from sitevec.features.groups.links import followable
from sitevec.features.html.page import Page

_SHELL_CHARACTERS = 120
_MAX_FEEDS = 20


class PageProcessor(ItemPipelineManager):
    @cached_property
    def _owner(self) -> FrontierSpider:
        assert self.crawler is not None
        return cast(FrontierSpider, self.crawler.spider)

    async def process_item_async(self, item: Any) -> Any:
        if not isinstance(item, PageItem) or item._arrival is None:
            return await super().process_item_async(item)
        lease, exported = item._arrival.lease, None
        try:
            with self._owner.extracting(lease):
                outcome, exported = await self._process(item, item._arrival)
        except Exception as error:
            outcome = extraction_failure(lease, error)
        item._arrival = item._visit = None
        self._owner.scheduler.end(outcome)
        if exported is None:
            raise DropItem(getattr(outcome, "cause", "not exported"))
        return exported

    async def _process(self, item: PageItem, arrival: Arrival) -> tuple[Outcome, Any]:
        """The lease's outcome, and what the last pipeline returned."""
        spider, lease, download = self._owner, arrival.lease, arrival.download
        page = Page(download.body, download.url, download.content_type)
        asked = read_directives(page, spider.agent, arrival.robots_tags, arrival.refresh)
        if asked.refresh:
            moved = Redirected(lease, asked.refresh, permanent=True)
            return moved if spider.job.plan.online else Skipped(lease, "a redirect"), None
        extraction = Extraction(page, spider.job.recipe)
        if not spider.obeys_meta:
            asked = Directives(feeds=asked.feeds)
        found = followable(page, extraction.links, obey_nofollow=spider.obeys_meta)
        links = [] if asked.nofollow else found
        if asked.noindex:
            return Skipped(lease, "noindex", links, removes=True), None
        item.title, item.groups = page.title, extraction.groups
        visit = item._visit = Visit(download, extraction, links, spider.keeps_html)
        exported = await self._run_pipelines(item)
        return self._outcome(lease, visit, asked, exported), exported

    async def _run_pipelines(self, item: PageItem) -> Any:
        watchdog = self._owner.watchdog
        try:
            # The watchdog interrupts a pipeline that computes, and this one that waits.
            async with asyncio.timeout(watchdog.seconds):
                return await super().process_item_async(item)
        except DropItem:
            return None
        except TimeoutError:
            raise watchdog.overrun() from None

    def _outcome(self, lease: Lease, visit: Visit, asked: Directives, exported: Any) -> Outcome:
        if visit.record is None or visit.features is None:
            return Skipped(lease, "dropped by a pipeline", visit.links)
        page, plan = visit.extraction.page, self._owner.job.plan
        visit.record.feeds = () if asked.nofollow else asked.feeds[:_MAX_FEEDS]
        shown = visit.record.kept_length + visit.record.stripped_length
        has_text = visit.extraction.layout is None or shown > _SHELL_CHARACTERS
        return Stored(
            lease,
            visit.record,
            visit.features.text,
            visit.links,
            is_shell=not has_text and page.tree.css_first("script") is not None,
            evidence=plan.guide.observe(page, visit.features) if plan.guide else None,
            item=exported if plan.has_feeds else None,
        )
