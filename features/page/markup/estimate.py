"""A quick upper bound on the parser's work, which shows that most pages are within the limits.

Whether a `<` begins a tag depends on all that came before it, which would take long to follow. So
each is taken for whatever costs most: every start tag may be real, and an end tag counts only if
nothing could make text of it.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from sitevec.features.base import limits
from sitevec.features.page.markup import syntax

_ROOTS = frozenset({"html", "body"})
_PLAIN_ATTRIBUTES, _PLAIN_VALUE = 7, 1000
_SPACE = f"[{syntax.SPACE}]"
_NAME = rf"[^{syntax.SPACE}<>=/]{{1,40}}+"
_UP_TO = f"{{0,{_PLAIN_VALUE}}}+"
_VALUE = rf"""=(?:"[^"<]{_UP_TO}"|'[^'<]{_UP_TO}'|(?!["'])[^{syntax.SPACE}<>]{_UP_TO})"""
# A plain tag is short, has few attributes, and holds no other tag.
_PLAIN = rf"{_NAME}(?:{_SPACE}++{_NAME}(?:{_VALUE})?+){{0,{_PLAIN_ATTRIBUTES}}}+{_SPACE}*+/?>"
_PLAIN_BYTES = syntax.element_bytes("", _PLAIN_ATTRIBUTES)
# The parser may copy these tags, or merge them. Ruling out common tags first is only for speed.
_COPIED = rf"(?![adlp]|span|t[dr])(?i:{'|'.join(sorted(syntax.FORMATTING | _ROOTS))})[\s/>]"
_NOTABLE_TAG = re.compile(rf"<(?!/\w++>)(?=/?[a-zA-Z])(?:(?={_COPIED})|(?!{_PLAIN}))", re.ASCII)
_OPENS_TEXT = re.compile(rf"<(?:[!?]|/(?![a-z])|(?:{'|'.join(syntax.RAW_TEXT)})[\s/>])")
_LONG_NAME = re.compile(rf"([^{syntax.SPACE}/>]{{1,1000}}+)(?![^{syntax.SPACE}/>])".encode())
_ENDS_NAME = np.isin(np.arange(256), list(b"\0\t\n\f\r />"))
_BETWEEN_NAMES = bytes.maketrans(b">/=\v", b"   ?")
_REREADING = 4  # Tags and comments that overlap may be read until they add up to this many pages.
_COPY_ALLOWANCE = 8  # The bound on joined text is loose, so it may be this many times the limit.

_Flags = NDArray[np.bool_]
_Numbers = NDArray[np.intp]


class _TooTangled(Exception):
    """So many tags or comments overlap that reading each would take long."""


def is_clearly_within_limits(page: bytes) -> bool:
    html, count = page.decode("latin-1"), page.count(b"<")
    try:
        notable = list(_bounded(_notable_tags(html), len(html)))
        sizes = _sizes(notable, page, count)
        if sizes is None:
            return False
        # A usual page passes even if none of its elements is ever closed.
        if _is_cheap(count, count, count * len(html), _reopened(notable, sizes) * count):
            return True
        return b"\0" not in page and _is_cheap_as_nested(page.lower(), notable, sizes)
    except _TooTangled:
        return False


def _is_cheap(count: int, depth: int, joined: int, reopened: int) -> bool:
    """`joined` and `reopened` are the bytes of text and of formatting elements that are copied."""
    return (
        depth <= limits.MAX_DEPTH
        and depth * count <= limits.MAX_PARSER_STEPS
        and joined <= _COPY_ALLOWANCE * limits.MAX_COPIED_BYTES
        and reopened <= limits.MAX_COPIED_BYTES
    )


def _notable_tags(html: str) -> Iterator[re.Match[str]]:
    """Those that are not plain, and those that may be copied, even if one is inside another."""
    return filter(
        None, (syntax.TOKEN.match(html, at.start()) for at in _NOTABLE_TAG.finditer(html))
    )


def _bounded(matches: Iterable[re.Match[str]], length: int) -> Iterator[re.Match[str]]:
    left = _REREADING * length + 10_000
    for match in matches:
        if (left := left - match.end() + match.start()) < 0:
            raise _TooTangled
        yield match


