"""What a run is to do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sitevec.crawler.config.arguments import Arguments
from sitevec.crawler.config.politeness import Politeness
from sitevec.crawler.frontier.screen import Screen
from sitevec.crawler.frontier.strategy import CrawlStrategy
from sitevec.crawler.web.scope import Scope
from sitevec.features.base.urls import fingerprint
from sitevec.features.html.encoding import is_html
from sitevec.features.html.pdf import is_pdf
from sitevec.features.text.digits import words_with_digits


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
    def commits_in_order(self) -> bool:
        """Whether a host's pages are committed in batches, in the order they were leased.

        When order decides which pages a run gets, it must not depend on which reply came first.
        """
        limited = self.arguments.max_pages or self.arguments.max_pages_per_host
        return self.online and bool(limited or self.strategy)

    @property
    def rereads(self) -> bool:
        """Whether a page that answers 304 goes through the pipelines again, from its stored HTML.

        A strategy scores each page anew, and `-o` should hold every page of the run.
        """
        return self.strategy is not None or self.has_feeds

    @property
    def revalidates(self) -> bool:
        """Scripts can show something new in an unchanged page, and WARC should hold every body."""
        return self.online and self.arguments.render is not True and not self.arguments.warc

    def reads(self, body: bytes, content_type: str) -> bool:
        """Whether a reply is a page, told by its type and its first bytes."""
        return self.arguments.pdf if is_pdf(body, content_type) else is_html(body, content_type)

    @property
    def topic_key(self) -> int:
        """Runs that have the same one judge relevance by the same words."""
        given = self.arguments.topic, self.arguments.avoid
        return fingerprint(repr([sorted(words_with_digits(each or "")) for each in given]))

    @property
    def worst_rank(self) -> float:
        """URLs that rank after this are not worth fetching."""
        floor = self.arguments.min_relevance
        return -floor if floor else 1e300
