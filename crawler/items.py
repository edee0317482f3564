"""The one item: a page on its way through the pipelines."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from scrapy.http import Response

from sitevec.crawler.download.responses import header
from sitevec.crawler.frontier.outcomes import Lease
from sitevec.features.extraction import Extraction, Features
from sitevec.features.groups import Groups
from sitevec.features.store.pages import Download, PageRecord


@dataclass(frozen=True)
class Arrival:
    """A page as the spider yields it. It is parsed just before its pipelines run."""

    lease: Lease
    download: Download
    robots_tags: Sequence[str]
    refresh: str


@dataclass
class Visit:
    """What the pipelines work on."""

    download: Download
    extraction: Extraction
    links: Sequence[str]
    keep_html: bool
    features: Features | None = None  # these two are set by the final pipeline
    record: PageRecord | None = None


@dataclass
class PageItem:
    """Its fields are what `-o` writes, and what a user's own pipeline may read."""

    url: str
    title: str = ""
    language: str | None = None
    text: str = field(default="", repr=False)
    groups: Groups = field(default_factory=dict, repr=False)
    relevance: float | None = None

    def __post_init__(self) -> None:
        self._arrival: Arrival | None = None
        self._visit: Visit | None = None


def page_item(response: Response, lease: Lease, download: Download) -> PageItem:
    tags = [tag.decode("latin-1") for tag in response.headers.getlist("X-Robots-Tag")]
    item = PageItem(download.url)
    item._arrival = Arrival(lease, download, tags, header(response, "Refresh"))
    return item
