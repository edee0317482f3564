"""What the noise model sees of a page: numbers and tokens for each block and each box."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from selectolax.lexbor import LexborNode

from sitevec.features.content.blocks import Box, Layout, is_hidden
from sitevec.features.content.lines import CLASS_COUNT, Lines, Tokens
from sitevec.features.content.spans import Array, Spans
from sitevec.features.page import Page

_WIDE_LETTERS = 2.5
"""A Chinese, Japanese or Korean character says about as much as this many letters."""
_ONE_HOT = np.eye(CLASS_COUNT, dtype=np.float32)


@dataclass(frozen=True)
class Signals:
    blocks: Array
    """A row of numbers for each block."""
    boxes: Array
    """A row of numbers for each box."""
    words: Tokens
    """The first words of each block."""
    openers: Tokens
    """The tag and the names of the inline element that opens each block."""
    names: Tokens
    """The tags and the names of each box's elements."""
    size: Array
    """The length of each block, comparable between scripts."""
    spans: Spans
    """The blocks of each box."""
    parent: Array
    """The box around each box; the body is its own."""
    owner: Array
    """The smallest box around each block."""


def observe(page: Page, layout: Layout) -> Signals:
    """The signals of a page that has at least one block."""
    texts, *markup, openers = zip(*layout.blocks, strict=True)
    starts, ends, elements = zip(*layout.boxes, strict=True)
    spans = Spans(np.array(starts), np.array(ends), len(texts))
    parent = _parents(layout.boxes)
    # The steps from parent to child add up, along the path from the body, to the last box's number.
    owner = spans.scatter(np.arange(len(parent)) - parent).astype(np.intp) + parent[-1]
    names = ["".join(map(_name, each)) for each in elements]

    lines = Lines(texts)
    classes, ending = lines.classes()
    tags, linked, gap, images = np.array(markup)
    length = classes[:, 1:].sum(axis=1)
    size = length + (_WIDE_LETTERS - 1) * classes[:, 1]
    links = np.minimum(linked / length, 1)
    title = lines.overlap(page.title, 5)
    summary = lines.overlap(_summary(page), 8)
    first, copies = _repeats(texts)
    fresh = first == np.arange(len(texts))
    unlinked = size * (1 - links)
    prose = unlinked * (unlinked > 80) * fresh

    # Amounts add up over a box; a block is described like a box that holds it alone.
    extras = [np.ones(len(size)), tags + np.minimum(gap, 10), images, tags]
    parts = [size * links, size * title, size * summary, size * (copies > 1), prose]
    amounts = np.concatenate([[size, unlinked, *extras, *parts], classes.T[2:-1]]).T
    totals = spans.gather(amounts)
    common = _describe(np.concatenate([amounts, totals], dtype=np.float32), totals[-1])

    kin, kin_count = _repeats(names)
    kin_prose = np.bincount(kin, totals[:, 1])[kin] / (totals[-1, 1] + 1)
    before = np.concatenate([[0], prose.cumsum()]) / (prose.sum() + 1)
    like_title = title * np.minimum(size / (len(page.title) + 1), 1)
    block_columns = [
        np.log1p(gap) / 2,
        fresh,
        before[:-1],
        np.arange(len(size)) / len(size),
        like_title,
        np.maximum.accumulate(like_title * (1 - links)),
        np.maximum.accumulate(summary * (size > 50)),
    ]
    box_columns = [
        np.log(kin_count) / 2,
        np.minimum(kin_prose, 1),
        np.log(np.bincount(parent, minlength=len(parent)) + 1) / 2,
        np.log(np.bincount(parent)[parent]) / 2,
        totals[:, 0] / totals[parent, 0],
        totals[:, 10] / (totals[parent, 10] + 1),
        before[spans.start],
        before[spans.end],
        spans.start == spans.start[parent],
        spans.end == spans.end[parent],
    ]
    return Signals(
        blocks=_columns(common[: len(size)], block_columns, _ONE_HOT[ending]),
        boxes=_columns(common[len(size) :], box_columns),
        words=lines.tokens(6),
        openers=Lines([_name(node) if node else "" for node in openers]).tokens(8),
        names=Lines(names).tokens(24),
        size=size,
        spans=spans,
        parent=parent,
        owner=owner,
    )


def _describe(amounts: Array, page: Array) -> Array:
    """Amounts as logarithms, as shares of the text's size, and as shares of the page's."""
    size = amounts[:, :1]
    logs = np.log1p(amounts) / 3
    per_unit = np.log(size / amounts[:, [2, 3, 5]]) / 2 - 1
    shares = np.sqrt(amounts[:, 6:] / size)
    of_page = np.sqrt(amounts[:, [0, 1, 7, 8, 10]] / (page[[0, 1, 7, 8, 10]] + 1))
    logs[:, :2] -= 1.3
    return np.concatenate([logs, per_unit, shares, of_page], axis=1)


def _columns(table: Array, columns: list[Array], *more: Array) -> Array:
    return np.concatenate([table, np.array(columns).T, *more], axis=1, dtype=np.float32)


def _parents(boxes: list[Box]) -> Array:
    parent = [len(boxes) - 1] * len(boxes)
    orphans: list[int] = []
    for i, (start, _, _) in enumerate(boxes):
        while orphans and boxes[orphans[-1]].start >= start:
            parent[orphans.pop()] = i
        orphans.append(i)
    return np.array(parent)


def _repeats(texts: Sequence[str]) -> tuple[Array, Array]:
    """For each text, where it first stands and how often."""
    seen: dict[str, int] = {}
    first = np.array(list(map(seen.setdefault, texts, range(len(texts)))))
    return first, np.bincount(first)[first]


def _name(node: LexborNode) -> str:
    """An element's tag and the names that its author gave it."""
    if not (attributes := node.attributes):
        return f"<{node.tag} "
    get = attributes.get
    state = "@hidden" if is_hidden(attributes) else ""
    if href := get("href"):
        state = "@jump" if href[0] == "#" else "@far" if href[:4] == "http" else ""
    role = get("role") or get("itemprop") or get("data-testid") or ""
    name = f"<{node.tag} {state} {role} {get('id') or ''} {get('class') or ''}"
    return name[:120].replace("\n", " ") + " "


def _summary(page: Page) -> str:
    """How the page describes itself to search engines and social networks."""
    head = page.tree.head
    metas = head.css('meta[name$="description"], meta[property$="description"]') if head else []
    return " ".join((meta.attributes.get("content") or "")[:500] for meta in metas[:3])
