"""Feature hashing: words and link attributes become codes that index tables of a fixed size."""

import re
from array import array
from collections.abc import Callable
from functools import cached_property, lru_cache
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from sitevec.crawler.focus.topic.embeddings import Vectors, embed, embedding_keys
from sitevec.features.base.errors import InputError
from sitevec.features.text.digits import has_digit, words_with_digits
from sitevec.features.text.stopwords import stop_words
from sitevec.features.text.tokens import Split, chunks, words

Codes = NDArray[np.uint32 | np.intp]
Floats = NDArray[np.float64]

MAX_TOPIC_WORDS = 100
CODES = 2**18
BLANK, AVOIDED, FIRST_TOPIC_WORD = 0, 1, 2
_FIRST_HASHED = FIRST_TOPIC_WORD + MAX_TOPIC_WORDS
_STEM_LENGTH = 6  # Truncation is a crude stemmer that works in any language.
_CACHED_LANGUAGES, _CACHED_WORDS, _CACHED_LENGTH = 4, 100_000, 20


class Lexicon:
    """Encodes words. A topic word and its inflections share a reserved code; others are hashed."""

    def __init__(self, topic: str, avoid: str = "", digits: bool = False) -> None:
        self._words: Split = words_with_digits if digits else words
        self._chunks: Split = str.split if digits else chunks
        self._topic = list(dict.fromkeys(self._words(topic)))
        # To avoid CVE-2024-1 is not to avoid every CVE.
        avoided = self._words(avoid)
        parts = {part for word in avoided if "-" in word for part in word.split("-")}
        self._avoid = list(dict.fromkeys(word for word in avoided if word not in parts))
        if not self._topic:
            hint = "; set SITEVEC_DIGITS=True for numbers" if has_digit(topic) else ""
            raise InputError(f"topic needs at least one word made of letters, not {topic!r}{hint}")
        if max(len(self._topic), len(self._avoid)) > MAX_TOPIC_WORDS:
            raise InputError(f"topic and avoid may have at most {MAX_TOPIC_WORDS} words each")
        if both := [word for word in self._avoid if word in self._topic]:
            raise InputError(f"{both[0]!r} is in both topic and avoid")
        self._reserved = {word: FIRST_TOPIC_WORD + i for i, word in enumerate(self._topic)}
        self._reserved |= dict.fromkeys(self._avoid, AVOIDED)
        # A form of a given word starts as it does, or holds it. One search rules most words out.
        hints = (f"^{re.escape(word[:3])}|{re.escape(word)}" for word in self._reserved)
        self._may_be_form = re.compile("|".join(hints)).search
        self._encoder = lru_cache(_CACHED_LANGUAGES)(self._new_encoder)

    @cached_property
    def topic_embedding(self) -> Vectors:
        return embed(np.array(embedding_keys(self._topic, None), np.uint32))

    def encode(self, text: str, language: str | None) -> "array[int]":
        """The codes of a text's words, without the stop words."""
        return array("I", b"".join(map(self._encoder(language).__getitem__, self._chunks(text))))

    def count(self, text: str, language: str | None) -> tuple[Codes, Floats]:
        """Each code in a text, and how often it occurs."""
        codes, counts = np.unique(self.encode(text, language), return_counts=True)
        return codes, counts.astype(float)

    def topic_codes(self, language: str | None) -> Codes:
        stop = self._stop_words(language)
        kept = [FIRST_TOPIC_WORD + i for i, word in enumerate(self._topic) if word not in stop]
        return np.array(kept, np.uint32)

    def _stop_words(self, language: str | None) -> frozenset[str]:
        stop = stop_words(language)
        return stop.difference(self._topic) if stop.issuperset(self._topic) else stop

    def _new_encoder(self, language: str | None) -> "_Encoder":
        return _Encoder(self._words, self._code, self._stop_words(language))

    def _code(self, word: str) -> int:
        if has_digit(word):  # A name such as H5N1 has no other forms.
            return self._reserved.get(word) or hash_code("word", word)
        if self._may_be_form(word):
            forms = (code for given, code in self._reserved.items() if is_form_of(word, given))
            if code := self._reserved.get(word) or next(forms, None):
                return code
        return hash_code("word", (word.removesuffix("s") if len(word) > 3 else word)[:_STEM_LENGTH])


class _Encoder(dict[str, bytes]):
    """A cache of each chunk's codes, packed, so that a known word costs one look-up."""

    def __init__(self, split: Split, code: Callable[[str], int], stop: frozenset[str]) -> None:
        # In a script without spaces the chunks seldom repeat, but their words do.
        self._code, self._stop = lru_cache(_CACHED_WORDS // 2)(code), stop
        self._words = split

    def __missing__(self, chunk: str) -> bytes:
        if len(self) > _CACHED_WORDS:
            self.clear()
        codes = array(
            "I", [self._code(word) for word in self._words(chunk) if word not in self._stop]
        )
        packed = codes.tobytes()
        return self.setdefault(chunk, packed) if len(chunk) <= _CACHED_LENGTH else packed


def hash_code(kind: str, value: object) -> int:
    digest = xxh3_64_intdigest(f"{kind} {value}".encode(errors="replace"))
    return _FIRST_HASHED + digest % (CODES - _FIRST_HASHED)


def as_index(codes: Codes) -> Codes:
    """The form that numpy looks up without converting it, and sums fastest along short rows."""
    return np.asfortranarray(codes, np.intp)


def is_topical(codes: Codes) -> NDArray[np.bool_]:
    return (codes >= FIRST_TOPIC_WORD) & (codes < _FIRST_HASHED)


def is_form_of(word: str, given: str) -> bool:
    """Whether `word` looks like an inflection of `given`, or a compound that holds it."""
    if has_digit(given):
        return False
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
