"""The one item: a page on its way through the pipelines."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sitevec.crawler.frontier.records import Lease
from sitevec.features.extraction import Extraction, Features
from sitevec.features.groups import Groups
from sitevec.features.store.pages import Download, PageRecord


@dataclass
class Visit:
    """What travels with an item but is not exported."""

    download: Download
    extraction: Extraction
    links: Sequence[str]
    keep_html: bool
    feeds: Sequence[str] = ()
    lease: Lease | None = None
    features: Features | None = None  # these two are set by the final pipeline
    record: PageRecord | None = None


@dataclass
class PageItem:
    """Its fields are what `-o` writes, and what a user's own pipeline may read."""

    url: str
    title: str
    language: str | None
    text: str = field(repr=False)
    groups: Groups = field(repr=False)
    relevance: float | None

    def __init__(self, visit: Visit) -> None:
        page = visit.extraction.page
        self.url, self.title, self.language = page.url, page.title, None
        self.text, self.groups, self.relevance = "", visit.extraction.groups, None
        self._visit = visit
