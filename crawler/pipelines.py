"""The item pipelines. Each takes one step of `features.extraction`, as `extract()` does."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from sitevec.crawler.items import PageItem
from sitevec.features.extraction import Extraction
from sitevec.features.groups import BODY_GROUPS, LINK_GROUPS, RESOURCE_GROUPS, TITLE_GROUPS

__all__ = ["BodyPipeline", "LinkPipeline", "ResourcePipeline", "TitlePipeline", "VectorPipeline"]


class _Step(ABC):
    makes: ClassVar[tuple[str, ...]] = ()

    def process_item(self, item: Any) -> Any:
        if isinstance(item, PageItem) and item._visit and item._visit.extraction:
            self._take(item, item._visit.extraction)
        return item

    @abstractmethod
    def _take(self, item: PageItem, extraction: Extraction) -> None: ...


class LinkPipeline(_Step):
    makes = LINK_GROUPS

    def _take(self, item: PageItem, extraction: Extraction) -> None:
        extraction.add_links()


class ResourcePipeline(_Step):
    makes = RESOURCE_GROUPS

    def _take(self, item: PageItem, extraction: Extraction) -> None:
        extraction.add_resources()


class TitlePipeline(_Step):
    makes = TITLE_GROUPS

    def _take(self, item: PageItem, extraction: Extraction) -> None:
        extraction.add_title()


class BodyPipeline(_Step):
    """Cuts the page into blocks, from which the final pipeline makes these groups."""

    makes = BODY_GROUPS

    def _take(self, item: PageItem, extraction: Extraction) -> None:
        extraction.add_blocks()


class VectorPipeline(_Step):
    """Strips the noisy blocks and makes the page's record.

    The record's terms join the vocabulary, and its vector the store, in the transaction that also
    queues the page's links and ends its lease.
    """

    is_final = True

    def _take(self, item: PageItem, extraction: Extraction) -> None:
        assert item._visit is not None
        features = item._visit.finish(extraction)
        item.text, item.language = features.text, features.language
