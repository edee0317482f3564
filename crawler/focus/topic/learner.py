"""Judging pages, learning from them and scoring links, apart from where any of it is kept."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Self

import numpy as np

from sitevec.crawler.focus.topic import promise, relevance
from sitevec.crawler.focus.topic.adaptation import adapt
from sitevec.crawler.focus.topic.leads import Leads, Records, link_senses
from sitevec.crawler.focus.topic.lexicon import Floats, Lexicon
from sitevec.crawler.focus.topic.memory import Lesson, Memory, sigmoid
from sitevec.crawler.focus.topic.reading import Reading, describe_url
from sitevec.crawler.frontier.strategy import FetchedPage

_HOME = re.compile(r"https?://[^/]+/(index\.\w+)?")
_SEED_BONUS, _SEED_FLOOR = 3.0, 0.5  # log odds
_BY_EXAMPLE = {"bias": 0.5, "like the seeds": 7.0}
MAX_PROMISE = 0.999  # Seeds and sitemaps go before any link.


@dataclass(frozen=True)
class Weights:
    """Linear models that belong to no topic. `python -m benchmarks.focus_fit` fits them."""

    words: dict[str, float]  # a page's relevance, by the topic's words alone
    page: dict[str, float]  # and with all that was learned
    link: dict[str, float]  # a link's promise, until the crawl has learned better
    spread: dict[str, float]  # how much each signal of a link tends to vary

    @classmethod
    def shipped(cls) -> Self:
        return cls(**json.loads(files(__package__).joinpath("weights.json").read_text()))


def weigh(weights: Mapping[str, float], signals: Mapping[str, float]) -> float:
    log_odds = sum(weight * signals[name] for name, weight in weights.items())
    return float(min(log_odds, relevance.MAX_LOG_ODDS))


@dataclass
class Learner:
    lexicon: Lexicon
    weights: Weights = field(default_factory=Weights.shipped)
    memory: Memory = field(default_factory=Memory)
    _adapted: tuple[int, Floats] | None = None  # the link weights, as of that lesson

    def open_leads(self, leads: Leads, links: Mapping[str, int], language: str | None) -> None:
        new = {key: url for url, key in links.items() if key not in leads}
        leads.open({key: describe_url(url, self.lexicon, language) for key, url in new.items()})

    def learn(self, wave: Sequence[FetchedPage[Reading]], leads: Leads) -> list[Lesson]:
        """Judge a wave of pages, remember them, and add what they say to the leads."""
        for page in wave:
            self.open_leads(leads, {page.url: page.key} | page.links, page.evidence.language)
        links = self._link_signals(leads.records[leads.rows(page.key for page in wave)])
        likeness, lessons = relevance.Likeness(self.memory), []
        for page, link in zip(wave, links, strict=True):
            linked = leads.records["relevance"][leads.rows(set(page.links.values()))]
            signals = likeness.signals(page.evidence, len(linked), float(np.nansum(linked)))
            lessons.append(self.judge(page, signals, leads, link))
        for page, lesson in zip(wave, lessons, strict=True):
            self.memory.add(self.memory.last + 1, lesson)
            leads.records["relevance"][leads.rows([page.key])] = lesson.relevance
        for page, lesson in zip(wave, lessons, strict=True):
            leads.add_links(page.key, page.evidence, page.links, lesson, self.memory)
        return lessons

    def judge(
        self, page: FetchedPage[Reading], signals: dict[str, float], leads: Leads, link: Floats
    ) -> Lesson:
        reading, aversion = page.evidence, relevance.aversion(page.evidence)
        by_words = weigh(self.weights.words, signals) - aversion
        if not page.is_seed:
            log_odds = weigh(self.weights.page, signals)
            if self._has_only_examples(reading):
                log_odds = max(log_odds, weigh(_BY_EXAMPLE, signals))
            log_odds -= aversion
        elif reading.is_hub or _HOME.fullmatch(page.url):
            log_odds = by_words  # It says where to start, but is not meant as an example.
        else:
            log_odds = max(by_words + _SEED_BONUS, _SEED_FLOOR)
        chance = sigmoid(log_odds)
        return Lesson(
            log_odds,
            as_seed=chance * page.is_seed,
            as_core=chance * sigmoid(by_words),
            pinned=chance > 0.5 and self.memory.has_room_to_pin(),
            terms=reading.terms,
            counts=reading.counts,
            cues=leads.cues(page.key),
            link=link[:0] if page.is_seed else link,
            link_senses=link_senses(leads.records[leads.rows([page.key])])[0],
            opening_senses=reading.opening_senses,
        )

    def _has_only_examples(self, reading: Reading) -> bool:
        """Whether several seeds show a topic without using any of its words."""
        seeds = self.memory.seeds
        return seeds.weight > 1 and not seeds[reading.topic].any()

    def promise(self, leads: Records) -> Floats:
        """The chance that each lead's page is on topic."""
        log_odds = self._link_signals(leads) @ self._link_weights()
        return MAX_PROMISE * sigmoid(log_odds - promise.aversion(leads))

    def _link_signals(self, leads: Records) -> Floats:
        signals = promise.link_signals(leads, self.memory, self.lexicon.meaning)
        return np.column_stack([signals[name] for name in self.weights.link])

    def _link_weights(self) -> Floats:
        if self._adapted is None or self._adapted[0] != self.memory.last:
            prior = np.array(list(self.weights.link.values()), float)
            spreads = np.array([self.weights.spread[name] for name in self.weights.link])
            self._adapted = self.memory.last, adapt(prior, spreads, self.memory.latest())
        return self._adapted[1]
