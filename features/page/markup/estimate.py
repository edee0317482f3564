"""A quick upper bound on the parser's work, which shows that most pages are within the limits.

Whether a `<` begins a tag depends on all that came before it, which would take long to follow. So
each is taken for whatever costs most: every start tag may be real, and an end tag counts only if
nothing could make text of it.
"""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from sitevec.features.base import limits
from sitevec.features.page.markup import sampling, syntax
from sitevec.features.page.markup.tags import Flags, Numbers, Tags, TooTangled, bounded

_BETWEEN_NAMES = bytes.maketrans(b">/=\v", b"   ?")
_COPY_ALLOWANCE = 8  # The bound on joined text is loose, so it may be this many times the limit.
_NOT_LINKS = syntax.FORMATTING - {"a"}


def is_clearly_within_limits(page: bytes) -> bool:
    try:
        if _is_cheap_if_never_closed(page):
            return True
        tags = Tags(page)
        return _has_few_attributes(page, tags) and b"\0" not in page and _is_cheap_as_nested(tags)
    except TooTangled:
        return False


def _is_cheap_if_never_closed(page: bytes) -> bool:
    """A usual page passes even so."""
    count = int(np.count_nonzero(np.frombuffer(page, np.uint8) == ord("<")))
    if not _is_cheap(count, count, count * len(page)):
        return False
    html = page.decode("latin-1")
    copied = sampling.copied_bytes(html) if sampling.has_few_attributes(html) else None
    return copied is not None and copied * count <= limits.MAX_COPIED_BYTES


def _is_cheap(count: int, depth: int, joined: int, reopened: int = 0) -> bool:
    """`joined` and `reopened` are the bytes of text and of formatting elements that are copied."""
    return (
        depth <= limits.MAX_DEPTH
        and depth * count <= limits.MAX_PARSER_STEPS
        and joined <= _COPY_ALLOWANCE * limits.MAX_COPIED_BYTES
        and reopened <= limits.MAX_COPIED_BYTES
    )


def _has_few_attributes(page: bytes, tags: Tags) -> bool:
    counts = tags.attributes
    total = int(counts.sum())
    merged = counts[tags.named(syntax.ROOTS)].sum()
    if max(counts.max(initial=0), merged) > limits.MAX_ATTRIBUTES:
        return False
    if counts @ counts > limits.MAX_PARSER_STEPS:
        return False
    if total + len(counts) <= limits.MAX_NAMES:
        return True
    # At worst, every word of the page counts as a name.
    return len(set(page.translate(_BETWEEN_NAMES).split())) <= limits.MAX_NAMES


def _reopened(tags: Tags, unclosed: Flags) -> int:
    """The bytes that one tag may have copied: a link, and three of each formatting element."""
    size = int(tags.sizes[unclosed & tags.named(("a",))].max(initial=0))
    for tag, times in Counter(tags.sources(unclosed & tags.named(_NOT_LINKS))).items():
        size += syntax.element_bytes(len(tag), syntax.count_attributes(tag)) * min(times, 3)
    return size


def _is_cheap_as_nested(tags: Tags) -> bool:
    """The closer estimate for a large page, in which end tags count."""
    tags.number_long_names()
    is_start = tags.is_start
    texts = bounded(_texts(tags), len(tags.html))
    may_be_text = tags.within([match.span() for match in (*texts, *tags.intricate)])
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
    text = tags.text_lengths()
    text[start[(end == start + 1) & tags.named(("script", "style"))[start]]] = 0
    separates = (is_paired | (is_empty & ~may_be_text)) & ~tags.named(syntax.IGNORABLE)
    joined = int(((text > 0) & ~separates).sum()) * int(text.sum() + tags.at[:1].sum())

    # A formatting element may be copied at each tag, up to its own end tag.
    is_formatting = tags.named(syntax.FORMATTING)
    reopened = int((tags.sizes[start] * (end - start - 1))[is_formatting[start]].sum())
    reopened += _reopened(tags, is_unclosed) * len(tags.at)
    return _is_cheap(len(tags.at), depth, joined, reopened)


def _texts(tags: Tags) -> Iterator[re.Match[str]]:
    """All that may be a comment, or the content of a script or the like."""
    html = tags.html
    for at in tags.at[tags.is_comment | (tags.is_start & tags.named(syntax.RAW_TEXT))].tolist():
        if token := syntax.CDATA.match(html, at) or syntax.TOKEN.match(html, at):
            raw = syntax.RAW_TEXT.get(token[2].lower()) if token.lastindex else None
            yield token
            if raw and (content := raw.match(html, token.end() - 1)):
                yield content


def _pairs(tags: Tags, nests: Flags, is_doubtful: Flags) -> tuple[Numbers, Numbers]:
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
