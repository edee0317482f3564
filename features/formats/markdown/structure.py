"""The markup of each block: the lists, tables and quotations around it, and the links within.

A block's words are never changed here. The tree's text nodes are matched against them, ignoring
white space, and one that the block leaves out is passed over.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, islice
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from sitevec.features.page.blocks import Layout
from sitevec.features.page.document import Page
from sitevec.features.page.shells import has_more_text
from sitevec.features.page.visibility import INVISIBLE

HEADINGS: dict[str | None, int] = {f"h{level}": level for level in range(1, 7)}
LISTS = {"ul", "ol", "menu", "dir"}
_LEAVES = {*HEADINGS, "pre"}
_CONTAINERS = {*_LEAVES, *LISTS, "li", "blockquote", "table", "td", "th"}
_MAX_CONTAINERS = 16  # Markdown's parsers give up at about twenty.
_EMPHASES: dict[str | None, str] = {"b": "**", "strong": "**", "em": "*", "i": "*"}
_CODE = {"code", "kbd", "samp", "tt"}
_STRUCK_TAGS = {"del", "s", "strike"}
_STRUCK_CLASS = re.compile(
    r"(?<!\S)(?!tag-|category-)"  # These name a blog post's subject.
    r"(?:[\w-]*[-_])?(?<!no-)(?<!not-)(?:line-through|strike-?(?:through|out)|striked(?:-out)?)"
    r"(?:[-_](?:price|text))?(?!\S)|(?<!\S)(?:strike|(?:old|was)[-_]price|price[-_]+(?:old|was))(?!\S)"
)
_STRUCK_LENGTH = 200
_STRUCK_STYLE = re.compile(r"text-decoration(?:-line)?\s*:[^;]{0,40}line-through")
# What the children of MathML's elements are, in order.
_MATH_SCRIPTS: dict[str | None, tuple[str, ...]] = {
    "msup": ("", "sup"),
    "msub": ("", "sub"),
    "msubsup": ("", "sub", "sup"),
}
_MAX_SCRIPTS = 3
JUMP = "#"
"""The target of a link within the page."""


class Style(NamedTuple):
    emphasis: str = ""
    target: str = ""
    is_code: bool = False
    is_struck: bool = False
    scripts: tuple[str, ...] = ()  # "sup" and "sub", outermost first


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
    gap: str  # what the markup has before it: a line break, a space or nothing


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
    node, context, position, gap = page.tree.body, _Context(), 0, ""
    while node is not None or stack:
        if node is None:
            node, context = stack.pop()
            position = bounds.get(node.mem_id, (0, position))[1]
        elif node.is_text_node:
            content = node.text_content or ""
            gap = gap or " " * content[:1].isspace()
            if (own := _squeezed(content)) and text.startswith(own, position):
                yield _Match(position, context, gap)
                position, gap = position + len(own), " " * content[-1].isspace()
        elif node.tag == "br":
            gap = "\n"
        elif node.is_element_node and node.tag not in INVISIBLE:
            stack.append((node, context))
            position = bounds.get(node.mem_id, (position, 0))[0]
            context, node = _within(node, context, page), node.first_child
            continue
        node = node.next


def _within(node: LexborNode, outer: _Context, page: Page) -> _Context:
    tag, (path, style) = node.tag, outer
    if _is_struck(node):
        style = style._replace(is_struck=True)
    if (script := _script(node, style)) and len(style.scripts) < _MAX_SCRIPTS:
        style = style._replace(scripts=(*style.scripts, script))
    if tag in _CONTAINERS:
        has_room = tag in _LEAVES or len(path) < _MAX_CONTAINERS
        if has_room and not (path and path[-1].tag == "pre"):
            # A heading holds only a line of text, so what is nested in one ends it.
            is_in_heading = path and path[-1].tag in HEADINGS
            return _Context((*(path[:-1] if is_in_heading else path), node), style)
    elif tag == "a":
        # A link that is raised is a footnote's mark, and no power.
        return _Context(path, style._replace(target=_target(node, page), scripts=()))
    elif tag in _CODE:
        return _Context(path, style._replace(is_code=True))
    elif tag in _EMPHASES and style == Style(is_struck=style.is_struck):
        return _Context(path, style._replace(emphasis=_EMPHASES[tag]))
    return _Context(path, style)


def _is_struck(node: LexborNode) -> bool:
    get = node.attributes.get
    if node.tag in _STRUCK_TAGS or _STRUCK_STYLE.search(get("style") or ""):
        return True
    if not _STRUCK_CLASS.search(get("class") or ""):
        return False
    # A shop may give such a class to the box around a whole offer, with its new price.
    return not (any(islice(node.iter(), 2, None)) or has_more_text(node, _STRUCK_LENGTH))


def _script(node: LexborNode, style: Style) -> str:
    if node.tag in ("sup", "sub"):
        return "" if style.target and node.prev is None else node.tag or ""
    parent = node.parent
    if parent is None or parent.tag not in _MATH_SCRIPTS:
        return ""
    roles = zip(parent.iter(), _MATH_SCRIPTS[parent.tag], strict=False)
    return next((role for child, role in roles if child.mem_id == node.mem_id), "")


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
    runs: list[TextRun] = []
    for match, begin, end in zip(matches, cuts, cuts[1:], strict=False):
        style = match.context.style
        if runs and not match.gap and style.scripts != runs[-1].style.scripts:
            # The block's text has a space between a power and its base, which the page has not.
            runs[-1] = runs[-1]._replace(text=runs[-1].text.rstrip())
        runs.append(TextRun("\n" * (match.gap == "\n" and begin > 0) + text[begin:end], style))
    return StyledBlock(text, runs, matches[0].context.path)
