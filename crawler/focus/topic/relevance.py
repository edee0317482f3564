"""The signals that predict whether a page is on topic. See `weights.json`."""

import math

import numpy as np

from sitevec.crawler.focus.topic.document import Document
from sitevec.crawler.focus.topic.lexicon import (
    AVOIDED,
    FIRST_TOPIC_WORD,
    Codes,
    Floats,
    is_topical,
    reserved_counts,
)
from sitevec.crawler.focus.topic.statistics import Example, TopicStatistics, log_tf_vector

MAX_LOG_ODDS = 6.0
_REFERENCE_PAGES = 16


def word_signals(page: Document) -> dict[str, float]:
    """Signals from the topic's own words. They use nothing learned, so they cannot drift."""
    length = page.counts.sum()
    counts = reserved_counts(page.terms, page.counts)[page.topic]
    in_title = set(page.title.tolist()).intersection(page.topic.tolist())
    hundreds = (length + 200) / 100
    return {
        "bias": 1.0,
        "any topic word": math.log((counts.sum() + 0.5) / hundreds),
        "every topic word": np.log((counts + 0.3) / hundreds).sum() / len(counts) + 2,
        "topic in title": math.sqrt(len(in_title) / len(counts)),
        "topic in opening": math.log1p(np.count_nonzero(is_topical(page.opening))),
        "length": math.log(length + 50) - 7,
    }


def avoid_penalty(page: Document) -> float:
    """The log odds to subtract for `avoid` words. One per three topic words rules a page out."""
    counts = reserved_counts(page.terms, page.counts)
    unwanted, wanted = counts[AVOIDED], counts[FIRST_TOPIC_WORD:].sum()
    return float(MAX_LOG_ODDS * (4 * unwanted / (unwanted + wanted + 3) + (AVOIDED in page.title)))


class PageSignals:
    """All signals of a page. Similarity to a centroid is relative to a typical relevant page's."""

    def __init__(self, stats: TopicStatistics) -> None:
        self._memory = stats
        self._weights = np.array([stats.totals.core, stats.totals.seeds, stats.totals.off])
        references = stats.pinned[:_REFERENCE_PAGES]
        self._typical = np.ones(3)
        if references:
            similarities = [self._leave_one_out(example) for example in references]
            core, seeds, _ = np.average(similarities, 0, [each.relevance for each in references])
            self._typical = np.array([core, seeds, core]) + 1e-6
        # A centroid of few pages says little.
        self._confidence = bool(references) * self._weights / (self._weights + 0.5)

    def signals(self, page: Document, links: int, relevant_links: float) -> dict[str, float]:
        words = word_signals(page)
        similarity = self._to_centroids(page.terms, log_tf_vector(page.counts), np.zeros(3))
        core, seeds, off = self._confidence * np.log(similarity / self._typical + 0.1)
        return words | {
            "similarity to core": core,
            "similarity to seeds": seeds,
            "similarity to off-topic pages": off,
            "topic words, without examples": (1 - self._confidence[0]) * words["every topic word"],
            "length, with examples": self._confidence[0] * words["length"],
            "opening": self._memory.words(page.opening).log_ratio().sum() / (len(page.opening) + 5),
            "links to relevant pages": math.log((relevant_links + 0.5) / (links + 5)) + 2.5,
        }

    def _leave_one_out(self, example: Example) -> Floats:
        own = np.array([example.core_weight, example.seed_weight, 1 - example.relevance])
        return self._to_centroids(example.terms, example.vector, own)

    def _to_centroids(self, terms: Codes, vector: Floats, own: Floats) -> Floats:
        """Mean TF-IDF products with each centroid's pages, less the page's `own` weight in it."""
        words = self._memory.words(terms)
        idf = words.idf()
        weighted = vector * idf
        query = weighted * idf / (math.sqrt(weighted @ weighted) or 1.0)
        itself = query @ vector
        sums = words.centroid_products(query) - own * itself
        # Smoothing: an empty centroid gives a tenth of the page's similarity to itself.
        means: Floats = (sums + 0.01 * itself) / (self._weights - own + 0.1)
        return np.maximum(means, 0)
