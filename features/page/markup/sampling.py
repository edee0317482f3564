"""Bounds on a usual page's attributes and copied elements, from a few of its tags.

Only the tags that the parser may copy or merge are read. Of the others it is enough to know that
they are short, which one sure end of a tag in every two thousand bytes shows.
"""

import re
from collections import Counter
from collections.abc import Iterator

from sitevec.features.base import limits
from sitevec.features.page.markup import syntax
from sitevec.features.page.markup.tags import bounded

_SHORT = 2000  # bytes
_TRIES = 4
_TAG_START = re.compile("</?[a-zA-Z]")
_BEFORE_VALUE = "=\t\n\f\r "

_LINK_ATTRIBUTES, _LINK_VALUE = 8, 600
_PLAIN_LINK = rf'a(?: [-a-z]{{1,40}}+="[^"]{{0,{_LINK_VALUE}}}+"){{0,{_LINK_ATTRIBUTES}}}+>'
_PLAIN_LINK_BYTES = syntax.element_bytes(_LINK_ATTRIBUTES * (_LINK_VALUE + 50), _LINK_ATTRIBUTES)
_NAMES = "|".join(sorted(syntax.FORMATTING | syntax.ROOTS))
# Ruling out common tags first is only for speed.
_COPIED = re.compile(
    rf"<(?![/dlp]|span|t[dr]|{_PLAIN_LINK})(?i:{_NAMES})(?=[{syntax.SPACE}/>])[^<>]*+>?", re.ASCII
)


def has_few_attributes(html: str) -> bool:
    short: list[int] = []
    tags = bounded(_long_tags(html, short), len(html))
    counts = [syntax.count_attributes(tag[0]) for tag in tags]
    # An attribute takes two bytes at least, and each of very many different names takes four.
    most = max(short, default=0) // 2
    steps = most * sum(short) // 2 + sum(count * count for count in counts)
    return (
        max([most, *counts]) <= limits.MAX_ATTRIBUTES
        and steps <= limits.MAX_PARSER_STEPS
        and sum(short) // 4 + sum(counts) <= limits.MAX_NAMES
    )


def _long_tags(html: str, short: list[int]) -> Iterator[re.Match[str]]:
    """The tags that may be long. `short` gets the lengths of the stretches that hold the rest."""
    done = 0
    while found := _TAG_START.search(html, done):
        start = found.start()
        end = _sure_end(html, start, start + _SHORT)
        done = (end or start) + 1
        if end:
            short.append(done - start)
        elif tag := syntax.TOKEN.match(html, start):
            yield tag


def _sure_end(html: str, start: int, before: int) -> int | None:
    """A `>` that is in no value, so that it ends every tag that began since `start`."""
    for _ in range(_TRIES):
        if (end := html.rfind(">", start, before)) < 0:
            break
        if (quote := _open_quote(html, start, end)) is None:
            return end
        before = quote
    return None


def _open_quote(html: str, start: int, end: int) -> int | None:
    """Where a value may begin that is still open at `end`."""
    for mark in "\"'":
        if (at := html.rfind(mark, start, end)) > 0 and html[at - 1] in _BEFORE_VALUE:
            return at
    return None


def copied_bytes(html: str) -> int | None:
    """What one tag may have copied: a link, and three of each formatting element.

    None if repeated `<html>` and `<body>` tags may add up to too many attributes.
    """
    found = list(_COPIED.finditer(html))
    tags = Counter(map(re.Match.group, found))
    if cut := {tag for tag in tags if tag[-1] != ">" or _open_quote(tag, 0, len(tag))}:
        whole = (syntax.TOKEN.match(html, tag.start()) for tag in found if tag[0] in cut)
        tags.update(tag[0] for tag in bounded(filter(None, whole), len(html)))
    formatting, link, merged = 0, _PLAIN_LINK_BYTES, 0
    for tag, times in tags.items():
        count = syntax.count_attributes(tag)
        size = syntax.element_bytes(len(tag), count)
        if tag[1:5].lower() in syntax.ROOTS:
            merged += count * times
        elif tag[1] in "aA":
            link = max(link, size)
        else:
            formatting += size * min(times, 3)
    return formatting + link if merged <= limits.MAX_ATTRIBUTES else None
