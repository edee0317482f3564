"""The item pipelines. Together they make the features that `extract()` makes of a page."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from sitevec.crawler.config.extraction import ExtractionConfig
from sitevec.crawler.frontier.job import job_of
from sitevec.crawler.frontier.plan import Plan
from sitevec.crawler.items import PageItem, ParsedPage, RecordedPage
from sitevec.crawler.stand_ins.signs import read_signs
from sitevec.crawler.web.profile import anchors_of
from sitevec.features.changes.recording import Comparer, page_record
from sitevec.features.extraction import VIEWS, Extraction, Features
from sitevec.features.groups import (
    BODY_GROUPS,
    LINK_GROUPS,
    RESOURCE_GROUPS,
    TITLE_GROUPS,
    Groups,
    Terms,
)
from sitevec.features.groups.links import link_groups
from sitevec.features.groups.resources import resource_groups

__all__ = ["BodyPipeline", "LinkPipeline", "ResourcePipeline", "TitlePipeline", "VectorPipeline"]

page_recorded = object()  # a signal, with `page`: a RecordedPage

_SHELL_LENGTH = 1000  # No script shell has more main text, so longer pages are not looked at.
_MAX_FEEDS = 20


def _copied(groups: Mapping[str, Terms]) -> Groups:
    """As plain dicts, since `dataclasses.asdict` garbles a Counter."""
    return {name: dict(terms) for name, terms in groups.items()}


class _GroupPipeline(ABC):
    makes: ClassVar[tuple[str, ...]]  # A store's recipe has the groups of the enabled pipelines.

    def process_item(self, item: Any) -> Any:
        # Other items come from a user's own callbacks.
        if isinstance(item, PageItem) and item.parsed:
            self.add(item, item.parsed.extraction)
        return item

    @abstractmethod
    def add(self, item: PageItem, source: Extraction) -> None: ...


class LinkPipeline(_GroupPipeline):
    """Counts where the page's links lead, their anchor texts, and the words of its own URL."""

    makes = LINK_GROUPS

    def add(self, item: PageItem, source: Extraction) -> None:
        item.groups |= _copied(link_groups(source.page, source.links, source.recipe.analyzer.words))


class ResourcePipeline(_GroupPipeline):
    """Counts the images, scripts and other files that the page loads."""

    makes = RESOURCE_GROUPS

    def add(self, item: PageItem, source: Extraction) -> None:
        item.groups |= _copied(resource_groups(source.page))


class TitlePipeline(_GroupPipeline):
    """Counts the words of the title."""

    makes = TITLE_GROUPS

    def add(self, item: PageItem, source: Extraction) -> None:
        page = source.page
        item.groups["title"] = dict(source.recipe.analyzer.terms(page.title, page.language))


class BodyPipeline(_GroupPipeline):
    """Cuts the page into blocks of text, from which VectorPipeline makes these groups."""

    makes = BODY_GROUPS

    def add(self, item: PageItem, source: Extraction) -> None:
        item.blocks = source.page.layout


class VectorPipeline:
    """Strips the noisy blocks, freezes the page's record, and hands that to the store.

    What later pipelines do with the item shows in the `-o` files only. The record's terms join the
    vocabulary in the transaction that also queues the page's links and ends its lease.
    """

    is_final = True

    def __init__(
        self,
        config: ExtractionConfig,
        comparer: Comparer,
        hand_over: Callable[[RecordedPage], object],
        plan: Plan | None = None,
    ) -> None:
        self._config = config
        self._comparer = comparer
        self._hand_over = hand_over
        self._strategy = plan.strategy if plan else None
        self._needs_anchors = bool(plan and plan.max_pages_per_seed)
        self._views = plan.feed_views if plan else ()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if (job := job_of(crawler)) is None:
            raise NotConfigured

        def hand_over(page: RecordedPage) -> None:
            crawler.signals.send_catch_log(page_recorded, page=page)

        comparer = Comparer(job.db, job.run, job.extraction.rules)
        return cls(job.extraction, comparer, hand_over, job.plan)

    def process_item(self, item: Any) -> Any:
        if isinstance(item, PageItem) and (parsed := item.parsed):
            extraction = parsed.extraction
            extraction.layout = item.blocks
            # The record keeps these copies, out of the reach of later pipelines.
            extraction.groups.update(_copied(item.groups))
            features = extraction.finish()
            item.text, item.language = features.text, features.language
            item.groups = _copied(features.groups)
            page, recipe = extraction.page, extraction.recipe
            item.views = {name: VIEWS[name](page, recipe) for name in self._views}
            self._hand_over(self._record(parsed, features))
            # The item may wait for the commit too, and must not keep the tree in memory.
            item.parsed = item.blocks = None
        return item

    def _record(self, parsed: ParsedPage, features: Features) -> RecordedPage:
        extraction, keeps_html = parsed.extraction, self._config.keeps_html
        page = extraction.page
        record = page_record(parsed.download, extraction, features, parsed.links, keeps_html)
        record.feeds = () if parsed.directives.nofollow else parsed.directives.feeds[:_MAX_FEEDS]
        self._comparer.add_comparison(record, extraction, features)
        is_short = bool(extraction.layout) and record.kept_length <= _SHELL_LENGTH
        is_shell = is_short and page.is_script_shell
        signs = read_signs(extraction, features, is_shell) if parsed.may_be_stand_in else None
        reply = parsed.response.reply(features.title, features.text, may_be_kept=keeps_html)
        evidence = self._strategy.observe(page, features) if self._strategy else None
        anchors = anchors_of(page) if self._needs_anchors else {}
        found = features.text, parsed.links, is_shell, signs, reply, evidence, anchors
        return RecordedPage(parsed.response, record, *found)
