"""The first pipeline, which parses the page.

Scrapy runs the callbacks of all waiting responses before any of their pipelines. Parsing here and
not in the spider keeps a few trees in memory instead of hundreds.
"""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from sitevec.crawler.components.outcomes import OutcomeReporter
from sitevec.crawler.config.extraction import ExtractionConfig
from sitevec.crawler.download.base import Component
from sitevec.crawler.frontier.leases import (
    Lease,
    Outcome,
    Redirected,
    Reply,
    Skipped,
    extraction_started,
)
from sitevec.crawler.items import PageItem, PageResponse, ParsedPage
from sitevec.crawler.run.watchdog import TimeLimit
from sitevec.crawler.stand_ins.signs import Signs, read_signs
from sitevec.crawler.web.directives import read_directives
from sitevec.crawler.web.entrances import language_choices, onward_url
from sitevec.features.base.urls import is_probe
from sitevec.features.extraction import Extraction, judge_together, within_one_batch
from sitevec.features.formats import pdf
from sitevec.features.groups import BUILT_IN_GROUPS
from sitevec.features.groups.links import followable
from sitevec.features.page.document import Page
from sitevec.features.store import causes

# How many turns of the event loop a page waits for others. An idle loop turns at once, so only a
# busy worker, which has the most to gain, gathers large batches.
_TURNS = 12


def parse(response: PageResponse, config: ExtractionConfig) -> ParsedPage:
    """Build the page's tree, and read what it asks of robots."""
    download = response.download
    if is_pdf := pdf.is_pdf(download.body, download.content_type):
        html = pdf.pdf_to_html(download.body, download.url)
        download = replace(download, body=html, content_type=pdf.CONTENT_TYPE)
    page = Page(download.body, download.url, download.content_type, download.link)
    extraction = Extraction(page, config.recipe)
    asked = read_directives(page, config.agent, response.robots_tags, response.refresh)
    if not config.obeys_meta:
        asked.noindex = asked.nofollow = False
    found = followable(page, extraction.links, obey_nofollow=config.obeys_meta)
    links = [] if asked.nofollow else list(dict.fromkeys(found + asked.links))
    # No site answers with a PDF in place of a page, and a stored page was screened when it came.
    may_be_stand_in = config.detects_stand_ins and not (is_pdf or response.is_reread)
    return ParsedPage(response, download, extraction, asked, links, may_be_stand_in)


def begin_item(item: PageItem, parsed: ParsedPage) -> None:
    """Make an item ready for the five public pipelines."""
    item.response, item.parsed = None, parsed
    item.title = parsed.extraction.page.title
    item.groups = {name: {} for name in BUILT_IN_GROUPS}


def signs_of_refused(parsed: ParsedPage) -> tuple[Signs | None, Reply | None]:
    """Login and maintenance pages often say noindex, which must not remove the real page."""
    if not parsed.may_be_stand_in:
        return None, None
    features = parsed.extraction.run()
    reply = parsed.response.reply(features.title, features.text, may_be_kept=False)
    return read_signs(parsed.extraction, features, is_shell=False), reply


@dataclass(eq=False)
class _Arrival:
    response: PageResponse
    parsed: ParsedPage | None = None  # once it has been parsed in a batch

    @property
    def size(self) -> int:
        return len(self.response.download.body)


class ParsePipeline(Component):
    """Parses pages that arrive together in one go, since the noise model is faster in batches."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._arrivals: list[_Arrival] = []
        self._gathered = asyncio.Event()

    async def process_item(self, item: Any) -> Any:
        if not (isinstance(item, PageItem) and item.response and item.response.lease):
            return item
        response, lease, download = item.response, item.response.lease, item.response.download
        arrival = _Arrival(response)
        # A PDF may take long, and a page that is suspected of a crash must run alone.
        if not (lease.suspect or pdf.is_pdf(download.body, download.content_type)):
            await self._join_batch(arrival, lease)
        reporter = self.crawler.get_extension(OutcomeReporter)
        assert reporter is not None
        reporter.watch(lease)
        parsed = arrival.parsed or parse(response, self.job.extraction)
        if lease.is_seed and self.job.plan.online and not is_probe(lease.url):
            parsed.directives.refresh = parsed.directives.refresh or self._site_behind(parsed)
        reporter.expect(self._unless_recorded(parsed, lease))
        if parsed.is_refused:
            raise DropItem("noindex" if parsed.directives.noindex else "a redirect")
        begin_item(item, parsed)
        return item

    def _site_behind(self, parsed: ParsedPage) -> str | None:
        """Where a seed leads, if it is only an entrance."""
        page, plan = parsed.extraction.page, self.job.plan
        if target := onward_url(page, parsed.directives.delayed_refresh):
            return target
        choices = language_choices(page)
        # A crawl that can follow a chooser's links gets every language through them.
        is_followed = not plan.max_pages_per_seed and any(map(plan.scope.contains, choices))
        return choices[0] if choices and not is_followed else None

    def _unless_recorded(self, parsed: ParsedPage, lease: Lease) -> Outcome:
        """How the lease ends if the page does not get as far as VectorPipeline."""
        if not parsed.is_refused:
            return Skipped(lease, causes.DROPPED.about("pipeline"), parsed.links)
        outcome: Outcome
        if not parsed.directives.refresh:
            outcome = Skipped(lease, causes.NOINDEX, parsed.links)
        elif self.job.plan.online:
            outcome = Redirected(lease, parsed.directives.refresh, permanent=True)
        else:
            outcome = Skipped(lease, causes.BAD_REDIRECT.about("a redirect"))
        signs, reply = signs_of_refused(parsed)
        if signs:
            outcome.signs, outcome.reply = signs, reply
        return outcome

    async def _join_batch(self, arrival: _Arrival, lease: Lease) -> None:
        waiting = self._arrivals
        waiting.append(arrival)
        if len(waiting) == 1:
            self._gather(_TURNS)
        await self._gathered.wait()
        # Pages go on in the order in which they came. The first of each batch prepares it.
        if arrival in waiting and len(waiting) > 1:
            self.crawler.signals.send_catch_log(extraction_started, lease=lease)
            # After a failure each page does its own work, so only the one at fault fails.
            with suppress(Exception), TimeLimit(self.job.extraction.seconds):
                judge_together(self._parse_batch(waiting))

    def _gather(self, turns: int) -> None:
        if turns:
            asyncio.get_running_loop().call_soon(self._gather, turns - 1)
        else:
            self._gathered.set()
            self._arrivals, self._gathered = [], asyncio.Event()

    def _parse_batch(self, waiting: list[_Arrival]) -> list[Extraction]:
        """Take the next pages off the list, and parse them."""
        batch: list[Extraction] = []
        for arrival in within_one_batch(waiting, lambda arrival: arrival.size):
            waiting.remove(arrival)
            arrival.parsed = parse(arrival.response, self.job.extraction)
            batch.append(arrival.parsed.extraction)
        return batch
