"""The first pipeline, which parses the page.

Scrapy runs the callbacks of all waiting responses before any of their pipelines. Parsing here and
not in the spider keeps one tree in memory instead of hundreds.
"""

from typing import Any

from scrapy.exceptions import DropItem

from sitevec.crawler.components.outcomes import OutcomeReporter
from sitevec.crawler.download.base import Component
from sitevec.crawler.items import PageItem


class ParsePipeline(Component):
    def process_item(self, item: Any) -> Any:
        if isinstance(item, PageItem) and (visit := item._visit):
            reporter = self.crawler.get_extension(OutcomeReporter)
            assert reporter is not None
            reporter.watch(visit)
            if (extraction := visit.parse()) is None:
                raise DropItem("noindex" if visit.directives.noindex else "a redirect")
            item.title, item.groups = extraction.page.title, extraction.groups
        return item
