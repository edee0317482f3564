"""Cut a page into blocks: the runs of text that a browser sets on lines of their own."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from sitevec.features.page import Page

_INLINE = """abbr acronym b bdi bdo big cite code data del dfn em font i ins kbd label mark math mi
mn mo mrow msub msup nobr picture q rb ruby s samp semantics small source span strike strong sub
sup time tt u var wbr"""
_SILENT = """annotation audio canvas datalist embed iframe link meta noembed noframes rp rt script
select style svg template textarea title video"""

# Plain integers, because looking up an enum member would show in the walk's cost.
_BOX, _PHRASE, _LINK, _BREAK, _IMAGE, _SKIP, _TEXT = range(7)
_KINDS: dict[str | None, int] = {
    **dict.fromkeys(_INLINE.split(), _PHRASE),
    **dict.fromkeys(_SILENT.split(), _SKIP),
    **dict.fromkeys(["-comment", None], _SKIP),
    "-text": _TEXT,
    "a": _LINK,
    "br": _BREAK,
    "img": _IMAGE,
}

# Lexbor numbers the standard's tags alike in every document, and other tags by their address.
_FIXED_TAG_IDS = 1024
_KINDS_BY_ID: dict[int, int] = {}


class Block(NamedTuple):
    """One line of text, with its white space folded."""

    text: str
    tags: int
    """The elements that mark it up, its own included."""
    linked: int
    """How many of its characters are inside links."""
    gap: int
    """The elements between the block before and this one."""
    images: int
    """The images in it and in the gap."""
    opener: LexborNode | None
    """The inline element in which its text starts."""

    @property
    def density(self) -> float:
        """Characters per tag."""
        return len(self.text) / self.tags


class Box(NamedTuple):
    """The elements that hold exactly `blocks[start:end]`, innermost first."""

    start: int
    end: int
    elements: list[LexborNode]


@dataclass(frozen=True, slots=True)
class Layout:
    """Blocks in reading order, and the boxes around them: children first, the body last."""

    blocks: list[Block]
    boxes: list[Box]


# A named tuple's own constructor is written in Python, and takes three times as long.
_block: Callable[[tuple[object, ...]], Block] = partial(tuple.__new__, Block)
_box: Callable[[tuple[object, ...]], Box] = partial(tuple.__new__, Box)


def segment(page: Page) -> Layout:
    """Walk the tree once, without recursion and without changing it."""
    blocks: list[Block] = []
    boxes: list[Box] = []
    stack: list[tuple[LexborNode, int, int]] = []
    parts: list[str] = []
    tags = linked = gap = images = open_links = link_end = 0
    opener = boxed = None
    kind_of = _KINDS_BY_ID.get

    def end_block() -> None:
        nonlocal tags, linked, gap, images, link_end
        text = "".join(parts).strip()
        if "  " in text or not text.isprintable():
            text = " ".join(text.split())
        blocks.append(_block((text, tags + 1, min(linked, len(text)), gap, images, opener)))
        parts.clear()
        tags = linked = gap = images = link_end = 0

    node = page.tree.body
    while True:
        if node is None:
            if not stack:
                return Layout(blocks, boxes)
            node, kind, start = stack.pop()
            if kind == _BOX:
                if parts:
                    end_block()
                if (span := (start, len(blocks))) == boxed:
                    boxes[-1].elements.append(node)
                elif start < span[1]:
                    boxes.append(_box((start, span[1], [node])))
                    boxed = span
            elif kind == _LINK:
                open_links -= 1
                link_end = len(parts)
            node = node.next
            continue
        if (known := kind_of(node.tag_id)) is None:
            known = _look_up(node)
        if known == _TEXT:
            text = node.text_content or ""
            if parts or (text and not text.isspace()):
                if not parts:
                    opener = None if stack[-1][1] == _BOX else stack[-1][0]
                parts.append(text)
                if open_links:
                    linked += len(text.strip())
        elif known != _SKIP:
            if known == _BOX:
                if parts:
                    end_block()
                gap += tags + 1
                tags = 0
            else:
                tags += 1
                if known == _LINK:
                    open_links += 1
                    if parts and len(parts) == link_end:
                        parts.append(" ")  # Style sheets set touching links apart.
                elif known == _IMAGE:
                    images += 1
                elif known == _BREAK and parts:
                    parts.append(" ")
            child = node.first_child
            if child is not None or known == _LINK:
                stack.append((node, known, len(blocks)))
                node = child
                continue
        node = node.next


def _look_up(node: LexborNode) -> int:
    """Asking a node for its tag's name makes a string, so each tag is asked only once."""
    kind = _KINDS.get(node.tag, _BOX)
    if node.tag_id < _FIXED_TAG_IDS:
        _KINDS_BY_ID[node.tag_id] = kind
    return kind


def is_hidden(attributes: dict[str, str | None]) -> bool:
    """Whether an element's own attributes keep it off the screen."""
    style = attributes.get("style")
    return "hidden" in attributes or bool(style and "display:none" in style.replace(" ", ""))


def visible_blocks(layout: Layout) -> list[bool]:
    """For each block, whether it is outside all hidden boxes."""
    steps = [0] * (len(layout.blocks) + 1)
    # A box around the whole page is hidden only until a script has run.
    for start, end, elements in layout.boxes[:-1]:
        if any(is_hidden(element.attributes) for element in elements):
            steps[start] += 1
            steps[end] -= 1
    return [not depth for depth in accumulate(steps[:-1])]
