"""Cut a page into blocks: the runs of text that a browser sets on lines of their own."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitevec.features.page.json_ld import Thing, stated_article
from sitevec.features.page.markup import parse
from sitevec.features.page.visibility import (
    INVISIBLE,
    MATHML,
    Look,
    is_hidden,
    look_of,
    stand_apart,
)

Array = NDArray[Any]

_INLINE = """abbr acronym b bdi bdo big cite code data del dfn em font i ins kbd label mark nobr
picture q rb ruby s samp small source span strike strong sub sup time tt u var wbr"""
_NOTICE_LENGTH = 400
_SHELL_LENGTH = 1000
"""A page with fewer characters than this outside links may be a shell that scripts fill."""

# Plain integers, because looking up an enum member would slow the walk measurably.
_BOX, _BOX_END, _PRE, _PRE_END, _NOSCRIPT, _NOSCRIPT_END, _PHRASE, _PHRASE_END = range(8)
_LINK, _LINK_END, _BREAK, _IMAGE, _SKIP, _TEXT = range(8, 14)
_KINDS: dict[str | None, int] = {
    **dict.fromkeys([*_INLINE.split(), *MATHML], _PHRASE),
    **dict.fromkeys([*INVISIBLE, "embed", "link", "meta"], _SKIP),
    **dict.fromkeys(["-comment", None], _SKIP),
    "-text": _TEXT,
    "a": _LINK,
    "br": _BREAK,
    "img": _IMAGE,
    "noscript": _NOSCRIPT,
    "pre": _PRE,
}

# Lexbor numbers the standard's tags alike in every document, and other tags by their address.
_FIXED_TAG_IDS = 1024
_KINDS_BY_ID: dict[int, int] = {}


BLOCK_END = "\0"
"""Ends each block in a joined text. The HTML parser removes it from a page's own text."""


@dataclass(frozen=True, slots=True)
class Layout:
    """Blocks in reading order, and the boxes around them: children first, the body last.

    They are held as columns, since an object for each would cost as much as the walk.
    """

    texts: list[str]
    """The text of each block, with its white space folded."""
    length: Array
    """Its characters."""
    linked: Array
    """How many of them are inside links."""
    tags: Array
    """The elements that mark it up, its own included."""
    gap: Array
    """The elements between the block before and this one."""
    images: Array
    """The images in it and in the gap."""
    openers: list[LexborNode | None]
    """The inline element in which its text starts."""

    elements: list[list[LexborNode]]
    """For each box, the elements that hold exactly the blocks `start:end`, innermost first."""
    start: Array
    end: Array

    noscript: Sequence[slice] = ()
    """The blocks of each `<noscript>`."""

    @property
    def densities(self) -> list[float]:
        """Each block's characters per tag."""
        densities: list[float] = (self.length / self.tags).tolist()
        return densities


class Parsed(Protocol):
    """The parts of a `Page` that its blocks are made from."""

    tree: LexborHTMLParser

    @property
    def json_ld(self) -> list[Thing]: ...


def segment(page: Parsed) -> Layout:
    """The page's blocks. A shell gets those of the article that its JSON-LD states, too."""
    layout = _walk(page.tree)
    own = int(layout.length.sum() - layout.linked.sum())
    body = page.tree.body
    if own < _SHELL_LENGTH and body and (article := stated_article(page.json_ld, layout.texts)):
        return _walk(parse(f"{body.html}{article}".encode(errors="xmlcharrefreplace")))
    return layout


