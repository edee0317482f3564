"""Classify pages, learn from them and score links. Nothing here touches the store."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from itertools import groupby
from typing import Self

import numpy as np

from sitevec.crawler.focus.topic import link_score, relevance
from sitevec.crawler.focus.topic.document import Document, FetchedDocument
from sitevec.crawler.focus.topic.lexicon import Floats, Lexicon
from sitevec.crawler.focus.topic.link_features import LinkFeatures, Records, link_codes, link_keys
from sitevec.crawler.focus.topic.statistics import TopicStatistics, TrainingPage, sigmoid

_HALF_LIFE = 60  # pages: early pages mislead once most relevant pages have been fetched
_PAGES = 4 * _HALF_LIFE
_NEWTON_STEPS = 3
# The prior's standard deviations in log odds: for the bias, and for a typical change in a signal.
_BIAS_STD, _SIGNAL_STD = 1.0, 0.15

_HOME = re.compile(r"https?://[^/]+/(index\.\w+)?")
_SEED_BONUS, _SEED_FLOOR = 3.0, 0.5  # log odds
_BY_SEEDS = {"bias": 0.5, "similarity to seeds": 7.0}
_WORDS_SHARE = 0.3  # of a page's log odds, where there are both examples and topic words
_NEAR_EXAMPLES = {"bias": 1.0, "similarity to seeds": 3.0}
_NEARER_WEIGHT = -3.0  # with counter-examples and words, but no examples
MAX_LINK_SCORE = 0.999  # Seeds and sitemaps go before any link.


def adapt(prior: Floats, stds: Floats, recent: Sequence[TrainingPage]) -> Floats:
    """Bayesian logistic regression of the latest pages' relevance on the signals of their links.

    Returns the most probable weights under a Gaussian prior. The first signal is the constant 1.
    """
    judged = [each for each in recent[-_PAGES:] if len(each.link_signals)]
    if not judged:
        return prior
    signals = np.array([each.link_signals for each in judged], float)
    relevance = np.array([each.relevance for each in judged])
    weights = 0.5 ** (np.arange(len(judged))[::-1] / _HALF_LIFE)
    offsets, means = signals @ prior, np.average(signals, 0, weights)
    # In these units the prior is a standard normal.
    scales = _SIGNAL_STD / stds
    means[0], scales[0] = 0, _BIAS_STD
    scaled, shift = (signals - means) * scales, np.zeros(len(prior))
    for _ in range(_NEWTON_STEPS):
        probability = sigmoid(offsets + scaled @ shift)
        gradient = scaled.T @ (weights * (relevance - probability)) - shift
        # The floor keeps a step from overshooting where the prior is confidently wrong.
        curvature = weights * (probability * (1 - probability)).clip(min=0.1)
        shift += np.linalg.solve((scaled.T * curvature) @ scaled + np.eye(len(prior)), gradient)
    adapted: Floats = prior + shift * scales
    adapted[0] -= means @ (shift * scales)
    return adapted


@dataclass(frozen=True)
class Weights:
    """Linear models shared by all topics. `python -m benchmarks.focus_fit` fits them."""

    words: dict[str, float]  # a page's relevance, by the topic's words alone
    page: dict[str, float]  # a page's relevance, by the words and the pages so far
    examples: dict[str, float]  # a page's relevance, by the user's examples and the pages so far
    link: dict[str, float]  # a link's score: the prior that `adapt` starts from
    std: dict[str, float]  # the standard deviation of each link signal

    @classmethod
    def shipped(cls) -> Self:
        return cls(**json.loads(files(__package__).joinpath("weights.json").read_text()))


def weigh(weights: Mapping[str, float], signals: Mapping[str, float]) -> float:
    log_odds = sum(weight * signals[name] for name, weight in weights.items())
    return float(min(log_odds, relevance.MAX_LOG_ODDS))


def _is_starting_point(page: FetchedDocument) -> bool:
    """Whether it is a seed that leads to the topic, and is no sample of it."""
    return page.is_seed and (page.evidence.is_hub or bool(_HOME.fullmatch(page.url)))


@dataclass
class Learner:
    lexicon: Lexicon
    weights: Weights = field(default_factory=Weights.shipped)
    stats: TopicStatistics = field(default_factory=TopicStatistics)
    _adapted: tuple[int, Floats] | None = None  # a page's number, and the link weights then

    def learn(self, batch: Sequence[FetchedDocument], features: LinkFeatures) -> list[TrainingPage]:
        """Classify a batch of pages, then update the statistics and the features of their links."""
        # The pages after an example are judged by it, even if they came in one batch.
        parts = groupby(batch, lambda page: page.label is None)
        return [each for _, pages in parts for each in self._learn(list(pages), features)]

    def _learn(self, batch: list[FetchedDocument], features: LinkFeatures) -> list[TrainingPage]:
        for language, pages in groupby(batch, lambda page: page.evidence.language):
            # Pairs, since an example may have another key than a link to it has.
            urls = [pair for page in pages for pair in ((page.url, page.key), *page.links.items())]
            features.add_urls(urls, self.lexicon, language)
        rows = features.rows(page.key for page in batch)
        records = features.records[rows]
        page_signals, judged = relevance.PageSignals(self.stats), []
        for page, record, link in zip(batch, records, self._link_signals(records), strict=True):
            linked = features.records["relevance"][features.rows(set(page.links.values()))]
            signals = page_signals.signals(
                page.evidence, len(linked), float(linked[linked > 0].sum())
            )
            judged.append(self.classify(page, signals, record, link))
        for each in judged:
            self.stats.add(self.stats.last + 1, each)
        features.records["relevance"][rows] = [each.relevance for each in judged]
        features.add_links(batch, judged, self.stats)
        return judged

    def classify(
        self, page: FetchedDocument, signals: dict[str, float], record: Records, link: Floats
    ) -> TrainingPage:
        document = page.evidence
        # Only a counter-example has no relevance at all, and it stays one if the crawl meets it.
        label = False if page.label is None and record["relevance"] == 0 else page.label
        if label is None:
            log_odds, in_core = self._log_odds(page, signals)
        else:
            log_odds = in_core = math.inf if label else -math.inf
        # Every article is more like a counter-example than like a list of links.
        misleads = label is None and bool(self.stats.counterexamples) and _is_starting_point(page)
        weight = 0.0 if misleads else sigmoid(log_odds)
        return TrainingPage(
            log_odds,
            seed_weight=weight * (page.is_seed or bool(label)),
            core_weight=weight * sigmoid(in_core),
            pinned=label is not None or (weight > 0.5 and self.stats.has_room_to_pin()),
            terms=document.terms,
            counts=document.counts,
            attributes=link_codes(record)[: 0 if label is False else None],
            link_signals=link[:0] if page.is_seed or label is not None else link,
            link_keys=link_keys(record),
            opening_keys=document.opening_keys,
        )

    def _log_odds(self, page: FetchedDocument, signals: dict[str, float]) -> tuple[float, float]:
        """That a page is on topic, and the same by only what the user gave, which cannot drift."""
        document, penalty = page.evidence, relevance.avoid_penalty(page.evidence)
        by_words = weigh(self.weights.words, signals) - penalty
        log_odds = weigh(self.weights.page, signals)
        if self.stats.examples:
            share = _WORDS_SHARE if len(document.topic) else 0
            log_odds = share * log_odds + (1 - share) * weigh(self.weights.examples, signals)
            return log_odds - penalty, weigh(_NEAR_EXAMPLES, signals) - penalty
        if not page.is_seed:
            if self._seeds_lack_topic_words(document):
                log_odds = max(log_odds, weigh(_BY_SEEDS, signals))
            log_odds += _NEARER_WEIGHT * signals["nearer to a counter-example"]
            return log_odds - penalty, by_words
        if _is_starting_point(page):
            return by_words, by_words
        return max(by_words + _SEED_BONUS, _SEED_FLOOR), by_words

    def _seeds_lack_topic_words(self, document: Document) -> bool:
        """Whether several seeds define the topic, though none of them uses its words."""
        stats = self.stats
        return stats.totals.seeds > 1 and not stats.words(document.topic).seeds.any()

    def score_links(self, records: Records) -> Floats:
        """The probability that each record's page is on topic."""
        log_odds = self._link_signals(records) @ self._link_weights()
        return MAX_LINK_SCORE * sigmoid(log_odds - link_score.avoid_penalty(records))

    def _link_signals(self, records: Records) -> Floats:
        signals = link_score.link_signals(records, self.stats, self.lexicon)
        return np.array([signals[name] for name in self.weights.link]).T

    def _link_weights(self) -> Floats:
        if self._adapted is None or self._adapted[0] != self.stats.last:
            prior = np.array(list(self.weights.link.values()), float)
            stds = np.array([self.weights.std[name] for name in self.weights.link])
            self._adapted = self.stats.last, adapt(prior, stds, self.stats.latest())
        return self._adapted[1]
