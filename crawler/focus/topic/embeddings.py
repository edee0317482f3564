"""English word embeddings, which place `kestrel` near `bird` before any page has used the word.

`python -m benchmarks.focus_embeddings` trains them on WordNet, whose licence is in embeddings.txt.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh32_intdigest

from sitevec.features.text.stopwords import stop_words

EmbeddingKeys = NDArray[np.uint32]
"""The keys of the words and phrases that have a vector, and 0 for none."""
Vectors = NDArray[np.float32]

DIMENSIONS = 128
_KEY_BITS = 27  # Short keys compress well, and still few unknown words hit one by chance.
_PHRASE_WEIGHT = 3  # `bald eagle` says more than its words do.
_FIT_IN_INT16 = 2**15 // (_PHRASE_WEIGHT * 6 * 128)  # vectors, each a sum of six signed bytes


def embedding_keys(words: Iterable[str], language: str | None) -> list[int]:
    """The keys of the known two-word phrases, then those of the known words."""
    if language not in (None, "en"):
        return []
    stems, known = content_stems(words), _table().known
    keys = [*map(key_of, pairwise(stems)), *map(key_of, zip(stems))]
    return [key for key in keys if key in known]


def embed(keys: EmbeddingKeys) -> Vectors:
    """The normalised sum of the vectors in each column of keys, or zeros for an empty one."""
    if not keys.any():  # A crawl in another language never loads the table.
        return np.zeros((*keys.shape[1:], DIMENSIONS), np.float32)
    exact = np.int16 if len(keys) <= _FIT_IN_INT16 else np.int32
    return unit(_table().vectors(keys).sum(axis=0, dtype=exact).astype(np.float32))


def unit(vectors: Vectors) -> Vectors:
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))
    scaled: Vectors = vectors / (lengths[..., None] + 1e-6)
    return scaled


def content_stems(words: Iterable[str]) -> list[str]:
    stop = stop_words("en")
    return [_singular(word) for word in words if len(word) > 1 and word not in stop]


def _singular(word: str) -> str:
    if word[-1] != "s" or len(word) <= 3 or word.endswith("ss"):
        return word
    if word.endswith(("ches", "shes", "sses", "xes")):
        return word[:-2]
    return word[:-3] + "y" if word.endswith("ies") else word[:-1]


def key_of(stems: Sequence[str]) -> int:
    """Odd for a phrase, and even for a word."""
    hashed = xxh32_intdigest(" ".join(stems).encode()) >> 33 - _KEY_BITS
    return 2 * hashed + (len(stems) > 1)


class _WordVectors:
    """The file holds each vector as a sum of one row per codebook, and the keys delta-encoded."""

    def __init__(self) -> None:
        with (files(__package__) / "embeddings.npz").open("rb") as file, np.load(file) as stored:
            steps, choices, codebooks = stored["steps"], stored["choices"], stored["codebooks"]
        self._keys = np.r_[0, steps.cumsum()].astype(np.uint32)
        self.known = frozenset(self._keys[1:].tolist())
        self._codebooks, self._choices = codebooks.astype(np.int16), choices
        # A crawl meets few of the words, so each vector is added up on first use. They are kept
        # in that order, which leaves most of the memory untouched. The first is zero.
        self._vectors = np.zeros((len(self._keys), DIMENSIONS), np.int16)
        self._places = np.where(self._keys == 0, 0, -1).astype(np.int32)
        self._used = 1

    def vectors(self, keys: EmbeddingKeys) -> NDArray[np.int16]:
        # A run may be resumed under a release whose table lacks some of its keys.
        rows = self._keys[:-1].searchsorted(keys)
        if len(new := rows[self._places.take(rows) < 0]):
            self._add_up(np.array(list(set(new.tolist()))))
        vectors: NDArray[np.int16] = self._vectors.take(self._places.take(rows), axis=0)
        return vectors

    def _add_up(self, rows: NDArray[np.intp]) -> None:
        books = np.arange(len(self._codebooks))[:, None]
        sums = self._codebooks[books, self._choices[:, rows - 1]].sum(axis=0, dtype=np.int16)
        sums[self._keys[rows] % 2 == 1] *= _PHRASE_WEIGHT
        start, self._used = self._used, self._used + len(rows)
        self._vectors[start : self._used] = sums
        self._places[rows] = np.arange(start, self._used)


_table = cache(_WordVectors)