def _walk(tree: LexborHTMLParser) -> Layout:
    """Walk the tree once, without recursion and without changing it."""
    parts: list[str] = []
    markup: list[int] = []
    openers: list[LexborNode | None] = []
    elements: list[list[LexborNode]] = []
    bounds: list[int] = []
    noscript: list[slice] = []
    stack: list[tuple[LexborNode, int, int]] = []
    blocks = linked = tags = gap = images = open_links = link_end = box_start = box_end = 0
    in_block = in_pre = False
    kinds = _KINDS_BY_ID

    node = last = tree.body
    while True:
        if node is not None:
            try:
                kind = kinds[node.tag_id]
            except KeyError:
                kind = _look_up(node)
        elif stack:
            node, kind, start = stack.pop()
        else:
            return _layout(parts, markup, openers, elements, bounds, noscript)

        if kind == _TEXT:
            if in_block or not node.is_empty_text_node:
                text = node.text_content or " "
                if in_block:
                    if parts[-1][-1].isalnum() and text[0].isalnum() and stand_apart(last, node):
                        parts.append(" ")
                elif not text.isspace():
                    in_block = True
                    openers.append(None if stack[-1][1] <= _NOSCRIPT_END else stack[-1][0])
                parts.append(text)
                last = node
                if open_links:
                    linked += len(text.strip())
        elif kind <= _NOSCRIPT_END:
            if in_block:
                parts.append(BLOCK_END)
                markup += linked, tags + 1, gap, images
                blocks += 1
                linked = tags = gap = images = 0
                in_block = False
            if kind > _BOX_END:
                in_pre = kind == _PRE
            if not kind & 1:  # An element starts. Its end is the next kind.
                gap += tags + 1
                tags = 0
                stack.append((node, kind + 1, blocks))
                node = node.first_child
                continue
            if start < blocks:
                if kind == _NOSCRIPT_END:
                    noscript.append(slice(start, blocks))
                if start == box_start and blocks == box_end:
                    elements[-1].append(node)
                else:
                    elements.append([node])
                    bounds += start, blocks
                    box_start, box_end = start, blocks
        elif kind == _LINK:
            tags += 1
            open_links += 1
            if in_block and len(parts) == link_end:
                parts.append(" ")  # Adjacent links are usually separated by CSS.
            stack.append((node, _LINK_END, blocks))
            node = node.first_child
            continue
        elif kind == _LINK_END:
            open_links -= 1
            link_end = len(parts)
        elif kind == _PHRASE:
            tags += 1
            if child := node.first_child:
                # Highlighted code has an element for each token, and those are all in plain view.
                attributes = None if in_pre else node.attributes
                if attributes and (look := look_of(node, attributes)):
                    if look is Look.FOLDED:
                        stack.append((node, _BOX, blocks))
                        node = None
                        continue
                    if look is not Look.ABSENT:
                        parts.append(" ")
                    if look is not Look.APART:
                        node = node.next
                        continue
                # Most hold one text and nothing else, which saves the way down and up again.
                only = in_block and not open_links and not child.next and child.text_content
                if not only:
                    stack.append((node, _PHRASE_END, blocks))
                    node = child
                    continue
                if parts[-1][-1].isalnum() and only[0].isalnum() and stand_apart(last, child):
                    parts.append(" ")
                parts.append(only)
                last = child
        elif kind == _IMAGE:
            tags += 1
            images += 1
        elif kind == _BREAK:
            tags += 1
            parts.append(" ")
        node = node.next


def _layout(
    parts: list[str],
    markup: list[int],
    openers: list[LexborNode | None],
    elements: list[list[LexborNode]],
    bounds: list[int],
    noscript: list[slice],
) -> Layout:
    texts = [" ".join(text.split()) for text in "".join(parts).split(BLOCK_END)[:-1]]
    length = np.fromiter(map(len, texts), np.intp, len(texts))
    linked, tags, gap, images = np.fromiter(markup, np.intp, len(markup)).reshape(-1, 4).T
    start, end = np.fromiter(bounds, np.intp, len(bounds)).reshape(-1, 2).T
    linked = np.minimum(linked, length)
    return Layout(texts, length, linked, tags, gap, images, openers, elements, start, end, noscript)


def _look_up(node: LexborNode) -> int:
    """Asking a node for its tag's name makes a string, so each tag is asked only once."""
    kind = _KINDS.get(node.tag, _BOX)
    if node.tag_id < _FIXED_TAG_IDS:
        _KINDS_BY_ID[node.tag_id] = kind
    return kind


def visible_blocks(layout: Layout) -> list[bool]:
    """For each block, whether it is outside all hidden boxes."""
    steps = [0] * (len(layout.texts) + 1)
    # A box around the whole page is hidden only until a script has run.
    for start, end, elements in zip(layout.start, layout.end, layout.elements[:-1], strict=False):
        if any(is_hidden(element.attributes) for element in elements):
            steps[start] += 1
            steps[end] -= 1
    visible = np.array([not depth for depth in accumulate(steps[:-1])], bool)
    result: list[bool] = (visible & ~_noscript_notices(layout, visible)).tolist()
    return result


def _noscript_notices(layout: Layout, counted: Array) -> Array:
    """For each block, whether it is in a `<noscript>` that only stands in for a part of the page.

    Where those that ask for no JavaScript hold most of the `counted` text, they are the page.
    """
    inside, asks = np.zeros((2, len(layout.texts)), bool)
    for blocks in layout.noscript:
        inside[blocks] = True
        if layout.length[blocks].sum() < _NOTICE_LENGTH:
            asks[blocks] = "javascript" in "".join(layout.texts[blocks]).lower()
    length = layout.length * counted * ~asks
    notices: Array = asks if 2 * length[inside].sum() > length.sum() else inside
    return np.zeros_like(notices) if notices.all() else notices
