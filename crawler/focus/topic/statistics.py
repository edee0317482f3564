"""Term and link statistics for a topic, summed over a bounded set of fetched pages."""

import struct
from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeVar

import numpy as np

from sitevec.crawler.focus.topic.embeddings import DIMENSIONS, EmbeddingKeys, Vectors, embed, unit
from sitevec.crawler.focus.topic.lexicon import CODES, Codes, Floats, as_index

RECENT_PAGES = 1000
_PINNED_PAGES = 100
_HEADER = struct.Struct("<3d?4I")

Number = TypeVar("Number", float, Floats)


def sigmoid(log_odds: Number) -> Number:
    probability: Number = (1 + np.tanh(log_odds / 2)) / 2
    return probability


def log_tf_vector(counts: Floats) -> Floats:
    damped = np.log1p(counts)
    return damped / (np.linalg.norm(damped) or 1.0)


@dataclass(frozen=True)
class Example:
    """One fetched page as a training example, labelled with its estimated relevance."""

    log_odds: float  # that it is on topic
    seed_weight: float  # its weight in the centroid of the seeds
    core_weight: float  # its weight in the centroid of the core: relevant pages with topic words
    pinned: bool  # the first relevant pages never expire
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


class WeightedSum:
    """A weighted sum of sparse vectors, and the sum of the weights."""

    def __init__(self, zeros: Floats) -> None:
        self._sums = zeros
        self.weight = 0.0

    def add(self, codes: Codes, weight: float, values: Floats | float = 1.0) -> None:
        self._sums[codes] += weight * values
        self.weight = max(self.weight + weight, 0.0)

    def __getitem__(self, codes: Codes) -> Floats:
        return self._sums[codes]


class TopicStatistics:
    """Each page counts as on topic by its relevance, and as off topic by the rest."""

    def __init__(self) -> None:
        self.pinned: list[Example] = []
        self._recent: dict[int, Example] = {}
        self.last = 0  # the number of the latest example
        # The sums of one code lie side by side in memory, since they are used together.
        words, links = (map(WeightedSum, np.zeros((CODES, count)).T) for count in (8, 2))
        self.df_on, self.df_off, self.df_soft, self.tf_on, *centroids = words
        self.on, self.off, self.seeds, self.core = centroids
        self._trials, self._rewards = links
        self._size_on = self._size_off = 1.0  # in pages of 500 terms
        self._embeddings_on = self._embeddings_off = np.zeros((2, DIMENSIONS), np.float32)

    def add(self, number: int, example: Example) -> None:
        self.last = number
        self._count(example, 1)
        self._recent[number] = example
        if example.pinned:
            self.pinned.append(example)
        while (oldest := next(iter(self._recent))) <= number - RECENT_PAGES:
            if not (expired := self._recent.pop(oldest)).pinned:
                self._count(expired, -1)

    def _count(self, example: Example, sign: int) -> None:
        terms, vector = as_index(example.terms), example.vector
        on, off = sign * example.relevance, sign * (1 - example.relevance)
        self.df_on.add(terms, on)
        self.df_off.add(terms, off)
        self.df_soft.add(terms, sign * example.soft_relevance)
        self.tf_on.add(terms, on, example.counts)
        self.on.add(terms, on, vector)
        self.off.add(terms, off, vector)
        self.seeds.add(terms, sign * example.seed_weight, vector)
        self.core.add(terms, sign * example.core_weight, vector)
        self._trials.add(example.attributes, sign)
        self._rewards.add(example.attributes, sign * example.soft_relevance)
        self._embeddings_on = self._embeddings_on + on * example.embeddings
        self._embeddings_off = self._embeddings_off + off * example.embeddings
        self._size_on += on * len(terms) / 500
        self._size_off += off * len(terms) / 500

    def has_room_to_pin(self) -> bool:
        return len(self.pinned) < _PINNED_PAGES

    def latest(self) -> list[Example]:
        return list(self._recent.values())

    def idf(self, words: Codes) -> Floats:
        """Counted on off-topic pages only, since a focused crawl makes topic words common."""
        return np.log((self.off.weight + 2) / (self.df_off[words] + 0.5))

    def log_ratio(self, words: Codes) -> Floats:
        """How much likelier each word is on topic than off; 0 for a word not yet seen."""
        on, off = self.df_on[words], self.df_off[words]
        prior = 2 * (on + off) / (self._size_on + self._size_off) + 0.1
        ratio = (on + prior) / (self._size_on + 2) * (self._size_off + 2) / (off + prior)
        return np.where(on + off > 1e-6, np.log(ratio), 0.0)

    def rocchio(self, words: Codes) -> Floats:
        """Rocchio's weights, which favour the words that the topic uses most."""
        return self.on[words] / (self.on.weight + 1) - self.off[words] / (self.off.weight + 1)

    def topic_directions(self) -> Vectors:
        """Mean on-topic less mean off-topic embedding: a row for links, one for first words."""
        on, off = self.on.weight + 0.5, self.off.weight + 3
        confidence = self.on.weight / on  # 0 until there is a relevant page
        return confidence * unit(self._embeddings_on / on - self._embeddings_off / off)

    def word_relevance(self, words: Codes) -> Floats:
        """The mean soft relevance of the pages that use each word, less the overall mean."""
        pages = self.df_on[words] + self.df_off[words]
        return (self.df_soft[words] - pages * self._mean_reward()) / (pages + 1)

    def reward(self, attributes: Codes, smoothing: float) -> Floats:
        """The same for pages reached by links with each attribute. `smoothing` is in pages."""
        trials = self._trials[attributes]
        return (self._rewards[attributes] - trials * self._mean_reward()) / (trials + smoothing)

    def _mean_reward(self) -> float:
        return self._rewards.weight / (self._trials.weight or 1.0)
