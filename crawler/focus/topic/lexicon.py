"""Feature hashing: words and link attributes become codes that index tables of a fixed size."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache, partial
from itertools import accumulate, chain, takewhile

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from sitevec.crawler.focus.topic.chunk_cache import BY_LETTERS, BY_SPACES, CODE_BITS, ChunkCache
from sitevec.crawler.focus.topic.embeddings import Vectors, embed, embedding_keys
from sitevec.features.base.errors import InputError
from sitevec.features.base.limits import MAX_WORD_LENGTH
from sitevec.features.text.digits import has_digit, words_with_digits
from sitevec.features.text.stopwords import stop_words
from sitevec.features.text.tokens import Split, words

Codes = NDArray[np.uint32 | np.intp]
Floats = NDArray[np.float64]

MAX_TOPIC_WORDS = 100
CODES = 1 << CODE_BITS
BLANK, AVOIDED, FIRST_TOPIC_WORD = 0, 1, 2
_FIRST_HASHED = FIRST_TOPIC_WORD + MAX_TOPIC_WORDS
_STEM_LENGTH = 6  # Truncation is a crude stemmer that works in any language.
_CACHED_LANGUAGES, _CACHED_WORDS = 4, 50_000
_FEW_CHARACTERS = 4000  # Up to here, word by word is quicker than the many calls of numpy.


class Lexicon:
    """Encodes words. A topic word and its inflections share a reserved code; others are hashed."""

    def __init__(self, topic: str, avoid: str = "", digits: bool = False) -> None:
        self._words: Split = words_with_digits if digits else words
        self._cut = BY_SPACES if digits else BY_LETTERS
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
        # A form of a given word starts as it does, or holds it. That rules most words out.
        self._beginnings = {word[:3] for word in self._reserved}
        self._holds_given = re.compile("|".join(map(re.escape, self._reserved))).search
        self._cached_code = lru_cache(_CACHED_WORDS)(self._code)
        self._stop_words = lru_cache(_CACHED_LANGUAGES)(self._find_stop_words)
        self._cache = lru_cache(_CACHED_LANGUAGES)(self._new_cache)

    @cached_property
    def topic_embedding(self) -> Vectors:
        return embed(np.array(embedding_keys(self._topic, None), np.uint32))

    def encode(self, text: str, language: str | None) -> list[int]:
        """The codes of a text's words, without the stop words."""
        return self._encode(self._stop_words(language), text)

    def encode_all(
        self, texts: Sequence[str], language: str | None
    ) -> tuple[Codes, NDArray[np.intp]]:
        """The same for a page's texts. Text `n` has the codes from bound `n` to `n + 1`."""
        if sum(map(len, texts)) > _FEW_CHARACTERS:
            return self._cache(language).encode(texts)
        encoded = [self.encode(text, language) for text in texts]
        codes = np.fromiter(chain.from_iterable(encoded), np.uint32)
        return codes, np.fromiter(accumulate(map(len, encoded), initial=0), np.intp)

    def topic_codes(self, language: str | None) -> Codes:
        stop = self._stop_words(language)
        kept = [FIRST_TOPIC_WORD + i for i, word in enumerate(self._topic) if word not in stop]
        return np.array(kept, np.uint32)

    def _find_stop_words(self, language: str | None) -> frozenset[str]:
        stop = stop_words(language)
        return stop.difference(self._topic) if stop.issuperset(self._topic) else stop

    def _new_cache(self, language: str | None) -> ChunkCache:
        return ChunkCache(self._cut, partial(self._encode_chunk, self._stop_words(language)))

    def _encode_chunk(self, stop: frozenset[str], chunk: str) -> list[int]:
        if chunk.isascii() and chunk.isalpha() and len(chunk) <= MAX_WORD_LENGTH:  # One word.
            return [] if (word := chunk.lower()) in stop else [self._code(word)]
        return self._encode(stop, chunk)

    def _encode(self, stop: frozenset[str], text: str) -> list[int]:
        return [self._cached_code(word) for word in self._words(text) if word not in stop]

    def _code(self, word: str) -> int:
        if not word.isalpha() and has_digit(word):  # A name such as H5N1 has no other forms.
            return self._reserved.get(word) or hash_code("word", word)
        if word[:3] in self._beginnings or self._holds_given(word):
            forms = (code for given, code in self._reserved.items() if is_form_of(word, given))
            if code := self._reserved.get(word) or next(forms, None):
                return code
        return hash_code("word", (word.removesuffix("s") if len(word) > 3 else word)[:_STEM_LENGTH])


def hash_code(kind: str, value: object) -> int:
    digest = xxh3_64_intdigest(f"{kind} {value}".encode("utf-8", "replace"))
    return _FIRST_HASHED + digest % (CODES - _FIRST_HASHED)


def reserved_counts(terms: Codes, counts: Floats) -> Floats:
    """The count of each code that is not hashed, by that code. `terms` are sorted."""
    end = terms.searchsorted(np.uint32(_FIRST_HASHED))
    reserved = np.zeros(_FIRST_HASHED)
    reserved[terms[:end]] = counts[:end]
    return reserved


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
