"""What a page shows near its headline, where a reader looks for the date and the author."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from sitevec.features.page.document import Page
from sitevec.features.page.visibility import FRAME, INVISIBLE

_UNREAD = INVISIBLE | {"noscript", "pre", "button"}
_INLINE = {
    "a", "abbr", "b", "cite", "em", "font", "i", "img", "label", "small", "span", "strong", "sub",
    "sup", "time", "u",
}  # fmt: skip
_ELSEWHERE_TAGS = {"nav", "blockquote", "figcaption", "form"}
_ELSEWHERE = re.compile(
    r"comment|related|recommend|teaser|popular|trending|recent|latest|testimonial|(?<!p)review(?!e[dr])"
    r"|caption|copyright|cookie|consent|(?<![a-z])(?:menu|nav|navbar|event|events)(?![a-z])"
    r"|masthead|top-?bar|clock|today|(?:current|\sheader)[-_]?(?:date|time)|date[-_]?now"
)
_OTHER_WORKS = ("Review", "Comment", "VideoObject")  # as microdata calls them
# Like the tags in FRAME, these hold the site's own things, unless they are inside the article.
_FRAME_NAMES = re.compile(r"sidebar|(?<!\S)(?:site[-_]|page[-_])?(?:header|footer)(?!\S)")
_NAMING = ("class", "id", "itemprop", "rel", "property", "data-testid")
_MAX_LINE = 160
_LINKED_HEADINGS = ":is(h2, h3, h4) a[href]:not([href*='#']), a[href] :is(h2, h3, h4)"
_MAX_TEASERS, _MIN_TEASER_TITLE, _MAX_TEASER = 100, 25, 700


class Piece(NamedTuple):
    """An element or a line of text. `distance` is in characters after the headline."""

    distance: int
    text: str
    before: str  # the text that leads up to it, which may be its label
    in_article: bool
    names: str = ""  # an element's tag, classes and the like, in lower case
    node: LexborNode | None = None

    @property
    def remoteness(self) -> int:
        """Less stands above a headline than below it."""
        return max(self.distance, -4 * self.distance)


@dataclass(frozen=True)
class Shown:
    """Both lists hold only short texts outside menus, comments and teasers, the nearest first."""

    elements: list[Piece]
    lines: list[Piece]
    has_headline: bool  # If not, distances count from the top of the page.
    teasers: int


class _Span(NamedTuple):
    start: int
    end: int
    in_article: bool
    names: str = ""
    node: LexborNode | None = None


def read_shown(page: Page) -> Shown:
    headline = page.headline
    around, article = set(), None
    node = headline
    while node is not None:
        around.add(node.mem_id)
        article = article or (node.mem_id if node.tag in ("article", "main") else None)
        node = node.parent
    teasers = set(_teasers(page, around))

    parts: list[str] = []
    elements: list[_Span] = []
    lines: list[_Span] = []
    stack: list[tuple[LexborNode, int, str]] = []
    position = line_start = in_article = 0
    top = bottom = 0
    node = page.tree.body
    while node is not None or stack:
        if is_leaving := node is None:
            node, start, names = stack.pop()
        assert node is not None
        if node.is_text_node:
            if text := " ".join((node.text_content or "").split()):
                parts.append(f"{text} ")
                position += len(text) + 1
        elif node.is_element_node:
            if node.tag not in _INLINE and position > line_start:
                lines.append(_Span(line_start, position, in_article > 0))
                line_start = position
            is_article = node.mem_id == article or (not headline and node.tag == "article")
            if is_leaving:
                in_article -= is_article
                if headline and node.mem_id == headline.mem_id:
                    top, bottom = start, position
                elif node.mem_id not in around:
                    elements.append(_Span(start, position, in_article > 0, names, node))
            elif node.mem_id in teasers:
                pass
            elif _is_read(node, names := _names(node), around, in_article > 0, bottom > 0):
                in_article += is_article
                stack.append((node, position, names))
                node = node.first_child
                continue
        node = node.next

    text = "".join(parts)

    def pieces(spans: list[_Span]) -> list[Piece]:
        found = [
            Piece(
                start - bottom if start >= bottom else min(end - top, 0) - 1,
                text[start:end].strip(),
                text[max(start - 30, bottom if start >= bottom else 0) : start],
                inside,
                names,
                node,
            )
            for start, end, inside, names, node in spans
            if end - start <= _MAX_LINE and not top <= start < bottom
        ]
        return sorted(found, key=lambda piece: piece.remoteness)

    return Shown(pieces(elements), pieces(lines), headline is not None, len(teasers))


def _names(node: LexborNode) -> str:
    attributes = node.attributes
    return " ".join([node.tag or "", *filter(None, map(attributes.get, _NAMING))]).lower()


def _is_read(
    node: LexborNode, names: str, around: set[int], in_article: bool, is_below: bool
) -> bool:
    if node.mem_id in around or node.tag == "body":
        return True
    if node.tag in _UNREAD or node.tag in _ELSEWHERE_TAGS or _ELSEWHERE.search(names):
        return False
    if (node.attributes.get("itemtype") or "").endswith(_OTHER_WORKS):
        return False
    if is_below and node.tag == "header":
        return True
    return in_article or not (node.tag in FRAME or _FRAME_NAMES.search(names))


def _teasers(page: Page, around: set[int]) -> Iterator[int]:
    """The small boxes around headings that link to other pages. Their dates are those pages'."""
    for node in page.tree.css(_LINKED_HEADINGS)[:_MAX_TEASERS]:
        if len(node.text().strip()) < _MIN_TEASER_TITLE:  # It may be an author's name.
            continue
        for _ in range(6):
            parent = node.parent
            if not parent or parent.mem_id in around or parent.tag == "body":
                break
            if len(parent.text(strip=True)) > _MAX_TEASER:
                break
            node = parent
        if node.mem_id not in around:
            yield node.mem_id
