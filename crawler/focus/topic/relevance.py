"""The signals that predict whether a page is on topic. See `weights.json`."""

import math

import numpy as np

from sitevec.crawler.focus.topic.document import Document
from sitevec.crawler.focus.topic.lexicon import (
    AVOIDED,
    BLANK,
    CODES,
    FIRST_TOPIC_WORD,
    Codes,
    Floats,
    is_topical,
    reserved_counts,
)
from sitevec.crawler.focus.topic.statistics import TopicStatistics, TrainingPage, log_tf_vector

MAX_LOG_ODDS = 6.0
_REFERENCE_PAGES = 16
_FEW_OFF_TOPIC = 2  # pages
_USUAL_COSINE = 0.2  # of two pages on one topic, for a crawl with no example to measure it on
_COMPARED = 50  # examples, and as many counter-examples. Any others count in the centroids only.


def word_signals(page: Document) -> dict[str, float]:
    """Signals from the topic's own words. They use nothing learned, so they cannot drift."""
    length = page.counts.sum()
    # A crawl by examples may have no words. It counts as having one that no page uses.
    counts = reserved_counts(page.terms, page.counts)[page.topic if len(page.topic) else [BLANK]]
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


def _topic_share(page: Document | TrainingPage) -> float:
    return float(page.counts[is_topical(page.terms)].sum() / (page.counts.sum() + 1) + 1e-3)


class PageSignals:
    """All signals of a page. Similarity to a centroid is relative to a typical relevant page's."""

    def __init__(self, stats: TopicStatistics) -> None:
        self._stats = stats
        self._weights = np.array([stats.totals.core, stats.totals.seeds, stats.totals.off])
        references = stats.pinned[:_REFERENCE_PAGES]
        self._typical = np.ones(3)
        if references:
            similarities = [self._leave_one_out(page) for page in references]
            means = np.average(similarities, 0, [each.relevance for each in references])
            self._typical = means[[0, 1, 0]] + 1e-6  # Off-topic pages go by the core's scale.
        # A centroid of few pages says little.
        self._confidence = bool(references) * self._weights / (self._weights + 0.5)
        is_early = references and stats.totals.off < _FEW_OFF_TOPIC
        self._usual_share = np.mean([_topic_share(each) for each in references]) if is_early else 0
        seeds = [page for page in references if page.seed_weight] if stats.counterexamples else []
        self._labelled = [
            [(page.terms, self._tf_idf(page)) for page in pages[:_COMPARED]]
            for pages in (stats.examples or seeds, stats.counterexamples)
        ]

    def signals(self, page: Document, links: int, relevant_links: float) -> dict[str, float]:
        words = word_signals(page)
        similarity = self._to_centroids(page.terms, log_tf_vector(page.counts), np.zeros(3))
        relative = similarity / self._typical
        if self._usual_share:
            # Only pages off topic show which words all of a site's pages use. Until there are
            # some, a page with far fewer topic words than usual gets little for its similarity.
            relative = relative.clip(max=3 * _topic_share(page) / self._usual_share)
        core, seeds, off = self._confidence * np.log(relative + 0.1)
        return words | {
            "similarity to core": core,
            "similarity to seeds": seeds,
            "similarity to off-topic pages": off,
            "topic words, at first": (1 - self._confidence[0]) * words["every topic word"],
            "length, later": self._confidence[0] * words["length"],
            "opening": self._stats.words(page.opening).log_ratio().sum() / (len(page.opening) + 5),
            "links to relevant pages": math.log((relevant_links + 0.5) / (links + 5)) + 2.5,
            "nearer to a counter-example": self._nearer_to_counterexample(page),
        }

    def _nearer_to_counterexample(self, page: Document) -> float:
        """By how much the nearest counter-example beats the nearest example, as a log ratio."""
        if not self._stats.counterexamples:
            return 0.0
        weights = np.zeros(CODES)
        weights[page.terms] = self._tf_idf(page)
        wanted, unwanted = (
            max((weights[terms] @ vector for terms, vector in pages), default=_USUAL_COSINE)
            for pages in self._labelled
        )
        return max(math.log((unwanted + 0.02) / (wanted + 0.02)), 0)

    def _tf_idf(self, page: Document | TrainingPage) -> Floats:
        weighted = np.log1p(page.counts) * self._stats.words(page.terms).idf()
        return weighted / (math.sqrt(weighted @ weighted) or 1.0)

    def _leave_one_out(self, page: TrainingPage) -> Floats:
        own = np.array([page.core_weight, page.seed_weight, 1 - page.relevance])
        return self._to_centroids(page.terms, page.vector, own)

    def _to_centroids(self, terms: Codes, vector: Floats, own: Floats) -> Floats:
        """Mean TF-IDF products with each centroid's pages, less the page's `own` weight in it."""
        words = self._stats.words(terms)
        idf = words.idf()
        weighted = vector * idf
        query = weighted * idf / (math.sqrt(weighted @ weighted) or 1.0)
        itself = query @ vector
        sums = words.centroid_products(query) - own * itself
        # Smoothing: an empty centroid gives a tenth of the page's similarity to itself.
        means: Floats = (sums + 0.01 * itself) / (self._weights - own + 0.1)
        return np.maximum(means, 0)
