"""A quick estimate, from the positions of a page's tags, of whether it is within the limits."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from sitevec.features.base import limits
from sitevec.features.page.markup import syntax

_LONG_TAG = 2048  # Bytes. A shorter tag has too few attributes to matter.
_LONG_SPAN = 50  # Tags. A formatting element that ends sooner is seldom reopened.
_ONLY_NAMES = bytes.maketrans(b"""<>/="'""", b"      ")
_REOPENED = syntax.FORMATTING - {"a"}
_ROOTS = frozenset({"html", "body"})
# The start tags whose attributes may be costly. Ruling out common tags first is only for speed.
_COSTLY_NAME = rf"(?![adlp]|span|t[dr])(?i:{'|'.join(sorted(_REOPENED | _ROOTS))})[\s/>]"
_COSTLY_TAG = re.compile(
    rf"<(?!/)(?={_COSTLY_NAME})".encode() + syntax.START_TAG.pattern.removeprefix(b"<")
)


class _Tags:
    """The tags of a page as arrays. A name's key is its first eight letters as one number."""

    def __init__(self, html: bytes) -> None:
        padded = np.frombuffer(html + bytes(10), np.uint8)
        at = np.flatnonzero(padded == ord("<"))
        closing = padded[at + 1] == ord("/")
        first = at + 1 + closing
        named = (padded[first] | 0x20) - np.uint8(ord("a")) < 26
        self.at, self.closing = at[named], closing[named]
        eights = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))[first[named]]
        letters = eights.view(np.uint8)
        ends = ((letters <= ord(" ")) | (letters == ord(">")) | (letters == ord("/"))).view("<u8")
        # The lowest set bit marks the name's end, and one less masks all before it.
        self.keys: NDArray[np.uint64] = (eights | np.uint64(0x2020202020202020)) & (
            (ends & -ends) - np.uint64(1)
        )

    def named(self, keys: NDArray[np.uint64]) -> NDArray[np.bool_]:
        found: NDArray[np.bool_] = (self.keys == keys[:, np.newaxis]).any(axis=0)
        return found


def _keys(names: frozenset[str]) -> NDArray[np.uint64]:
    return _Tags("".join(f"<{name}>" for name in names).encode()).keys


_VOID_KEYS = _keys(syntax.VOID)
_REOPENED_KEYS = _keys(_REOPENED)
_SIBLING_KEYS = _keys(frozenset({"dd", "li", "option", "p", "td"}))  # Each ends the one before.
_CODE_KEYS = _keys(frozenset({"script", "style"}))
_ROOT_KEYS = _keys(_ROOTS)


def is_clearly_within_limits(html: bytes) -> bool:
    if len(html) > 5 * limits.MAX_NAMES and _many_names(html):
        return False
    # A usual page passes even if none of its elements is ever closed.
    at = (np.frombuffer(html + b"<", np.uint8) == ord("<")).nonzero()[0]
    if _nests_cheaply(count := len(at) - 1, count, len(html)):
        long_tags = _read(html, at[:-1][at[1:] - at[:-1] > _LONG_TAG].tolist())
        if _are_cheap([*_COSTLY_TAG.findall(html), *long_tags], count):
            return True
    # In a larger one end tags must count, but not those in comments, scripts or attributes.
    html = syntax.NOT_MARKUP.sub(lambda match: match[0].replace(b"</", b"  "), html)
    if syntax.END_TAG_IN_VALUE.search(html):
        return False
    tags = _Tags(html)
    depth, closed = _pair(tags)
    count, gaps = len(tags.at), np.diff(tags.at, append=len(html))
    text = len(html) - int(gaps[tags.named(_CODE_KEYS) & ~tags.closing].sum())
    costly = (gaps > _LONG_TAG) | tags.named(_ROOT_KEYS) | tags.named(_REOPENED_KEYS) & ~closed
    start_tags = _read(html, tags.at[costly & ~tags.closing].tolist())
    return _nests_cheaply(depth, count, text) and _are_cheap(start_tags, count)


def _many_names(html: bytes) -> bool:
    """Whether there may be too many names. Every word counts as one; a sample usually decides."""

    def different(text: bytes) -> int:
        return len(set(text.translate(_ONLY_NAMES).split()))

    sample = b" ".join(html[start : start + 256] for start in range(0, len(html), 256 * 16))
    return different(sample) * 16 > limits.MAX_NAMES and different(html) > limits.MAX_NAMES


def _pair(tags: _Tags) -> tuple[int, NDArray[np.bool_]]:
    """How many elements may be open at once, and which start tags are soon closed."""
    repeated = np.zeros_like(tags.closing)
    repeated[:-1] = ~tags.closing[1:] & (tags.keys[1:] == tags.keys[:-1])
    ended = tags.named(_VOID_KEYS) | repeated & tags.named(_SIBLING_KEYS)
    index = np.flatnonzero(tags.closing | ~ended)
    closing = tags.closing[index]
    level = np.cumsum(np.where(closing, -1, 1)) + closing
    # Sorted by level, a well-nested start tag is followed by its own end tag.
    index = index[np.argsort(level, kind="stable")]
    start, end = index[:-1], index[1:]
    paired = ~tags.closing[start] & tags.closing[end] & (tags.keys[start] == tags.keys[end])
    closed = np.zeros_like(tags.closing)
    closed[start] = paired & (end > start) & (end - start < _LONG_SPAN)
    return int(level.max(initial=0) + len(index) - 2 * paired.sum()), closed


def _nests_cheaply(depth: int, count: int, text: int) -> bool:
    """Any unmatched tag may have the parser copy the `text` before it. Scripts are not copied."""
    return (
        depth <= limits.MAX_DEPTH
        and depth * count <= limits.MAX_PARSER_STEPS
        and depth * text <= 8 * limits.MAX_COPIED_BYTES
    )


def _read(html: bytes, positions: list[int]) -> Iterator[tuple[bytes, ...]]:
    end = 0
    for position in positions:
        if position >= end and (tag := syntax.START_TAG.match(html, position)):
            yield tag.groups()
            end = tag.end()


def _are_cheap(start_tags: Iterable[tuple[bytes, ...]], count: int) -> bool:
    """Whether their attributes are few, and they may be copied at each of `count` tags."""
    attribute_count = formatting = link = 0
    for (raw_name, raw_attributes, _), times in Counter(start_tags).items():
        name, attributes = raw_name.decode("latin-1").lower(), raw_attributes.decode("latin-1")
        number = len(syntax.ATTRIBUTE_NAME.split(attributes, limits.MAX_ATTRIBUTES + 1)) // 2
        if number > 32 or name in _ROOTS:
            attribute_count += number * times
        # The parser reopens one link, and at most three formatting elements that are alike.
        if name == "a":
            link = max(link, syntax.element_bytes(attributes, number))
        elif name in syntax.FORMATTING:
            formatting += syntax.element_bytes(attributes, number) * min(times, 3)
    return (
        attribute_count <= limits.MAX_ATTRIBUTES
        and (formatting + link) * count <= limits.MAX_COPIED_BYTES
    )
