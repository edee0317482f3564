"""Words and other cues as small numbers, so that all that is learned fits tables of one size."""

from collections.abc import Iterable
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from sitevec.crawler.focus.topic.meanings import find_senses, meaning
from sitevec.features.base.errors import InputError
from sitevec.features.text.stopwords import stop_words
from sitevec.features.text.tokens import count_words, words

Codes = NDArray[np.uint32]
Floats = NDArray[np.float64]

MAX_TOPIC_WORDS = 100
CODES = 2**18
BLANK, AVOIDED, FIRST_TOPIC_WORD = 0, 1, 2
_FIRST_HASHED = FIRST_TOPIC_WORD + MAX_TOPIC_WORDS
_STEM_LENGTH = 6  # Cutting words short stems them tolerably in any language.
_REMEMBERED_WORDS = 100_000


class Lexicon:
    """Gives each topic word a code of its own, which its other forms share."""

    def __init__(self, topic: str, avoid: str = "") -> None:
        self._topic = list(dict.fromkeys(words(topic)))
        self._avoid = list(dict.fromkeys(words(avoid)))
        if not self._topic:
            raise InputError(f"topic needs at least one word made of letters, not {topic!r}")
        if max(len(self._topic), len(self._avoid)) > MAX_TOPIC_WORDS:
            raise InputError(f"topic and avoid may have at most {MAX_TOPIC_WORDS} words each")
        if both := [word for word in self._avoid if word in self._topic]:
            raise InputError(f"{both[0]!r} is in both topic and avoid")
        self.meaning = meaning(np.array(find_senses(self._topic, None), np.uint32))
        self._reserved = {word: FIRST_TOPIC_WORD + i for i, word in enumerate(self._topic)}
        self._reserved |= dict.fromkeys(self._avoid, AVOIDED)
        self._codes: dict[str, int] = {}

    def encode(self, text: Iterable[str], language: str | None) -> list[int]:
        """The codes of these words, without the stop words."""
        if len(self._codes) > _REMEMBERED_WORDS:
            self._codes.clear()
        stop, known = self._stop_words(language), self._codes.get
        return [known(word) or self._code(word) for word in text if word not in stop]

    def count(self, text: str, language: str | None) -> tuple[Codes, Floats]:
        """Each code in a text, and how often it occurs."""
        counts = count_words(text, self._stop_words(language))
        codes, where = np.unique(np.array(self.encode(counts, language), "u4"), return_inverse=True)
        return codes, np.bincount(where, list(counts.values())).astype(float)

    def topic_codes(self, language: str | None) -> Codes:
        stop = self._stop_words(language)
        kept = [FIRST_TOPIC_WORD + i for i, word in enumerate(self._topic) if word not in stop]
        return np.array(kept, np.uint32)

    def _stop_words(self, language: str | None) -> frozenset[str]:
        stop = stop_words(language)
        return stop.difference(self._topic) if stop.issuperset(self._topic) else stop

    def _code(self, word: str) -> int:
        forms = (code for given, code in self._reserved.items() if is_form_of(word, given))
        stem = (word.removesuffix("s") if len(word) > 3 else word)[:_STEM_LENGTH]
        self._codes[word] = self._reserved.get(word) or next(forms, None) or cue("word", stem)
        return self._codes[word]


def cue(kind: str, value: object) -> int:
    digest = xxh3_64_intdigest(f"{kind} {value}".encode(errors="replace"))
    return _FIRST_HASHED + digest % (CODES - _FIRST_HASHED)


def is_topical(codes: Codes) -> NDArray[np.bool_]:
    return (codes >= FIRST_TOPIC_WORD) & (codes < _FIRST_HASHED)


def is_form_of(word: str, given: str) -> bool:
    """Whether `word` looks like an inflection of `given`, or a compound that holds it."""
    if len(given) >= 6 and given in word:
        return True
    if word[:3] != given[:3]:
        return False
    pairs = zip(word, given, strict=False)
    shared = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
    ending = max(len(word), len(given)) - shared
    if shared == min(len(word), len(given)):
        return ending <= shared // 2
    return (shared >= 4 and ending <= 1) or (shared >= 5 and ending <= 3)
