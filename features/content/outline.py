"""A layout as arrays, with each menu folded into one row.

Half of a usual page's blocks are short links in lists. They stand or fall together, so the model
judges each list once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, compress
from typing import Any

import numpy as np
from selectolax.lexbor import LexborNode

from sitevec.features.content.blocks import Layout
from sitevec.features.content.lines import Lines
from sitevec.features.content.spans import Array, Spans

_MENU_ITEM_LENGTH = 50
_BULLET_LENGTH = 3


@dataclass(frozen=True)
class Outline:
    """A row is a block or a whole menu. The boxes inside menus are left out."""

    row_of: Array
    """The row of each of the layout's blocks."""
    lines: Lines
    """The text of each row."""
    heads: list[tuple[str, LexborNode | None]]
    """The text and the opening element of each row's first block."""
    markup: Array
    """Each row's blocks, tags, linked characters, gaps and images, as five arrays."""
    spans: Spans
    """The rows of each box."""
    elements: list[list[LexborNode]]
    """The elements of each box."""
    parent: Array
    """The box around each box; the body is its own."""
    owner: Array
    """The smallest box around each row."""


def outline(layout: Layout) -> Outline:
    """The outline of a layout that has at least one block."""
    texts, tags, linked, gaps, images, openers = _columns(layout.blocks)
    starts, ends, elements = _columns(layout.boxes)
    markup = np.array([list(map(len, texts)), tags, linked, gaps, images], np.int32)
    start, end = np.array([starts, ends], np.intp)
    length = markup[0]
    is_item = (markup[2] >= np.maximum(length - _BULLET_LENGTH, 1)) & (length <= _MENU_ITEM_LENGTH)
    # With a single tag, the link is around the block: that is a card, not a menu.
    is_first = _row_starts(is_item & (markup[1] > 1), start, end)
    markup[0] = 1

    is_outer = is_first[start] & is_first[end]
    row_of = is_first.cumsum() - 1
    firsts = is_first[:-1].nonzero()[0]
    spans = Spans(row_of[start[is_outer]], row_of[end[is_outer]], len(firsts))
    parent = _parents(spans.start.tolist())
    # Along the path from the body, the steps from parent to child add up to the last box's number.
    owner = spans.scatter(np.arange(len(parent)) - parent).astype(np.intp) + parent[-1]
    return Outline(
        row_of=row_of[:-1],
        lines=Lines(texts, firsts),
        heads=[(texts[first], openers[first]) for first in firsts.tolist()],
        markup=np.add.reduceat(markup, firsts, axis=1),
        spans=spans,
        elements=list(compress(elements, is_outer.tolist())),
        parent=parent,
        owner=owner,
    )


def _columns(rows: Sequence[tuple[Any, ...]]) -> list[list[Any]]:
    """Like `zip(*rows)`, whose iterator for each row would set off the garbage collector."""
    cells, width = list(chain.from_iterable(rows)), len(rows[0])
    return [cells[column::width] for column in range(width)]


def _row_starts(is_item: Array, start: Array, end: Array) -> Array:
    """For each block and the end of the page, whether no box of menu items reaches across it."""
    items = np.concatenate([[0], is_item.cumsum()])
    is_menu = items[end] - items[start] == end - start
    opened = np.bincount(start[is_menu] + 1, minlength=len(items))
    closed = np.bincount(end[is_menu], minlength=len(items))
    is_first: Array = (opened - closed).cumsum() == 0
    return is_first


def _parents(starts: Sequence[int]) -> Array:
    parent = [len(starts) - 1] * len(starts)
    orphans: list[int] = []
    for box, start in enumerate(starts):
        while orphans and starts[orphans[-1]] >= start:
            parent[orphans.pop()] = box
        orphans.append(box)
    return np.array(parent)
