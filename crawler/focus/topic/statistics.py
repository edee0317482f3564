"""Term and link statistics for a topic, summed over a bounded set of fetched pages."""

import math
import struct
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self, TypeVar

import numpy as np

from sitevec.crawler.focus.topic.embeddings import DIMENSIONS, EmbeddingKeys, Vectors, embed, unit
from sitevec.crawler.focus.topic.lexicon import CODES, Codes, Floats

# The columns of a word's row. DF counts the pages that use the word, each by its relevance, by the
# rest of it, and by its soft relevance. TF counts the word's uses. The last four are the centroids.
DF_ON, DF_OFF, DF_SOFT, TF_ON, ON, CORE, SEEDS, OFF = COLUMNS = range(8)

RECENT_PAGES = 1000
_PINNED_PAGES = 100
_HEADER = struct.Struct("<3d?4I")

Number = TypeVar("Number", float, Floats)


class Totals(NamedTuple):
    """Sums over the pages, of their weights in each centroid and of their sizes."""

    on: float = 0.0
    core: float = 0.0
    seeds: float = 0.0
    off: float = 0.0
    size_on: float = 1.0  # in pages of 500 terms
    size_off: float = 1.0


class WordSums:
    """The rows of some words. Looking them up is slow, so all weights share one copy."""

    def __init__(self, rows: Floats, totals: Totals) -> None:
        self._rows = rows
        self._totals = totals
        self.df_on, self.df_off = rows[..., DF_ON], rows[..., DF_OFF]
        self.tf_on, self.seeds = rows[..., TF_ON], rows[..., SEEDS]

    def idf(self) -> Floats:
        """Counted on off-topic pages only, since a focused crawl makes topic words common."""
        return np.log((self._totals.off + 2) / (self.df_off + 0.5))

    def log_ratio(self) -> Floats:
        """How much likelier each word is on topic than off; 0 for a word not yet seen."""
        size_on, size_off = self._totals.size_on, self._totals.size_off
        pages = self.df_on + self.df_off
        prior = pages * (2 / (size_on + size_off)) + 0.1
        ratio = (self.df_on + prior) / (self.df_off + prior) * ((size_off + 2) / (size_on + 2))
        return np.where(pages > 1e-6, np.log(ratio), 0.0)

    def rocchio(self) -> Floats:
        """Rocchio's weights, which favour the words that the topic uses most."""
        rows, totals = self._rows, self._totals
        return rows[..., ON] / (totals.on + 1) - rows[..., OFF] / (totals.off + 1)

    def relevance(self, mean: float) -> Floats:
        """The mean soft relevance of the pages that use each word, less the overall `mean`."""
        pages = self.df_on + self.df_off
        return (self._rows[..., DF_SOFT] - pages * mean) / (pages + 1)

    def centroid_products(self, query: Floats) -> Floats:
        """The product of a weight for each word with the core, the seeds and the rest."""
        products: Floats = (query @ self._rows)[CORE:]
        return products


def sigmoid(log_odds: Number) -> Number:
    probability: Number = (1 + np.tanh(log_odds / 2)) / 2
    return probability


def log_tf_vector(counts: Floats) -> Floats:
    damped = np.log1p(counts)
    return damped / (math.sqrt(damped @ damped) or 1.0)


@dataclass(frozen=True)
class TrainingPage:
    """One fetched page as training data, labelled with its estimated relevance."""

    log_odds: float  # that it is on topic; infinite for an example or a counter-example
    seed_weight: float  # its weight in the centroid of the seeds
    core_weight: float  # its weight in the centroid of the core: relevant pages with topic words
    pinned: bool  # the first relevant pages, and those that the user labelled, never expire
    terms: Codes
    counts: Floats
    attributes: Codes  # of the links that led to it
    link_signals: Floats  # of the same links; empty for a seed
    link_keys: EmbeddingKeys
    opening_keys: EmbeddingKeys

    @cached_property
    def relevance(self) -> float:
        return sigmoid(self.log_odds)

    @cached_property
    def soft_relevance(self) -> float:
        """Relevance on a flatter sigmoid, which still tells near misses from unrelated pages."""
        return sigmoid(self.log_odds / 3 + 0.5)

    @cached_property
    def vector(self) -> Floats:
        return log_tf_vector(self.counts)

    @cached_property
    def embeddings(self) -> Vectors:
        """Two rows: the link that led to the page, and the page's first words."""
        return np.array([embed(self.link_keys), embed(self.opening_keys)])

    def pack(self) -> bytes:
        numbers = self.log_odds, self.seed_weight, self.core_weight, self.pinned
        arrays: tuple[Codes | Floats, ...]
        arrays = self.terms, self.counts, self.attributes, self.link_keys, self.opening_keys
        head = _HEADER.pack(*numbers, *(array.size for array in arrays[1:]))
        whole = np.concatenate(arrays).astype("<u4")
        return head + whole.tobytes() + self.link_signals.astype("<f8").tobytes()

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        log_odds, seed_weight, core_weight, pinned, *sizes = _HEADER.unpack_from(packed)
        *cuts, end = np.cumsum([sizes[0], *sizes])
        whole = np.frombuffer(packed, "<u4", end, _HEADER.size)
        link = np.frombuffer(packed[_HEADER.size + whole.nbytes :], "<f8")
        terms, counts, attributes, *keys = np.split(whole, cuts)
        numbers = log_odds, seed_weight, core_weight, pinned
        return cls(*numbers, terms, counts.astype(float), attributes, link, *keys)


