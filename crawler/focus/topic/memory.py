"""What a crawl has learned about its topic: sums over the lessons of a bounded set of pages."""

import struct
from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeVar

import numpy as np

from sitevec.crawler.focus.topic.lexicon import CODES, Codes, Floats
from sitevec.crawler.focus.topic.meanings import Senses, Vectors, meaning, unit

RECENT_PAGES = 1000
_PINNED_PAGES = 100
_HEADER = struct.Struct("<3d?4I")

Number = TypeVar("Number", float, Floats)


def sigmoid(log_odds: Number) -> Number:
    chance: Number = (1 + np.tanh(log_odds / 2)) / 2
    return chance


def unit_vector(counts: Floats) -> Floats:
    damped = np.log1p(counts)
    unit: Floats = damped / (np.linalg.norm(damped) or 1.0)
    return unit


@dataclass(frozen=True)
class Lesson:
    """What one fetched page taught."""

    log_odds: float  # that it is on topic
    as_seed: float  # its weight in the centroid of the seeds
    as_core: float  # and in that of the pages for which the topic's own words vouch
    pinned: bool  # the first relevant pages are never forgotten
    terms: Codes
    counts: Floats
    cues: Codes  # of the links that led to it
    link: Floats  # and their signals; a seed has none
    link_senses: Senses
    opening_senses: Senses

    @cached_property
    def relevance(self) -> float:
        return sigmoid(self.log_odds)

    @cached_property
    def closeness(self) -> float:
        """Unlike relevance, this tells a near miss from a page that is far off."""
        return sigmoid(self.log_odds / 3 + 0.5)

    @cached_property
    def meanings(self) -> Vectors:
        """Of the link that led to it, and of its first words."""
        return np.array([meaning(self.link_senses), meaning(self.opening_senses)])

    def pack(self) -> bytes:
        numbers = self.log_odds, self.as_seed, self.as_core, self.pinned
        arrays: tuple[Codes | Floats, ...]
        arrays = self.terms, self.counts, self.cues, self.link_senses, self.opening_senses
        head = _HEADER.pack(*numbers, *(array.size for array in arrays[1:]))
        whole = np.concatenate(arrays).astype("<u4")
        return head + whole.tobytes() + self.link.astype("<f8").tobytes()

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        log_odds, as_seed, as_core, pinned, *sizes = _HEADER.unpack_from(packed)
        *cuts, end = np.cumsum([sizes[0], *sizes])
        whole = np.frombuffer(packed, "<u4", end, _HEADER.size)
        link = np.frombuffer(packed[_HEADER.size + whole.nbytes :], "<f8")
        terms, counts, cues, *senses = np.split(whole, cuts)
        numbers = log_odds, as_seed, as_core, pinned
        return cls(*numbers, terms, counts.astype(float), cues, link, *senses)


class Tally:
    """A weighted sum of sparse vectors, and the sum of the weights."""

    def __init__(self) -> None:
        self._sums = np.zeros(CODES)
        self.weight = 0.0

    def add(self, codes: Codes, weight: float, values: Floats | float = 1.0) -> None:
        self._sums[codes] += weight * values
        self.weight = max(self.weight + weight, 0.0)

    def __getitem__(self, codes: Codes) -> Floats:
        return self._sums[codes]


class Memory:
    """Each page counts as on topic by its relevance, and as off topic by the rest."""

    def __init__(self) -> None:
        self.pinned: list[Lesson] = []
        self._recent: dict[int, Lesson] = {}
        self.last = 0  # the number of the latest lesson
        self.pages_on, self.pages_off, self.pages_close = Tally(), Tally(), Tally()
        self.uses_on = Tally()
        self.on, self.off, self.seeds, self.core = Tally(), Tally(), Tally(), Tally()
        self._tries, self._gains = Tally(), Tally()
        self._size_on = self._size_off = 1.0  # in pages of 500 terms
        self._meanings_on = self._meanings_off = np.array([meaning(np.zeros(0, np.uint32))] * 2)

    def add(self, number: int, lesson: Lesson) -> None:
        self.last = number
        self._count(lesson, 1)
        self._recent[number] = lesson
        if lesson.pinned:
            self.pinned.append(lesson)
        while (oldest := next(iter(self._recent))) <= number - RECENT_PAGES:
            if not (expired := self._recent.pop(oldest)).pinned:
                self._count(expired, -1)

    def _count(self, lesson: Lesson, sign: int) -> None:
        terms, vector = lesson.terms, unit_vector(lesson.counts)
        on, off = sign * lesson.relevance, sign * (1 - lesson.relevance)
        self.pages_on.add(terms, on)
        self.pages_off.add(terms, off)
        self.pages_close.add(terms, sign * lesson.closeness)
        self.uses_on.add(terms, on, lesson.counts)
        self.on.add(terms, on, vector)
        self.off.add(terms, off, vector)
        self.seeds.add(terms, sign * lesson.as_seed, vector)
        self.core.add(terms, sign * lesson.as_core, vector)
        self._tries.add(lesson.cues, sign)
        self._gains.add(lesson.cues, sign * lesson.closeness)
        self._meanings_on = self._meanings_on + on * lesson.meanings
        self._meanings_off = self._meanings_off + off * lesson.meanings
        self._size_on += on * len(terms) / 500
        self._size_off += off * len(terms) / 500

    def has_room_to_pin(self) -> bool:
        return len(self.pinned) < _PINNED_PAGES

    def latest(self) -> list[Lesson]:
        return list(self._recent.values())

    def rarity(self, words: Codes) -> Floats:
        """Inverse document frequency off topic: a focused crawl makes its topic's words common."""
        return np.log((self.off.weight + 2) / (self.pages_off[words] + 0.5))

    def log_ratio(self, words: Codes) -> Floats:
        """How much likelier each word is on topic than off; 0 for a word not yet seen."""
        on, off = self.pages_on[words], self.pages_off[words]
        prior = 2 * (on + off) / (self._size_on + self._size_off) + 0.1
        ratio = (on + prior) / (self._size_on + 2) * (self._size_off + 2) / (off + prior)
        return np.where(on + off > 1e-6, np.log(ratio), 0.0)

    def salience(self, words: Codes) -> Floats:
        """Rocchio's weights, which favour the words that the topic uses most."""
        return self.on[words] / (self.on.weight + 1) - self.off[words] / (self.off.weight + 1)

    def bearings(self) -> Vectors:
        """The directions of meaning from off topic to on topic: of links, and of first words."""
        on, off = self.on.weight + 0.5, self.off.weight + 3
        trust = self.on.weight / on  # Pages off topic alone point nowhere.
        return trust * unit(self._meanings_on / on - self._meanings_off / off)

    def company(self, words: Codes) -> Floats:
        """How much closer to the topic than the average page those are that use each word."""
        pages = self.pages_on[words] + self.pages_off[words]
        return (self.pages_close[words] - pages * self._mean_closeness()) / (pages + 1)

    def payoff(self, cues: Codes, doubt: float) -> Floats:
        """The same, for the pages that links with each cue led to. `doubt` is in pages."""
        tries = self._tries[cues]
        return (self._gains[cues] - tries * self._mean_closeness()) / (tries + doubt)

    def _mean_closeness(self) -> float:
        return self._gains.weight / (self._tries.weight or 1.0)
