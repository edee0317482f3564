"""Measure many short texts at once, as one array of UTF-8, in any language."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from sitevec.features.page.blocks import BLOCK_END, Array

SLOT_BITS = 17
"""Tokens are hashed to numbers of this many bits."""

_CLASSES = (
    bytes(range(0x80, 0xC0)) + BLOCK_END.encode(),  # Not counted: UTF-8 continuation bytes.
    bytes(range(0xE3, 0xEE)),  # The first byte of a Chinese, Japanese or Korean character.
    b"0123456789",
    b"ABCDEFGHIJKLMNOPQRSTUVWXYZ",
    b",;",
    b".?!",
    b":",
    b"|/>@#",
    b"(){}[]=_%",
    b"$",
    b"~",  # An ellipsis, which ends a teaser.
)
DIGIT, COLON = map(_CLASSES.index, (b"0123456789", b":"))
CLASS_COUNT = len(_CLASSES) + 1
_CLASS_OF = bytes(
    next((i for i, members in enumerate(_CLASSES) if byte in members), len(_CLASSES))
    for byte in range(256)
)
_PLAIN_MARKS = tuple(zip("。।，、،？！：€£¥₹₽»›•·©…", "..,,,?!:$$$$$>>||@~", strict=True))

_SEPARATOR, _LOWER, _UPPER = range(3)
_CASE_OF = bytes(
    _UPPER if char == "<" or "A" <= char <= "Z" else _LOWER * (char.isalnum() or char > "\x7f")
    for char in map(chr, range(256))
)
_FACTOR = 0x9E3779B97F4A7C15
# Multiplying by _FACTORS[n] hashes only the first n bytes of a word: the others overflow.
_FACTORS = np.array([(_FACTOR << 64 - 8 * length) % 2**64 for length in range(8)], np.uint64)
_RUN = 6
_RUN_BITS = 17


class Tokens(NamedTuple):
    """The hashed tokens of many lines, and where each line's begin."""

    slots: Array
    starts: Array


class Lines:
    """The texts of several pages joined into one, so that each measure takes a few operations.

    `firsts` holds the index of each line's first text.
    """

    def __init__(self, pages: Iterable[Iterable[str]], firsts: Array) -> None:
        self._pages = list(map(_joined, pages))
        self._data = b"".join(self._pages)
        bounds = (np.frombuffer(b"\0" + self._data, np.uint8) == 0).nonzero()[0]
        self._starts = bounds[firsts]
        self._ends = np.concatenate([self._starts[1:], bounds[-1:]]) - 1

    def classes(self) -> tuple[Array, Array]:
        """For each line, how many characters of each class it has, and the class of its last."""
        classes = np.frombuffer(self._data.translate(_CLASS_OF), np.uint8)
        cells = len(self._ends) * CLASS_COUNT
        places = np.arange(0, cells, CLASS_COUNT).repeat(self._ends + 1 - self._starts)
        places += classes
        counts = np.bincount(places, minlength=cells)
        return counts.reshape(-1, CLASS_COUNT), classes[self._ends - 1]

    def overlaps(self, *others: Sequence[str]) -> list[Array]:
        """The share of each line's six-byte runs that another text has too.

        Each of `others` has such a text for each page. Two more shares follow theirs: of the runs
        that the page has had before, and of those that it has again later.
        """
        found, start = np.zeros((len(others) + 2, len(self._data)), np.uint8), 0
        written = np.empty(2**_RUN_BITS, np.int32)
        for data, *texts in zip(self._pages, *others, strict=True):
            runs, own = _runs(data), found[:, start : start + len(data)]
            for row, text in enumerate(texts):
                if text:
                    known = np.zeros(2**_RUN_BITS, np.uint8)
                    known[_runs(text.encode())] = 1
                    own[row] = known.take(runs)
            places = np.arange(len(runs), dtype=np.int32)
            for row, step in ((-2, -1), (-1, 1)):
                written[runs[::step]] = places[::step]  # Of equal runs, the last one given stays.
                own[row] = written.take(runs) != places
            start += len(data)
        counts = np.maximum(self._ends - self._starts - (_RUN - 1), 1)
        shared = np.add.reduceat(found, self._starts, axis=1, dtype=np.int32)
        return list(np.minimum(shared / counts, 1))


def _joined(texts: Iterable[str]) -> bytes:
    text = BLOCK_END.join([*texts, ""])
    if not text.isascii():
        for mark, plain in _PLAIN_MARKS:
            text = text.replace(mark, plain)
    return text.encode()


def tokenise(lines: Iterable[str]) -> Tokens:
    """Split at marks and at capitals, and hash the first seven bytes of each token.

    `Comments-listItem` gives comment, list and item. Each line must start with a token.
    """
    data = BLOCK_END.join(["", *lines, ""]).encode()
    case = np.frombuffer(data.translate(_CASE_OF), np.uint8)
    before, at = case[:-1], case[1:]
    rises = at > before
    edges = (rises | ((at == _SEPARATOR) & (before != _SEPARATOR))).nonzero()[0]
    opening = rises[edges].nonzero()[0]
    starts = edges[opening]
    factors = _FACTORS.take(edges[opening + 1] - starts, mode="clip")
    slots = _windows(data)[starts + 1] * factors >> np.uint64(64 - SLOT_BITS)
    return Tokens(slots.view(np.int64), (np.frombuffer(data, np.uint8)[starts] == 0).nonzero()[0])


def _windows(data: bytes) -> Array:
    """The eight bytes from each position on, in lower case, as one integer."""
    return np.ndarray(len(data), "<u8", data.lower() + bytes(8), strides=(1,))


def _runs(data: bytes) -> Array:
    hashes: Array = _windows(data) * _FACTORS[_RUN]
    hashes >>= np.uint64(64 - _RUN_BITS)
    return hashes.view(np.int64)
