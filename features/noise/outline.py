"""Layouts as arrays, with each menu folded into one row.

Half of a usual page's blocks are short links in lists. A list is kept or stripped as a whole, so
the model judges it once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, compress
from operator import attrgetter

import numpy as np
from selectolax.lexbor import LexborNode

from sitevec.features.noise.arrays import Batch, Spans
from sitevec.features.noise.lines import Lines
from sitevec.features.page.blocks import Array, Layout

_MENU_ITEM_LENGTH = 50
_BULLET_LENGTH = 3
_COLUMNS = attrgetter("length", "tags", "linked", "gap", "images", "start", "end")


@dataclass(frozen=True)
class BoxTree:
    """How boxes nest around rows. A row is a block or a whole menu, whose boxes are left out."""

    blocks: Batch
    rows: Batch
    boxes: Batch
    """Each page's last box is its body."""
    row_of: Array
    """The row of each block."""
    spans: Spans
    """The rows of each box."""
    parent: Array
    """The box around each box; a body is its own."""
    owner: Array
    """The smallest box around each row."""
    depths: list[int]
    """For each page, the most boxes around any one row."""


@dataclass(frozen=True)
class Outline:
    tree: BoxTree
    lines: Lines
    """The text of each row."""
    heads: list[str]
    """The text of each row's first block."""
    openers: list[LexborNode | None]
    """The inline element in which that text starts."""
    markup: Array
    """Each row's blocks, tags, linked characters, gaps and images, as five arrays."""
    elements: list[list[LexborNode]]
    """The elements of each box."""


def outline(layouts: Sequence[Layout]) -> Outline:
    """One outline of several layouts, each of which has at least one block."""
    blocks = Batch([len(layout.texts) for layout in layouts])
    all_boxes = Batch([len(layout.elements) for layout in layouts])
    columns = map(np.concatenate, zip(*map(_COLUMNS, layouts), strict=True))
    length, tags, linked, gap, images, *bounds = columns
    start, end = bounds + all_boxes.spread(blocks.start)
    is_link = linked >= np.maximum(length - _BULLET_LENGTH, 1)
    # With a single tag, the link is around the block: that is a card, not a menu.
    is_item = is_link & (length <= _MENU_ITEM_LENGTH) & (tags > 1)
    is_first = _row_starts(is_item, start, end)
    markup = np.array([np.ones(len(length), np.intp), tags, linked, gap, images])

    is_outer = is_first[start] & is_first[end]
    row_of = is_first.cumsum() - 1
    firsts = is_first[:-1].nonzero()[0]
    rows, boxes = Batch(blocks.sum(is_first[:-1])), Batch(all_boxes.sum(is_outer))
    spans = Spans(row_of[start[is_outer]], row_of[end[is_outer]], len(firsts))
    depth, parent = _depths_and_parents(spans)
    parent[boxes.last] = boxes.last
    # Along the path from the body, the steps from parent to child add up to the last box's number.
    steps = np.subtract(np.arange(len(parent)), parent, dtype=np.float32)
    owner = spans.scatter(steps).astype(np.intp) + rows.spread(boxes.last)
    depths = boxes.max(depth).tolist()
    texts, heading = [layout.texts for layout in layouts], is_first.tolist()
    return Outline(
        tree=BoxTree(blocks, rows, boxes, row_of[:-1], spans, parent, owner, depths),
        lines=Lines(texts, firsts),
        heads=list(compress(chain(*texts), heading)),
        openers=list(compress(chain(*(layout.openers for layout in layouts)), heading)),
        markup=np.add.reduceat(markup, firsts, axis=1),
        elements=list(compress(chain(*(each.elements for each in layouts)), is_outer.tolist())),
    )


def _row_starts(is_item: Array, start: Array, end: Array) -> Array:
    """For each block and the end of the last, whether no box of menu items reaches across it."""
    items = np.concatenate([[0], is_item.cumsum()])
    is_menu = items[end] - items[start] == end - start
    opened = np.bincount(start[is_menu] + 1, minlength=len(items))
    closed = np.bincount(end[is_menu], minlength=len(items))
    is_first: Array = (opened - closed).cumsum() == 0
    return is_first


def _depths_and_parents(spans: Spans) -> tuple[Array, Array]:
    """The depth of each box and the parent of each but the bodies. Children must come first."""
    count = len(spans.start)
    # The boxes that start before a box ends are the earlier ones, itself, and its ancestors.
    depth = np.sort(spans.start).searchsorted(spans.end) - (index := np.arange(count))
    # The parent is the next box that is one level higher.
    places = depth * count + index
    by_level = np.sort(places)
    return depth, by_level[by_level.searchsorted(places - count)] % count
