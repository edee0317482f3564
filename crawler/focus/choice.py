"""Which guide a crawl's arguments ask for."""

from collections.abc import Mapping, Sequence
from typing import Any

from sitevec.crawler.arguments import Arguments
from sitevec.crawler.frontier.guide import Advice, Appraiser, Guide, Sighting
from sitevec.crawler.scope import ScopeKind
from sitevec.features.extraction import Features
from sitevec.features.page import Page
from sitevec.features.store.database import Database


def choose_guide(db: Database, arguments: Arguments) -> Guide[Any] | None:
    # Imported here, so that a plain crawl does not wait for them.
    topic: Guide[Any] | None = None
    site: Guide[Any] | None = None
    if arguments.topic:
        from sitevec.crawler.focus.topic.guide import TopicGuide

        topic = TopicGuide(db, arguments.topic, arguments.avoid or "")
    if arguments.scope is ScopeKind.SITE:
        from sitevec.crawler.focus.site import SiteGuide

        site = SiteGuide(db)
    return TopicWithinSite(topic, site) if topic and site else topic or site


class TopicWithinSite:
    """The site's guide says which pages count, and the topic's in which order they come."""

    def __init__(self, topic: Guide[Any], site: Guide[Any]) -> None:
        self._topic = topic
        self._site = site
        self.wave = min(topic.wave, site.wave)

    def study(self, page: Page, features: Features) -> tuple[Any, Any]:
        return self._topic.study(page, features), self._site.study(page, features)

    def advise(self, sightings: Sequence[Sighting[tuple[Any, Any]]]) -> list[Advice]:
        verdicts = self._site.advise([_part(each, 1, each.links) for each in sightings])
        seen = zip(sightings, verdicts, strict=True)
        scores = self._topic.advise(
            [_part(each, 0, {} if verdict.outside else each.links) for each, verdict in seen]
        )
        return [
            Advice(score.relevance, verdict.outside, score.promise)
            for score, verdict in zip(scores, verdicts, strict=True)
        ]

    def appraise(self, links: Mapping[str, int]) -> dict[int, float]:
        return self._topic.appraise(links) if isinstance(self._topic, Appraiser) else {}

    def redirect(self, key: int, target_key: int) -> None:
        self._site.redirect(key, target_key)
        self._topic.redirect(key, target_key)

    def revise(self) -> None:
        self._site.revise()
        self._topic.revise()

    def reset(self) -> None:
        self._site.reset()
        self._topic.reset()

    def forget(self) -> None:
        self._site.forget()
        self._topic.forget()


def _part(sighting: Sighting[tuple[Any, Any]], index: int, links: dict[str, int]) -> Sighting[Any]:
    evidence = sighting.evidence[index]
    return Sighting(sighting.key, sighting.url, sighting.depth, sighting.is_seed, evidence, links)