class TopicStatistics:
    """Each page counts as on topic by its relevance, and as off topic by the rest."""

    def __init__(self) -> None:
        self.pinned: list[TrainingPage] = []  # the first relevant pages, examples included
        self.examples: list[TrainingPage] = []
        self.counterexamples: list[TrainingPage] = []
        self._recent: dict[int, TrainingPage] = {}
        self.last = 0  # the number of the latest page
        self.totals = Totals()
        # The sums of one code lie side by side in memory, since they are used together.
        self._words = np.zeros((CODES, len(COLUMNS)))
        self._links = np.zeros((CODES, 2))  # trials and rewards, by attribute
        self._trials = self._rewards = 0.0
        self._embeddings_on = self._embeddings_off = np.zeros((2, DIMENSIONS), np.float32)

    def add(self, number: int, page: TrainingPage) -> None:
        self.last = number
        self._count(page, 1)
        self._recent[number] = page
        if page.pinned and page.relevance > 0.5:
            self.pinned.append(page)
        if math.isinf(page.log_odds):
            (self.examples if page.log_odds > 0 else self.counterexamples).append(page)
        while (oldest := next(iter(self._recent))) <= number - RECENT_PAGES:
            if not (expired := self._recent.pop(oldest)).pinned:
                self._count(expired, -1)

    def _count(self, page: TrainingPage, sign: int) -> None:
        on, off = sign * page.relevance, sign * (1 - page.relevance)
        core, seeds = sign * page.core_weight, sign * page.seed_weight
        soft, size = sign * page.soft_relevance, len(page.terms) / 500
        once, vector = np.ones(len(page.terms)), page.vector
        # In the order of `COLUMNS`.
        values = np.array([once, once, once, page.counts, vector, vector, vector, vector])
        values *= np.array([on, off, soft, on, on, core, seeds, off])[:, None]
        _add_rows(self._words, page.terms, values.T)
        _add_rows(self._links, page.attributes, np.array([sign, soft]))
        # Rounding must not leave a sum below zero when its last page expires.
        steps = zip(self.totals, (on, core, seeds, off, on * size, off * size), strict=True)
        self.totals = Totals(*(max(total + step, 0.0) for total, step in steps))
        self._trials, self._rewards = self._trials + sign, max(self._rewards + soft, 0.0)
        self._embeddings_on = self._embeddings_on + on * page.embeddings
        self._embeddings_off = self._embeddings_off + off * page.embeddings

    def has_room_to_pin(self) -> bool:
        return len(self.pinned) < _PINNED_PAGES

    @property
    def unlabelled(self) -> int:
        """How many pages there have been besides the examples and counter-examples."""
        return self.last - len(self.examples) - len(self.counterexamples)

    def latest(self) -> list[TrainingPage]:
        return list(self._recent.values())

    def words(self, codes: Codes) -> WordSums:
        return WordSums(self._words.take(codes, axis=0), self.totals)

    def topic_directions(self) -> Vectors:
        """Mean on-topic less mean off-topic embedding: a row for links, one for first words."""
        on, off = self.totals.on + 0.5, self.totals.off + 3
        confidence = self.totals.on / on  # 0 until there is a relevant page
        return confidence * unit(self._embeddings_on / on - self._embeddings_off / off)

    def reward(self, attributes: Codes, smoothing: float) -> Floats:
        """The mean soft relevance of the pages reached by links with each attribute.

        It is relative to the overall mean. `smoothing` is in pages.
        """
        rows = self._links.take(attributes, axis=0)
        trials, rewards = rows[..., 0], rows[..., 1]
        return (rewards - trials * self.mean_reward()) / (trials + smoothing)

    def mean_reward(self) -> float:
        return self._rewards / (self._trials or 1.0)


def _add_rows(table: Floats, codes: Codes, values: Floats) -> None:
    """`table[codes] += values`. Numpy writes rows far faster when it sees each as one item."""
    rows = table.take(codes, axis=0)
    rows += values
    whole = np.dtype((np.void, table.strides[0]))
    table.view(whole).put(codes, rows.view(whole))
