"""The signs that a page is on topic. `weights.json` says how much each counts."""

import math

import numpy as np

from sitevec.crawler.focus.topic.lexicon import AVOIDED, Codes, Floats, is_topical
from sitevec.crawler.focus.topic.memory import Lesson, Memory, unit_vector
from sitevec.crawler.focus.topic.reading import Reading

MAX_LOG_ODDS = 6.0
_EXEMPLARS = 16


def word_signals(page: Reading) -> dict[str, float]:
    """What the topic's own words say. Nothing learned enters here, so this cannot drift."""
    length = page.counts.sum()
    uses = np.array([page.counts[page.terms == word].sum() for word in page.topic])
    hundreds = (length + 200) / 100
    return {
        "bias": 1.0,
        "any topic word": math.log((uses.sum() + 0.5) / hundreds),
        "every topic word": np.log((uses + 0.3) / hundreds).mean() + 2,
        "topic in title": math.sqrt(np.isin(page.topic, page.title).mean()),
        "topic in opening": math.log1p(is_topical(page.opening).sum()),
        "length": math.log(length + 50) - 7,
    }


def aversion(page: Reading) -> float:
    """The log odds that unwanted words cost. One for every three topic words rules a page out."""
    unwanted = page.counts[page.terms == AVOIDED].sum()
    wanted = page.counts[is_topical(page.terms)].sum()
    return float(MAX_LOG_ODDS * (4 * unwanted / (unwanted + wanted + 3) + (AVOIDED in page.title)))


class Likeness:
    """Compares pages with the centroids as they stand, on the scale of a typical relevant page."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._centroids = memory.core, memory.seeds, memory.off
        exemplars = memory.pinned[:_EXEMPLARS]
        self._typical = np.ones(3)
        if exemplars:
            likenesses = [self._to_others(lesson) for lesson in exemplars]
            core, seeds, _ = np.average(likenesses, 0, [each.relevance for each in exemplars])
            self._typical = np.array([core, seeds, core]) + 1e-6
        # A centroid of few pages says little.
        weights = np.array([centroid.weight for centroid in self._centroids])
        self._trust = bool(exemplars) * weights / (weights + 0.5)

    def signals(self, page: Reading, links: int, relevant_links: float) -> dict[str, float]:
        words = word_signals(page)
        likeness = self._to_centroids(page.terms, page.counts, np.zeros(3))
        core, seeds, off = self._trust * np.log(likeness / self._typical + 0.1)
        return words | {
            "like the core": core,
            "like the seeds": seeds,
            "like pages off topic": off,
            "topic words, for want of examples": (1 - self._trust[0]) * words["every topic word"],
            "length, beside examples": self._trust[0] * words["length"],
            "opening": self._memory.log_ratio(page.opening).sum() / (len(page.opening) + 5),
            "links to relevant pages": math.log((relevant_links + 0.5) / (links + 5)) + 2.5,
        }

    def _to_others(self, lesson: Lesson) -> Floats:
        own = np.array([lesson.as_core, lesson.as_seed, 1 - lesson.relevance])
        return self._to_centroids(lesson.terms, lesson.counts, own)

    def _to_centroids(self, terms: Codes, counts: Floats, own: Floats) -> Floats:
        """Mean TF-IDF products with each centroid's pages, less the page's `own` weight in it."""
        vector, rarity = unit_vector(counts), self._memory.rarity(terms)
        query = vector * rarity**2 / (np.linalg.norm(vector * rarity) or 1.0)
        itself = query @ vector
        sums = np.array([query @ centroid[terms] for centroid in self._centroids]) - own * itself
        weights = np.array([centroid.weight for centroid in self._centroids]) - own
        # With no other page to go by, expect a tenth of its likeness to itself.
        means: Floats = (sums + 0.01 * itself) / (weights + 0.1)
        return means.clip(min=0)