def _sizes(tags: list[re.Match[str]], page: bytes, count: int) -> dict[str, int] | None:
    """The memory that each tag's element takes, or None if there may be too many attributes."""
    sizes, steps, of_roots, names = {}, 0, 0, (1 + _PLAIN_ATTRIBUTES) * count
    for (name, attributes), times in Counter(tag.group(2, 3) for tag in tags).items():
        number = len(syntax.ATTRIBUTE_NAME.split(attributes, limits.MAX_ATTRIBUTES + 1)) // 2
        sizes[attributes] = syntax.element_bytes(attributes, number)
        steps += number * number * times
        names += number
        of_roots += number * times * (name.lower() in _ROOTS)
        if max(number, of_roots) > limits.MAX_ATTRIBUTES or steps > limits.MAX_PARSER_STEPS:
            return None
    if min(names, len(page) // 4) > limits.MAX_NAMES:
        names = len(set(page.translate(_BETWEEN_NAMES).split()))  # Every word counts as a name.
        return sizes if names <= limits.MAX_NAMES else None
    return sizes


def _reopened(tags: Iterable[re.Match[str]], sizes: dict[str, int]) -> int:
    """The bytes that one tag may have copied: a link, and three of each formatting element."""
    formatting, link = 0, _PLAIN_BYTES + _PLAIN_VALUE
    for (name, attributes), times in Counter(tag.group(2, 3) for tag in tags).items():
        if name.lower() == "a":
            link = max(link, sizes[attributes])
        elif name.lower() in syntax.FORMATTING:
            formatting += sizes[attributes] * min(times, 3)
    return formatting + link


class _Tags:
    """A page's tags and comments as arrays. A name's key is its letters as one number."""

    def __init__(self, page: bytes) -> None:
        """`page` is in lower case."""
        padded = np.frombuffer(page + bytes(10), np.uint8)
        at = np.flatnonzero(padded == ord("<"))
        after = padded[at + 1]
        self.at = at[(after - np.uint8(ord("a")) < 26) | np.isin(after, list(b"/!?"))]
        self.closing = padded[self.at + 1] == ord("/")
        first = self.at + 1 + self.closing
        self.is_comment = padded[first] - np.uint8(ord("a")) >= 26
        eights = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))[first]
        ends = _ENDS_NAME[eights.view(np.uint8)].view("<u8")
        # The lowest set bit marks the name's end, and one less masks all before it.
        self.keys: NDArray[np.uint64] = eights & ((ends & -ends) - np.uint64(1))
        # Longer names are numbered. Their keys begin with a zero byte, as no short name does.
        long, numbers = np.flatnonzero((ends == 0) & ~self.is_comment), dict[bytes, int]()
        names = (_long_name(page, start) for start in first[long].tolist())
        self.keys[long] = [numbers.setdefault(name, len(numbers)) << 8 for name in names]
        self._long_keys = {name.decode("latin-1"): number << 8 for name, number in numbers.items()}

        self.lengths = np.diff(self.at, append=len(page))
        tag_ends = np.append(np.flatnonzero(padded == ord(">")) + 1, len(page))
        own = tag_ends[tag_ends.searchsorted(self.at + 1)] - self.at
        self.text = np.maximum(self.lengths - own, 0)
        """The most bytes of text that follow each."""

    def named(self, names: Iterable[str]) -> _Flags:
        keys = [
            int.from_bytes(name.encode(), "little") if len(name) < 8 else self._long_keys.get(name)
            for name in names
        ]
        wanted = np.array([key for key in keys if key is not None], np.uint64)
        found: _Flags = (self.keys == wanted[:, np.newaxis]).any(axis=0)
        return found

    def within(self, spans: list[tuple[int, int]]) -> _Flags:
        """Whether each begins inside one of the spans, after its first byte."""
        edges = self.at.searchsorted(np.array(spans, np.intp).reshape(-1, 2) + np.array([1, 0])).T
        opened, closed = (np.bincount(each, minlength=len(self.at) + 1) for each in edges)
        inside: _Flags = (opened - closed).cumsum()[:-1] > 0
        return inside


def _long_name(page: bytes, start: int) -> bytes:
    if name := _LONG_NAME.match(page, start):
        return name[1]
    raise _TooTangled


