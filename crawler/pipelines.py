"""The item pipelines. Each takes one step of `features.extraction`, as `extract()` does."""

from collections.abc import Callable
from typing import Any, ClassVar

from sitevec.crawler.items import PageItem
from sitevec.features.extraction import Extraction
from sitevec.features.groups import BODY_GROUPS, LINK_GROUPS, RESOURCE_GROUPS, TITLE_GROUPS

__all__ = ["BodyPipeline", "LinkPipeline", "ResourcePipeline", "TitlePipeline", "VectorPipeline"]


class _Step:
    makes: ClassVar[tuple[str, ...]] = ()
    step: ClassVar[Callable[[Extraction], None]]

    def process_item(self, item: Any) -> Any:
        if isinstance(item, PageItem) and item._visit and item._visit.extraction:
            type(self).step(item._visit.extraction)
        return item


class LinkPipeline(_Step):
    makes, step = LINK_GROUPS, Extraction.add_links


class ResourcePipeline(_Step):
    makes, step = RESOURCE_GROUPS, Extraction.add_resources


class TitlePipeline(_Step):
    makes, step = TITLE_GROUPS, Extraction.add_title


class BodyPipeline(_Step):
    """Cuts the page into blocks, from which the final pipeline makes these groups."""

    makes, step = BODY_GROUPS, Extraction.add_blocks


class VectorPipeline:
    """Strips the noisy blocks and makes the page's record.

    The record's terms join the vocabulary, and its vector the store, in the transaction that also
    queues the page's links and ends its lease.
    """

    is_final = True

    def process_item(self, item: Any) -> Any:
        if isinstance(item, PageItem) and item._visit and item._visit.extraction:
            features = item._visit.finish(item._visit.extraction)
            item.text, item.language = features.text, features.language
        return item
