"""The item pipelines. Each takes one step of `features.extraction`, as `extract()` does."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from sitevec.crawler.items import PageItem, Visit
from sitevec.features.groups import BODY_GROUPS, LINK_GROUPS, RESOURCE_GROUPS, TITLE_GROUPS
from sitevec.features.store.pages import PageRecord

__all__ = ["BodyPipeline", "LinkPipeline", "ResourcePipeline", "TitlePipeline", "VectorPipeline"]


class _Step(ABC):
    makes: ClassVar[tuple[str, ...]] = ()

    def process_item(self, item: Any) -> Any:
        if isinstance(item, PageItem) and item._visit:
            self._take(item, item._visit)
        return item

    @abstractmethod
    def _take(self, item: PageItem, visit: Visit) -> None: ...


class LinkPipeline(_Step):
    makes = LINK_GROUPS

    def _take(self, item: PageItem, visit: Visit) -> None:
        visit.extraction.add_links()


class ResourcePipeline(_Step):
    makes = RESOURCE_GROUPS

    def _take(self, item: PageItem, visit: Visit) -> None:
        visit.extraction.add_resources()


class TitlePipeline(_Step):
    makes = TITLE_GROUPS

    def _take(self, item: PageItem, visit: Visit) -> None:
        visit.extraction.add_title()


class BodyPipeline(_Step):
    """Cuts the page into blocks, from which the final pipeline makes these groups."""

    makes = BODY_GROUPS

    def _take(self, item: PageItem, visit: Visit) -> None:
        visit.extraction.add_blocks()


class VectorPipeline(_Step):
    """Strips the noisy blocks and makes the page's record.

    The record's terms join the vocabulary, and its vector the store, in the transaction that also
    queues the page's links and ends its lease.
    """

    is_final = True

    def _take(self, item: PageItem, visit: Visit) -> None:
        features = visit.features = visit.extraction.finish()
        item.text, item.language = features.text, features.language
        visit.record = PageRecord.of(
            visit.download, visit.extraction, features, visit.links, keep_html=visit.keep_html
        )
