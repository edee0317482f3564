"""All that may be a tag or a comment in a page, as arrays, found without reading it in order.

Most tags plainly end at the next `>`. Only the few others are read by the standard's grammar.
"""

import re
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from sitevec.features.base import limits
from sitevec.features.page.markup import syntax

Flags = NDArray[np.bool_]
Numbers = NDArray[np.intp]

_OPEN, _CLOSE, _SLASH, _EQUALS, _SPACE, _QUOTE, _APOSTROPHE, _BANG, _QUERY = b"<>/= \"'!?"
# Gives a name in lower case, and a zero for what ends it.
_NAME_BYTES = bytes.maketrans(b"\0\t\n\f\r />", b"\xff" + bytes(7)).lower()
_LONG_NAME = re.compile(rf"[^{syntax.SPACE}/>]{{1,1000}}+(?![^{syntax.SPACE}/>])")
_SEVERAL, _MANY = 30, 300  # A bound on attributes above these is replaced by their number.
_REREADING = 4  # Tags and comments that overlap may be read until they add up to this many pages.


class TooTangled(Exception):
    """So many tags or comments overlap that reading each would take long."""


class Tags:
    """Each array has an entry for each tag. A name's key is its letters as one number."""

    def __init__(self, page: bytes) -> None:
        self.html = page.decode("latin-1")
        data = np.frombuffer(page + b">" + bytes(127 - len(page) % 64), np.uint8)
        marks = _marks(data)
        opening = np.flatnonzero(data[marks] == _OPEN)
        after = data[marks[opening] + 1]
        is_other = (after == _SLASH) | (after == _BANG) | (after == _QUERY)
        opening = opening[_is_letter(after) | is_other]
        self.at, self._ends = marks[opening], marks[opening + 1] + 1
        self.closing: Flags = data[self.at + 1] == _SLASH
        self._names = self.at + 1 + self.closing
        self.is_comment = ~_is_letter(data[self._names])
        self.is_start = ~(self.closing | self.is_comment)
        self.keys = _keys(data, self._names)
        self._long_keys: dict[str, int] = {}

        read = np.flatnonzero((data[self._ends - 1] != _CLOSE) & ~self.is_comment)
        tokens = (syntax.TOKEN.match(self.html, at) for at in self.at[read].tolist())
        self.intricate = list(bounded(filter(None, tokens), len(page)))
        """The tags that had to be read. Only these can hold others."""
        self._ends[read] = [tag.end() for tag in self.intricate]

        self.attributes = _name_ends(data, self._names, self._ends) * ~self.is_comment
        """The most that each may have."""
        # The spaces in a drawing's paths can add up to the limit on names.
        is_near_limit = self.attributes.sum() + len(self.at) > limits.MAX_NAMES
        if (are_many := self.attributes > (_SEVERAL if is_near_limit else _MANY)).any():
            self.attributes[are_many] = list(map(syntax.count_attributes, self.sources(are_many)))
        self.sizes = syntax.element_bytes(self._ends - self.at, self.attributes)
        """The most memory that each one's element takes."""

    def number_long_names(self) -> None:
        """Tell apart names of eight letters or more. Their keys begin with a zero byte."""
        long = np.flatnonzero((self.keys >> np.uint64(56) > 0) & ~self.is_comment)
        keys, numbers = [], self._long_keys
        for start in self._names[long].tolist():
            if not (name := _LONG_NAME.match(self.html, start)):
                raise TooTangled
            lowered = name[0].encode("latin-1").lower().decode("latin-1")  # ASCII's letters only
            keys.append(numbers.setdefault(lowered, len(numbers) + 1 << 8))
        self.keys[long] = keys

    def named(self, names: Iterable[str]) -> Flags:
        keys = [
            int.from_bytes(name.encode(), "little") if len(name) < 8 else self._long_keys.get(name)
            for name in names
        ]
        wanted = np.array([key for key in keys if key is not None], np.uint64)
        found: Flags = (self.keys == wanted[:, np.newaxis]).any(axis=0)
        return found

    def sources(self, chosen: Flags) -> Iterator[str]:
        spans = map(slice, self.at[chosen].tolist(), self._ends[chosen].tolist())
        return map(self.html.__getitem__, spans)

    def text_lengths(self) -> Numbers:
        """The most bytes of text that follow each."""
        ends = self._ends.copy()
        # What was read as one tag may be text, from its first `>` on.
        read = self.at.searchsorted([tag.start() for tag in self.intricate])
        ends[read] = [tag.start() + tag[0].find(">") + 1 for tag in self.intricate]
        lengths: Numbers = np.maximum(np.append(self.at[1:], len(self.html)) - ends, 0)
        return lengths

    def within(self, spans: list[tuple[int, int]]) -> Flags:
        """Whether each begins inside one of the spans, after its first byte."""
        edges = self.at.searchsorted(np.array(spans, np.intp).reshape(-1, 2) + np.array([1, 0])).T
        opened, closed = (np.bincount(each, minlength=len(self.at) + 1) for each in edges)
        inside: Flags = (opened - closed).cumsum()[:-1] > 0
        return inside


def bounded(matches: Iterable[re.Match[str]], length: int) -> Iterator[re.Match[str]]:
    left = _REREADING * length + 10_000
    for match in matches:
        if (left := left - match.end() + match.start()) < 0:
            raise TooTangled
        yield match


def _is_letter(characters: NDArray[np.uint8]) -> Flags:
    return (characters | 32) - np.uint8(ord("a")) < 26


def _marks(data: NDArray[np.uint8]) -> Numbers:
    """Where each `<` and `>` is, and each quotation mark that may begin a value which holds one."""
    # `<` and `>` differ in one bit.
    at = np.flatnonzero((data | 2 == _CLOSE) | (data == _QUOTE) | (data == _APOSTROPHE))
    kinds, before = data[at], data[at - 1]
    is_kept = (before == _EQUALS) | (before <= _SPACE)
    is_kept[:-1] &= kinds[:-1] != kinds[1:]
    marks: Numbers = at[is_kept | (kinds >= _OPEN)]
    return marks


def _keys(data: NDArray[np.uint8], starts: Numbers) -> NDArray[np.uint64]:
    eights = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))[starts]
    letters = np.frombuffer(eights.tobytes().translate(_NAME_BYTES), np.uint8)
    ends = (letters == 0).view("<u8")
    # The lowest set bit marks the name's end, and one less masks all before it.
    keys: NDArray[np.uint64] = letters.view("<u8") & ((ends & -ends) - np.uint64(1))
    return keys


def _name_ends(data: NDArray[np.uint8], starts: Numbers, ends: Numbers) -> Numbers:
    """How many bytes in each span may end a name: the tag's own, or an attribute's."""
    may_end = (data <= _SPACE) | (data == _SLASH) | (data == _EQUALS)
    # A running count for each byte would be slow, so there is one for each 64.
    bits = np.packbits(may_end, bitorder="little").view("<u8")
    so_far = np.bitwise_count(bits).cumsum(dtype=np.intp)
    places = np.stack((starts, ends))
    words, shifts = places >> 6, (places & 63).astype(np.uint64)
    before = so_far[words] - np.bitwise_count(bits[words] >> shifts)
    counts: Numbers = before[1] - before[0]
    return counts
