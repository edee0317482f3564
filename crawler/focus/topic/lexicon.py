"""Feature hashing: words and link attributes become codes that index tables of a fixed size."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from itertools import accumulate, chain, takewhile

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from sitevec.crawler.focus.topic.embeddings import Vectors, embed, embedding_keys
from sitevec.features.base.errors import InputError
from sitevec.features.base.limits import MAX_WORD_LENGTH
from sitevec.features.text.stopwords import stop_words
from sitevec.features.text.tokens import Split, has_digit, words, words_with_digits

CODE_BITS = 18
_KEPT_BYTES = 16  # A longer chunk is not cached.
_FIRST_BYTES = np.array([256**count - 1 for count in range(9)], np.uint64)
_ODD = np.uint64(0x9E3779B97F4A7C15)  # Multiplying by it loses nothing, and mixes the high bits.

# Tables that turn into spaces what parts chunks. Any byte outside ASCII stays in its chunk.
BY_SPACES = bytes(32 if b <= 32 else b for b in range(256))
BY_LETTERS = bytes(  # An apostrophe may be inside a word.
    b if b > 127 or chr(b).isalpha() or b in b"'`\"" else 32 for b in range(256)
).lower()

Codes = NDArray[np.uint32 | np.intp]
Floats = NDArray[np.float64]

MAX_TOPIC_WORDS = 100
CODES = 1 << CODE_BITS
BLANK, AVOIDED, FIRST_TOPIC_WORD = 0, 1, 2
_FIRST_HASHED = FIRST_TOPIC_WORD + MAX_TOPIC_WORDS
_STEM_LENGTH = 6  # Truncation is a crude stemmer that works in any language.
_CACHED_LANGUAGES, _CACHED_WORDS = 4, 50_000
_FEW_CHARACTERS = 4000  # Up to here, word by word is quicker than the many calls of numpy.


class ChunkCache:
    """Cuts text into chunks by the table `cut`, and asks `encode` for the codes of unknown ones.

    A code is above 0 and has `CODE_BITS` bits. A chunk's fingerprint has 64: the high ones choose
    its slot, which holds the others and its code, or 0 if it has none.
    """

    def __init__(self, cut: bytes, encode: Callable[[str], Sequence[int]]) -> None:
        self._cut = cut
        self._encode = encode
        self._slots = np.zeros(2**CODE_BITS, np.uint64)

    def encode(self, texts: Sequence[str]) -> tuple[NDArray[np.uint32], NDArray[np.intp]]:
        """The codes of all texts, and bounds: text `n` has those from bound `n` to `n + 1`."""
        parts = [text.encode("utf-8", "replace") for text in texts]
        data = b" ".join([b"", *parts, b" " * _KEPT_BYTES]).translate(self._cut)
        is_space = np.frombuffer(data, np.uint8) == ord(" ")
        edges = np.flatnonzero(is_space[1:] != is_space[:-1]) + 1
        codes, sizes = self._look_up(data, edges[::2], edges[1::2])
        offsets = np.array([0, *(len(part) + 1 for part in parts)]).cumsum()
        before = np.concatenate([[0], sizes.cumsum()])
        return codes, before[edges.searchsorted(offsets, "right") // 2]

    def _look_up(
        self, data: bytes, starts: NDArray[np.intp], ends: NDArray[np.intp]
    ) -> tuple[NDArray[np.uint32], NDArray[np.intp]]:
        """The codes of the chunks, and how many each has."""
        lengths = ends - starts
        prints = _fingerprints(data, starts, lengths)
        slots, checks = (prints >> (64 - CODE_BITS)).view(np.int64), prints << CODE_BITS
        cached = self._slots.take(slots) ^ checks
        is_long = lengths > _KEPT_BYTES
        missed = np.flatnonzero((cached >= 2**CODE_BITS) | is_long)
        sizes = (cached > 0).astype(np.intp)
        if not len(missed):
            return cached.astype(np.uint32).repeat(sizes), sizes

        # A new chunk is encoded once, however often it occurs. A long one counts as new each time.
        names = np.where(is_long[missed], missed.view(np.uint64), prints[missed])
        _, firsts, which = np.unique(names, return_index=True, return_inverse=True)
        new = missed[firsts]
        spans = zip(starts[new].tolist(), ends[new].tolist(), strict=True)
        found = [self._encode(data[start:end].decode()) for start, end in spans]
        sizes[missed] = np.array([len(each) for each in found])[which]
        cached[missed] = np.array([each[0] if each else 0 for each in found], np.uint64)[which]
        kept = new[(sizes[new] <= 1) & ~is_long[new]]
        self._slots[slots[kept]] = checks[kept] | cached[kept]
        # So far, each chunk stands for as many copies of its first code as it has codes.
        codes, is_several = cached.astype(np.uint32).repeat(sizes), sizes > 1
        several = [code for place in which[is_several[missed]].tolist() for code in found[place]]
        codes[is_several.repeat(sizes)] = several
        return codes, sizes


def _fingerprints(
    data: bytes, starts: NDArray[np.intp], lengths: NDArray[np.intp]
) -> NDArray[np.uint64]:
    """A hash of each chunk's first 16 bytes, which are read as two numbers."""
    eights = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))
    head = eights[starts] & _FIRST_BYTES.take(lengths, mode="clip")
    tail = (eights[starts + 8] & _FIRST_BYTES.take(lengths - 8, mode="clip")) * _ODD
    prints: NDArray[np.uint64] = (head ^ tail ^ (tail >> 32)) * _ODD
    return prints


class Lexicon:
    """Encodes words. A topic word and its inflections share a reserved code; others are hashed."""

    def __init__(self, topic: str, avoid: str = "", digits: bool = False) -> None:
        self._words: Split = words_with_digits if digits else words
        self._cut = BY_SPACES if digits else BY_LETTERS
        self._topic = list(dict.fromkeys(self._words(_dotted(topic))))
        # To avoid CVE-2024-1 is not to avoid every CVE.
        avoided = self._words(_dotted(avoid))
        parts = {part for word in avoided if "-" in word for part in word.split("-")}
        self._avoid = list(dict.fromkeys(word for word in avoided if word not in parts))
        if topic and not self._topic:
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
        stop = stop_words(language).union(map(_dotted, stop_words(language)))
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
        word = _dotted(word)
        if not word.isalpha() and has_digit(word):  # A name such as H5N1 has no other forms.
            return self._reserved.get(word) or hash_code("word", word)
        if word[:3] in self._beginnings or self._holds_given(word):
            forms = (code for given, code in self._reserved.items() if is_form_of(word, given))
            if code := self._reserved.get(word) or next(forms, None):
                return code
        return hash_code("word", (word.removesuffix("s") if len(word) > 3 else word)[:_STEM_LENGTH])


def _dotted(text: str) -> str:
    """A topic has no language to tell whether I is the capital of i or of Turkish's ı."""
    return text.replace("ı", "i")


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