def _is_cheap_as_nested(page: bytes, notable: list[re.Match[str]], sizes: dict[str, int]) -> bool:
    """The closer estimate for a large page, in which end tags count."""
    tags = _Tags(page)
    spans = [match.span() for match in _bounded(_texts(page.decode("latin-1")), len(page))]
    may_be_text = tags.within([*spans, *(tag.span() for tag in notable)])
    is_start = ~tags.closing & ~tags.is_comment
    is_empty = is_start & tags.named(syntax.VOID)
    # Of two items in a row, the second ends the first.
    is_empty[:-1] |= (
        is_start[1:]
        & is_start[:-1]
        & (tags.keys[1:] == tags.keys[:-1])
        & (tags.named(("dd", "li", "p"))[:-1] & ~may_be_text[1:])
    )
    # In SVG and MathML, even a void element stays open unless it is one that ends them.
    stays_open = is_start & (may_be_text | (is_empty & ~tags.named(syntax.LEAVE_FOREIGN)))
    nests = ~(is_empty | may_be_text | tags.is_comment)
    is_doubtful = is_start & may_be_text & ~is_empty
    # A form within a form is ignored, and then so is the end tag of the outer one.
    forms = np.flatnonzero(tags.named(["form"]) & nests)
    is_doubtful[forms[1:]] |= is_start[forms[1:]] & is_start[forms[:-1]]
    start, end = _pairs(tags, nests, is_doubtful)
    is_paired = np.zeros_like(nests)
    is_paired[start] = is_paired[end] = True
    levels = np.cumsum(is_paired * np.where(tags.closing, -1, 1))
    is_unclosed = stays_open | (is_start & nests & ~is_paired)
    depth = int(levels.max(initial=0) + is_unclosed.sum())

    # Text is joined to earlier text across a tag that the parser ignores or moves.
    text = tags.text.copy()
    text[start[(end == start + 1) & tags.named(("script", "style"))[start]]] = 0
    separates = (is_paired | (is_empty & ~may_be_text)) & ~tags.named(syntax.IGNORABLE)
    joined = int(((text > 0) & ~separates).sum()) * int(text.sum() + tags.at[:1].sum())

    # A formatting element may be copied at each tag, up to its own end tag.
    places = tags.at.searchsorted([tag.start() for tag in notable])
    size = _PLAIN_BYTES + tags.lengths
    size[places] = [sizes[tag[3]] for tag in notable]
    reopened = int((size[start] * (end - start - 1))[tags.named(syntax.FORMATTING)[start]].sum())
    unclosed = (tag for tag, place in zip(notable, places, strict=True) if is_unclosed[place])
    if (is_unclosed & tags.named(syntax.FORMATTING)).any():
        reopened += _reopened(unclosed, sizes) * len(tags.at)
    return _is_cheap(len(tags.at), depth, joined, reopened)


def _texts(html: str) -> Iterator[re.Match[str]]:
    """All that may be a comment, or the content of a script or the like."""
    for opening in _OPENS_TEXT.finditer(html):
        at = opening.start()
        if token := syntax.CDATA.match(html, at) or syntax.TOKEN.match(html, at):
            raw = syntax.RAW_TEXT.get(token[2]) if token.lastindex else None
            yield token
            if raw and (content := raw.match(html, token.end() - 1)):
                yield content


def _pairs(tags: _Tags, nests: _Flags, is_doubtful: _Flags) -> tuple[_Numbers, _Numbers]:
    """The start and end tags of the elements in which everything is well nested."""
    index = np.flatnonzero(nests)
    closing = tags.closing[index]
    level = np.cumsum(np.where(closing, -1, 1)) + closing
    # Sorted by level, a well-nested start tag is followed by its own end tag.
    index = index[np.argsort(level, kind="stable")]
    start, end = index[:-1], index[1:]
    paired = ~tags.closing[start] & tags.closing[end] & (tags.keys[start] == tags.keys[end])
    start, end = start[paired & (end > start)], end[paired & (end > start)]
    # An element that is left open may make the parser ignore the end tags around it.
    is_loose = nests.copy()
    is_loose[start] = is_loose[end] = False
    loose = (is_loose | is_doubtful).cumsum()
    is_sound = loose[start] == loose[end]
    return start[is_sound], end[is_sound]
