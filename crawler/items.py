"""The one item, a page on its way through the pipelines, and what it carries."""

from collections.abc import Collection, Mapping, Sequence
from copy import copy, deepcopy
from dataclasses import InitVar, dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, Self, TypeVar

from scrapy.http import Response

from sitevec.crawler.download.responses import header, robots_tags
from sitevec.crawler.frontier.leases import Lease, Reply
from sitevec.crawler.stand_ins.signs import Signs
from sitevec.crawler.web.directives import Directives
from sitevec.crawler.web.profile import Anchor
from sitevec.features.extraction import Extraction
from sitevec.features.groups import Groups
from sitevec.features.page.blocks import Layout
from sitevec.features.store.pages import Download, PageRecord

# `dataclasses.replace` copies an InitVar, but exporters, `asdict` and ItemAdapter do not see it.
if TYPE_CHECKING:
    T = TypeVar("T")
    Unexported = Annotated[T, InitVar]
else:
    Unexported = InitVar


@dataclass(frozen=True)
class PageResponse:
    """What is read of the response that brought a page."""

    download: Download
    robots_tags: list[str]
    refresh: str
    is_reread: bool  # The server answered 304, and the body is the stored one.
    blocked_hosts: Collection[str]  # whose scripts a rendered page could not have
    lease: Lease | None  # None in the add-on

    @classmethod
    def of(cls, response: Response, download: Download) -> Self:
        return cls(
            download,
            robots_tags(response),
            header(response, "Refresh"),
            is_reread=response.status == 304,
            blocked_hosts=response.meta.get("blocked_hosts", ()),
            lease=response.meta.get("lease"),
        )

    def reply(self, title: str, text: str, *, may_be_kept: bool) -> Reply:
        download = self.download
        headers = {
            "Content-Type": [download.content_type],
            "ETag": [download.etag or ""],
            "Last-Modified": [download.modified or ""],
            "Link": [download.link],
            "Refresh": [self.refresh],
            "X-Robots-Tag": self.robots_tags,
        }
        network = self.lease.network if self.lease else 0
        return Reply(download.body, headers, download.fetched_at, network, title, text, may_be_kept)


@dataclass(frozen=True)
class ParsedPage:
    """What the pipelines read. All copies of an item share it."""

    response: PageResponse
    download: Download  # for a PDF, the HTML that was made of it
    extraction: Extraction
    directives: Directives
    links: Sequence[str]  # those that may be followed
    may_be_stand_in: bool

    @property
    def is_refused(self) -> bool:
        """Whether it asks not to be stored: it says noindex, or refreshes at once."""
        return bool(self.directives.noindex or self.directives.refresh)


@dataclass(frozen=True)
class RecordedPage:
    """What VectorPipeline hands to the store. It shares nothing with the item, and has no tree."""

    response: PageResponse
    record: PageRecord
    text: str
    links: Sequence[str]
    is_shell: bool
    signs: Signs | None
    reply: Reply  # in case its signs show a stand-in
    evidence: Any  # for the crawl strategy
    anchors: Mapping[str, Anchor]  # under max_pages_per_seed


@dataclass
class PageItem:
    """Its exported fields are what `-o` writes, and what a user's own pipeline may read."""

    url: str
    title: str = ""
    language: str | None = None
    text: str = field(default="", repr=False)
    groups: Groups = field(default_factory=dict, repr=False)
    relevance: float | None = None

    response: Unexported[PageResponse | None] = None  # from the spider to ParsePipeline
    parsed: Unexported[ParsedPage | None] = None  # from ParsePipeline to VectorPipeline
    blocks: Unexported[Layout | None] = None  # from BodyPipeline to VectorPipeline
    views: Unexported[dict[str, Any] | None] = None  # those that a feed names, such as `markdown`

    def __post_init__(self, *unexported: Any) -> None:
        self.response, self.parsed, self.blocks, self.views = unexported

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """A parsed tree cannot be copied. No pipeline changes it, so copies share it."""
        memo.update({id(each): each for each in (self.response, self.parsed, self.blocks)})
        twin = copy(self)
        vars(twin).update(deepcopy(vars(self), memo))
        return twin
