"""Measure many short texts at once, as one array of UTF-8, in any language."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sitevec.features.content.spans import Array

_CLASSES = (
    bytes(range(0x80, 0xC0)) + b"\n",  # The later bytes of a character count for nothing.
    bytes(range(0xE3, 0xEE)),  # The first byte of a Chinese, Japanese or Korean character.
    b"0123456789",
    b"ABCDEFGHIJKLMNOPQRSTUVWXYZ",
    b",;",
    b".",
    b"?!",
    b":",
    b"|/>",
    b"(){}[]=_",
    b"$%",
    b"@#",
)
CLASS_COUNT = len(_CLASSES) + 1
_CLASS_OF = bytes(
    next((i for i, members in enumerate(_CLASSES) if byte in members), len(_CLASSES))
    for byte in range(256)
)
_PLAIN_MARKS = tuple(zip("。।，、،？！：€£»›•·©", "..,,,?!:$$>>||@", strict=True))

_APART, _LOWER, _UPPER = range(3)
_CASE_OF = bytes(
    _UPPER if char in "<@" or "A" <= char <= "Z" else _LOWER * (char.isalnum() or char > "\x7f")
    for char in map(chr, range(256))
)
_KEY_MASKS = np.array([256**length - 1 for length in range(8)], np.uint64)
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)


class Tokens(NamedTuple):
    """Tokens as integers, and the line that each stands in."""

    keys: Array
    lines: Array
    line_count: int


class Lines:
    """Texts without line feeds, joined so that each measure takes a few array operations."""

    def __init__(self, texts: Sequence[str]) -> None:
        text = "\n".join([*texts, ""])
        if not text.isascii():
            for mark, plain in _PLAIN_MARKS:
                text = text.replace(mark, plain)
        self._data = text.encode(errors="replace")
        self._ends = (np.frombuffer(self._data, np.uint8) == ord("\n")).nonzero()[0]
        self._starts = np.concatenate([[0], self._ends[:-1] + 1])
        self._windows = _windows(self._data)

    def classes(self) -> tuple[Array, Array]:
        """For each line, how many characters of each class it has, and the class of its last."""
        classes = np.frombuffer(self._data.translate(_CLASS_OF), np.uint8)
        cells = len(self._ends) * CLASS_COUNT
        rows = np.arange(0, cells, CLASS_COUNT).repeat(self._ends + 1 - self._starts)
        counts = np.bincount(rows + classes, minlength=cells)
        return counts.reshape(-1, CLASS_COUNT), classes[self._ends - 1]

    def overlap(self, other: str, width: int) -> Array:
        """For each line, the share of its runs of `width` bytes that `other` has too."""
        known = np.zeros(2**16, np.uint8)
        known[_hashes(_windows(other.encode(errors="replace")), width)] = 1
        found = known.take(_hashes(self._windows, width))
        hits = np.add.reduceat(found, self._starts, dtype=np.int32)
        share: Array = np.minimum(hits / np.maximum(self._ends - self._starts - width + 1, 1), 1)
        return share

    def tokens(self, most: int) -> Tokens:
        """The first tokens of each line, cut to seven bytes: `Comment-listItem` has three."""
        case = np.frombuffer(b"\0" + self._data.translate(_CASE_OF), np.uint8)
        rises = case[1:] > case[:-1]
        edges = (rises | ((case[1:] == _APART) & (case[:-1] != _APART))).nonzero()[0]
        opening = rises[edges].nonzero()[0]
        bounds = edges[opening].searchsorted(self._starts)
        counts = np.minimum(np.append(bounds[1:], len(opening)) - bounds, most)
        lines = np.arange(len(counts)).repeat(counts)
        chosen = opening[np.arange(len(lines)) + (bounds - counts.cumsum() + counts)[lines]]
        starts = edges[chosen]
        masks = _KEY_MASKS.take(edges[chosen + 1] - starts, mode="clip")
        return Tokens(self._windows[starts] & masks, lines, len(counts))


def _windows(data: bytes) -> Array:
    """The eight bytes from each position on, in lower case, as one integer."""
    return np.ndarray(len(data), "<u8", data.lower() + bytes(8), strides=(1,))


def _hashes(windows: Array, width: int) -> Array:
    # Shifting the factor pushes the bytes past `width` out of the product.
    hashes: Array = (windows * (_HASH_FACTOR << np.uint64(64 - 8 * width))) >> np.uint64(48)
    return hashes.view(np.int64)
