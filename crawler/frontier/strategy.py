"""The contract by which a topic or a site's boundary steers the frontier."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from sitevec.features.extraction import Features
from sitevec.features.html.page import Page

Evidence = TypeVar("Evidence")


@dataclass(frozen=True, slots=True)
class FetchedPage(Generic[Evidence]):
    """A page that is being committed."""

    key: int
    url: str
    depth: int
    is_seed: bool  # also when a seed redirected here
    evidence: Evidence
    links: dict[str, int]  # its links that are in scope, each with its key


@dataclass(frozen=True, slots=True)
class PageScore:
    """What a strategy makes of a page."""

    relevance: float | None = None
    outside: bool = False  # not exported, and its links are not followed
    link_scores: dict[int, float] | None = None  # 0 to 1 by key; a new URL's rank is -score


class CrawlStrategy(Protocol[Evidence]):
    """Each worker has one. What it learns goes into the store, where the others find it.

    All methods but `observe` run inside the write transaction that commits the pages.
    """

    batch_size: int  # how many pages may be leased before their scores affect the order

    def observe(self, page: Page, features: Features) -> Evidence:
        """Take from a parsed page what `score_pages` will need."""

    def score_pages(self, pages: Sequence[FetchedPage[Evidence]]) -> list[PageScore]:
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
