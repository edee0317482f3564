"""The markup of each block: the lists, tables and quotations around it, and the links within.

A block's text is never changed here. The tree's text nodes are matched against it, ignoring white
space, and one that the block leaves out is passed over.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from sitevec.features.page.blocks import Layout
from sitevec.features.page.document import Page
from sitevec.features.page.visibility import INVISIBLE

HEADINGS: dict[str | None, int] = {f"h{level}": level for level in range(1, 7)}
LISTS = {"ul", "ol", "menu", "dir"}
_LEAVES = {*HEADINGS, "pre"}
_CONTAINERS = {*_LEAVES, *LISTS, "li", "blockquote", "table", "td", "th"}
_MAX_CONTAINERS = 16  # Markdown's parsers give up at about twenty.
_EMPHASES: dict[str | None, str] = {"b": "**", "strong": "**", "em": "*", "i": "*"}
_CODE = {"code", "kbd", "samp", "tt"}
JUMP = "#"
"""The target of a link within the page."""


class Style(NamedTuple):
    emphasis: str = ""
    target: str = ""
    is_code: bool = False


class TextRun(NamedTuple):
    """Text in one style. A line break is a newline at its start."""

    text: str
    style: Style = Style()


class StyledBlock(NamedTuple):
    text: str
    runs: list[TextRun]
    path: tuple[LexborNode, ...]
    """The containers that Markdown can show, outermost first."""


class _Context(NamedTuple):
    path: tuple[LexborNode, ...] = ()
    style: Style = Style()


class _Match(NamedTuple):
    position: int  # among the characters of all blocks, less white space
    context: _Context
    after_break: bool


def structured(page: Page, layout: Layout) -> list[StyledBlock]:
    squeezed = [_squeezed(text) for text in layout.texts]
    starts = [0, *accumulate(map(len, squeezed))]
    matches: list[list[_Match]] = [[] for _ in squeezed]
    for match in _matches(page, layout, "".join(squeezed), starts):
        matches[bisect_right(starts, match.position) - 1].append(match)
    return list(map(_block, layout.texts, starts, matches))


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _matches(page: Page, layout: Layout, text: str, starts: list[int]) -> Iterator[_Match]:
    # The ends of each box are known, so a wrong match cannot spoil more than one.
    bounds = {
        element.mem_id: (starts[start], starts[end])
        for elements, start, end in zip(layout.elements, layout.start, layout.end, strict=True)
        for element in elements
    }
    stack: list[tuple[LexborNode, _Context]] = []
    node, context, position, after_break = page.tree.body, _Context(), 0, False
    while node is not None or stack:
        if node is None:
            node, context = stack.pop()
            position = bounds.get(node.mem_id, (0, position))[1]
        elif node.is_text_node:
            if (own := _squeezed(node.text_content or "")) and text.startswith(own, position):
                yield _Match(position, context, after_break)
                position, after_break = position + len(own), False
        elif node.tag == "br":
            after_break = True
        elif node.is_element_node and node.tag not in INVISIBLE:
            stack.append((node, context))
            position = bounds.get(node.mem_id, (position, 0))[0]
            context, node = _within(node, context, page), node.first_child
            continue
        node = node.next


def _within(node: LexborNode, outer: _Context, page: Page) -> _Context:
    tag, (path, style) = node.tag, outer
    if tag in _CONTAINERS:
        has_room = tag in _LEAVES or len(path) < _MAX_CONTAINERS
        if has_room and not (path and path[-1].tag == "pre"):
            # A heading holds only a line of text, so what is nested in one ends it.
            is_in_heading = path and path[-1].tag in HEADINGS
            return _Context((*(path[:-1] if is_in_heading else path), node), style)
    elif tag == "a":
        return _Context(path, style._replace(target=_target(node, page)))
    elif tag in _CODE:
        return _Context(path, style._replace(is_code=True))
    elif tag in _EMPHASES and style == Style():
        return _Context(path, Style(_EMPHASES[tag]))
    return outer


def _target(link: LexborNode, page: Page) -> str:
    """Only http(s) URLs are links, so no `javascript:` comes through."""
    href = (link.attributes.get("href") or "").strip()
    url, fragment = href and page.resolve(href), href.partition("#")[2]
    if url == page.url and "#" in href:
        return JUMP
    return f"{url}#{fragment}" if url and fragment else url or ""


def _block(text: str, start: int, matches: list[_Match]) -> StyledBlock:
    if not matches:
        return StyledBlock(text, [TextRun(text)], ())
    places = [character.start() for character in re.finditer(r"\S", text)]
    cuts = [0, *(places[match.position - start] for match in matches[1:]), len(text)]
    runs = [
        TextRun("\n" * (match.after_break and begin > 0) + text[begin:end], match.context.style)
        for match, begin, end in zip(matches, cuts, cuts[1:], strict=False)
    ]
    return StyledBlock(text, runs, matches[0].context.path)
