"""Build the crawl strategy that the arguments ask for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from sitevec.crawler.config.arguments import Arguments
from sitevec.crawler.frontier.plan import CrawlStrategy, FetchedPage, PageScore
from sitevec.crawler.web.scope import ScopeKind
from sitevec.features.extraction import Features
from sitevec.features.page.document import Page
from sitevec.features.store.database import Database


def choose_strategy(
    db: Database, arguments: Arguments, digits: bool = False
) -> CrawlStrategy[Any] | None:
    # Imported here, so that a plain crawl does not wait for them.
    topic: CrawlStrategy[Any] | None = None
    site: CrawlStrategy[Any] | None = None
    if arguments.is_focused:
        from sitevec.crawler.focus.topic.strategy import TopicStrategy

        topic = TopicStrategy(db, arguments.topic or "", arguments.avoid or "", digits)
    if arguments.scope is ScopeKind.SITE:
        from sitevec.crawler.focus.site import SiteStrategy

        site = SiteStrategy(db)
    return TopicWithinSite(topic, site) if topic and site else topic or site


class TopicWithinSite:
    """The site strategy decides which pages are in scope, and the topic strategy orders them."""

    def __init__(self, topic: CrawlStrategy[Any], site: CrawlStrategy[Any]) -> None:
        self._topic = topic
        self._site = site

    @property
    def batch_size(self) -> int:
        return min(self._topic.batch_size, self._site.batch_size)

    def observe(self, page: Page, features: Features) -> tuple[Any, Any]:
        return self._topic.observe(page, features), self._site.observe(page, features)

    def score_pages(self, pages: Sequence[FetchedPage[Any]]) -> list[PageScore]:
        if all(page.label is not None and not page.is_seed for page in pages):
            # These are only learned from, and belong to no site of the crawl.
            return self._topic.score_pages([replace(p, evidence=p.evidence[0]) for p in pages])
        site_pages = [replace(page, evidence=page.evidence[1]) for page in pages]
        outside = [score.outside for score in self._site.score_pages(site_pages)]
        topic_pages = [
            replace(page, evidence=page.evidence[0], links={} if out else page.links)
            for page, out in zip(pages, outside, strict=True)
        ]
        scores = self._topic.score_pages(topic_pages)
        return [replace(score, outside=out) for score, out in zip(scores, outside, strict=True)]

    def score_urls(self, links: Mapping[str, int]) -> dict[int, float] | None:
        return self._topic.score_urls(links)

    def redirect(self, key: int, target_key: int) -> None:
        self._site.redirect(key, target_key)
        self._topic.redirect(key, target_key)

    def rerank(self) -> None:
        self._site.rerank()
        self._topic.rerank()

    def reset(self) -> None:
        self._site.reset()
        self._topic.reset()

    def clear_cache(self) -> None:
        self._site.clear_cache()
        self._topic.clear_cache()
