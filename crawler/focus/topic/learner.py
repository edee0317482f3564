"""Judging pages, learning from them and scoring links, apart from where any of it is kept."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Self

import numpy as np

from sitevec.crawler.focus.topic import promise, relevance
from sitevec.crawler.focus.topic.leads import Leads, Records
from sitevec.crawler.focus.topic.lexicon import Floats, Lexicon
from sitevec.crawler.focus.topic.memory import Lesson, Memory, Number, sigmoid
from sitevec.crawler.focus.topic.reading import Reading, describe_url
from sitevec.crawler.frontier.guide import Sighting

_SEED_LOG_ODDS = 3.0
MAX_PROMISE = 0.999  # Seeds and sitemaps go before any link.


@dataclass(frozen=True)
class Weights:
    """Linear models that belong to no topic. `python -m benchmarks.focus_fit` fits them."""

    words: dict[str, float]  # a page's relevance, by the topic's words alone
    page: dict[str, float]  # and with all that was learned
    link: dict[str, float]  # the order of links
    chance: dict[str, float]  # from that order to a probability

    @classmethod
    def shipped(cls) -> Self:
        return cls(**json.loads(files(__package__).joinpath("weights.json").read_text()))


def weigh(weights: Mapping[str, float], signals: Mapping[str, Number]) -> Number:
    total: Number = np.sum([weight * signals[name] for name, weight in weights.items()], axis=0)
    return total


@dataclass
class Learner:
    lexicon: Lexicon
    weights: Weights = field(default_factory=Weights.shipped)
    memory: Memory = field(default_factory=Memory)

    def open_leads(self, leads: Leads, links: Mapping[str, int], language: str | None) -> None:
        new = {key: url for url, key in links.items() if key not in leads}
        leads.open({key: describe_url(url, self.lexicon, language) for key, url in new.items()})

    def learn(self, wave: Sequence[Sighting[Reading]], leads: Leads) -> list[Lesson]:
        """Judge a wave of pages, remember them, and add what they say to the leads."""
        likeness, lessons = relevance.Likeness(self.memory), []
        for page in wave:
            self.open_leads(leads, {page.url: page.key} | page.links, page.evidence.language)
            linked = leads.records["relevance"][leads.rows(set(page.links.values()))]
            signals = likeness.signals(page.evidence, len(linked), float(np.nansum(linked)))
            lessons.append(self.judge(page, signals, leads))
        for page, lesson in zip(wave, lessons, strict=True):
            self.memory.add(self.memory.last + 1, lesson)
            leads.records["relevance"][leads.rows([page.key])] = lesson.relevance
        for page, lesson in zip(wave, lessons, strict=True):
            leads.add_links(page.key, page.evidence, page.links, lesson, self.memory)
        return lessons

    def judge(self, page: Sighting[Reading], signals: dict[str, float], leads: Leads) -> Lesson:
        reading, aversion = page.evidence, relevance.aversion(page.evidence)
        by_words = weigh(self.weights.words, signals) - aversion
        if page.is_seed:
            # A home page says where to start, but only a page of prose is meant as an example.
            log_odds = by_words + (0 if reading.is_hub else _SEED_LOG_ODDS)
        else:
            log_odds = weigh(self.weights.page, signals) - aversion
        chance = sigmoid(log_odds)
        return Lesson(
            log_odds,
            as_seed=chance * page.is_seed,
            as_core=chance * sigmoid(by_words),
            pinned=chance > 0.5 and self.memory.has_room_to_pin(),
            terms=reading.terms,
            counts=reading.counts,
            cues=leads.cues(page.key),
        )

    def promise(self, leads: Records) -> Floats:
        """The chance that each lead's page is on topic."""
        score = weigh(self.weights.link, promise.link_signals(leads, self.memory))
        log_odds = weigh(self.weights.chance, self.chance_signals(score)) - promise.aversion(leads)
        return MAX_PROMISE * sigmoid(log_odds)

    def chance_signals(self, score: Floats) -> dict[str, Floats]:
        """As a topic runs dry, the best link that is left is worth less than its score says."""
        ones = np.ones_like(score)
        harvest = np.log(self.memory.recent_harvest() + 0.02)
        return {"bias": ones, "score": score, "recent harvest": harvest * ones}
