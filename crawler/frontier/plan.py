"""What a run is to do, and the contracts by which strategies and the screen take part in it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

from sitevec.crawler.config.arguments import Arguments
from sitevec.crawler.config.politeness import Politeness
from sitevec.crawler.frontier.leases import Outcome
from sitevec.crawler.web.scope import Scope
from sitevec.features.base.urls import fingerprint
from sitevec.features.extraction import Features
from sitevec.features.formats.pdf import is_pdf
from sitevec.features.page.document import Page
from sitevec.features.page.encoding import is_html
from sitevec.features.store.database import Database
from sitevec.features.text.tokens import words_with_digits

if TYPE_CHECKING:
    from sitevec.crawler.frontier.batch import FrontierBatch

Observed = TypeVar("Observed")


@dataclass(frozen=True, slots=True)
class FetchedPage(Generic[Observed]):
    """A page that is being committed."""

    key: int
    url: str
    depth: int
    is_seed: bool  # also when a seed redirected here
    evidence: Observed
    links: dict[str, int]  # those in scope, with their keys; a strategy deletes any not to follow
    label: bool | None = None  # True for an example, and False for a counter-example


@dataclass(frozen=True, slots=True)
class PageScore:
    """What a strategy makes of a page."""

    relevance: float | None = None
    outside: bool = False  # not exported, and its links are not followed
    link_scores: dict[int, float] | None = None  # 0 to 1 by key; a new URL's rank is -score


class CrawlStrategy(Protocol[Observed]):
    """Each worker has one. What it learns goes into the store, where the others find it.

    All methods but `observe` run inside the write transaction that commits the pages. Those of
    other workers may be open, so only `rerank` may wait for them, or else use `Database.lock`.
    """

    @property
    def batch_size(self) -> int:
        """How many of a host's pages may be leased before their scores affect the order."""

    def observe(self, page: Page, features: Features) -> Observed:
        """Take from a parsed page what `score_pages` will need."""

    def score_pages(self, pages: Sequence[FetchedPage[Observed]]) -> list[PageScore]:
        """Judge pages, before they are stored and their new links are queued."""

    def score_urls(self, links: Mapping[str, int]) -> dict[int, float] | None:
        """Score, by key, URLs that no stored page links to. None if a URL alone tells nothing."""

    def redirect(self, key: int, target_key: int) -> None:
        """What is known about one URL holds for another. The frontier passes the rank on."""

    def rerank(self) -> None:
        """After pages and links are written: change ranks or verdicts, save what was learned."""

    def reset(self) -> None:
        """A new run starts: drop what belonged to the last one."""

    def clear_cache(self) -> None:
        """The transaction was rolled back: drop whatever is cached from it."""


class Screen(Protocol):
    """Keeps stand-ins out of the store (crawler/stand_ins/). Pages are given by their keys."""

    def screen(self, batch: "FrontierBatch", outcomes: Sequence[Outcome]) -> list[Outcome]:
        """The outcomes without those of probes, and with others in place of the stand-ins'."""

    def idle_hosts(self, db: Database, hosts: Iterable[str]) -> list[str]:
        """Those of the hosts whose suspects can be judged now. It only reads."""

    def judge_idle(self, batch: "FrontierBatch", hosts: Iterable[str]) -> None:
        """Judge the suspects of those that are still idle."""

    def judge_all(self, batch: "FrontierBatch") -> bool:
        """The run is drained. Returns whether there was anything to judge."""

    def in_doubt(self, db: Database, pages: Iterable[int]) -> set[int]:
        """Those of the stored pages that are already known to share their text."""

    def forget(self, db: Database, pages: Iterable[int]) -> None:
        """These pages were removed, or put back as they were."""

    def clear(self, db: Database) -> None:
        """A run starts or ends: drop its suspects and probes."""


@dataclass(frozen=True)
class Plan:
    arguments: Arguments
    scope: Scope
    politeness: Politeness
    strategy: CrawlStrategy[Any] | None = None
    concurrency: int = 64  # a worker's requests at once, over all hosts
    lease_seconds: float = 30
    online: bool = True  # an archive's links are stored, but not followed
    discovery: bool = True
    avoids_traps: bool = True
    has_feeds: bool = False
    feed_views: Sequence[str] = ()  # those of `markdown` and `metadata` that a feed asks for
    keeps_cookies: bool = False
    has_session: bool = False  # which a logout link would end
    screen: Screen | None = None

    @property
    def max_pages(self) -> int:
        return self.arguments.max_pages or 2**62

    @property
    def max_pages_per_host(self) -> int:
        return self.arguments.max_pages_per_host or 2**62

    @property
    def max_pages_per_seed(self) -> int:
        """0 if there is no such cap."""
        return self.arguments.max_pages_per_seed or 0

    @property
    def commits_in_order(self) -> bool:
        """Whether a host's pages are committed in batches, in the order they were leased.

        When order decides which pages a run gets, it must not depend on which reply came first.
        """
        given = self.arguments
        caps = given.max_pages, given.max_pages_per_host, given.max_pages_per_seed
        return self.online and bool(any(caps) or self.strategy)

    @property
    def rereads(self) -> bool:
        """Whether a page that answers 304 goes through the pipelines again, from its stored HTML.

        A strategy or a profile scores each page anew, and `-o` should hold every page of the run.
        """
        return bool(self.strategy or self.max_pages_per_seed or self.has_feeds)

    @property
    def revalidates(self) -> bool:
        """Scripts can show something new in an unchanged page, and WARC should hold every body."""
        return self.online and self.arguments.render is not True and not self.arguments.warc

    def reads(self, body: bytes, content_type: str) -> bool:
        """Whether a reply is a page, told by its type and its first bytes."""
        return self.arguments.pdf if is_pdf(body, content_type) else is_html(body, content_type)

    @property
    def topic_key(self) -> int:
        """Runs that have the same one judge relevance by the same words and examples."""
        given = self.arguments.topic, self.arguments.avoid
        words = [sorted(words_with_digits(each or "")) for each in given]
        return fingerprint(repr(words + self.arguments.labelled_urls))

    @property
    def worst_rank(self) -> float:
        """URLs that rank after this are not worth fetching."""
        floor = self.arguments.min_relevance
        return -floor if floor else 1e300
