"""What the noise model sees of a page: numbers and tokens for each block and each box.

The weights in model.npz are trained on exactly these columns, so any change needs retraining. The
constant divisors and offsets only scale each column to about unit size.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import le

import numpy as np
from selectolax.lexbor import LexborNode

from sitevec.features.content.about import About
from sitevec.features.content.blocks import Layout
from sitevec.features.content.inline import is_hidden
from sitevec.features.content.lines import (
    CLASS_COUNT,
    COLON,
    CURRENCY,
    DIGIT,
    SLOT_BITS,
    Tokens,
    tokenise,
)
from sitevec.features.content.outline import BoxTree, outline
from sitevec.features.content.spans import Array

_WIDE_LETTERS = 2.5
"""A Chinese, Japanese or Korean character says about as much as this many letters."""
_PROSE_LETTERS = 80
_MAX_WRAPPERS = 8
_PRICE_LETTERS = 60
_COPY_LETTERS = 40
_HAND_WRITTEN_TEMPLATE = (4, 2, 0)
"""The most names, divs and landmarks that a hand-written page has."""
_HAND_WRITTEN_BLOCKS = 8
_ONE_HOT = np.eye(CLASS_COUNT, dtype=np.float32)

# The first columns of a table of amounts. Those from _UNLINKED on are parts of _SIZE.
_BLOCKS, _TAGS, _IMAGES, _SIZE, _UNLINKED, _PROSE, _TITLE, _SUMMARY, _COPIED = range(9)

_NAME, _H1, _HEADING, _DIV, _LANDMARK, _PLAIN = range(6)
_TAG_KINDS = {
    _H1: "h1",
    _HEADING: "h2 h3 h4 h5 h6",
    _DIV: "div section",
    _LANDMARK: "article aside footer header main nav",
    _PLAIN: "address blockquote body center dd dl dt li ol p pre table tbody td th tr ul",
}
_KIND_OF_SLOT = np.zeros(2**SLOT_BITS, np.uint8)
for _kind, _tags in _TAG_KINDS.items():
    _KIND_OF_SLOT[tokenise(f"<{tag}" for tag in _tags.split()).slots] = _kind


@dataclass(frozen=True)
class Signals:
    """The network's input. A block here is a row of the outline, so a menu is one block."""

    blocks: Array
    """A row of numbers for each block."""
    boxes: Array
    """A row of numbers for each box."""
    tokens: Tokens
    """A line for each block, with its first words, then one for each box, with its names."""
    size: Array
    """The length of each block, comparable between scripts."""
    tree: BoxTree
    heading: Array
    """For each block, the latest heading, or the first block if there is none."""
    copies: tuple[Array, Array]
    """The long blocks that repeat an earlier one, and those earlier ones."""
    alike: Array
    """For each box, the first one with the same names."""
    is_hand_written: bool
    """Whether the page has no template, and is more than a few lines."""


def extract_signals(page: About, layout: Layout) -> Signals:
    """The signals of a page that has at least one block."""
    rows = outline(layout)
    spans, parent, count = rows.tree.spans, rows.tree.parent, len(rows.heads)
    names = list(map(_names, rows.elements))
    names[-1] += page.kind
    beginnings = [
        f"{_opening(opener) if opener else '<'} {text[:32]}"
        for text, opener in zip(rows.heads, rows.openers, strict=True)
    ]
    tokens = tokenise(beginnings + names)
    kinds = _KIND_OF_SLOT.take(tokens.slots)
    own_kind = kinds.take(tokens.starts[count:]).take(rows.tree.owner)
    used = np.bincount(kinds[tokens.starts[count] :], minlength=_PLAIN).tolist()
    template = [used[_NAME], used[_DIV], used[_LANDMARK]]
    is_bare = all(map(le, template, _HAND_WRITTEN_TEMPLATE))

    classes, ending = rows.lines.classes()
    title, summary = rows.lines.overlaps(page.title, page.summary)
    blocks, tags, linked, gap, images = rows.markup
    length = classes[:, 1:].sum(axis=1)
    size = length + (_WIDE_LETTERS - 1) * classes[:, 1]
    unlinked = size * np.maximum(1 - linked / length, 0)
    first, copies = _repeats(rows.heads)
    place = np.arange(count)
    fresh = first == place
    prose = unlinked * ((unlinked > _PROSE_LETTERS) & fresh)

    # Amounts add up over a box; a block is described like a box that holds it alone.
    counts = [blocks, tags + np.minimum(gap, 10 * blocks), images]
    parts = [unlinked, prose, size * title, size * summary, size * (copies > 1)]
    amounts = np.concatenate([[*counts, size, *parts], classes.T[2:-1]], dtype=np.float32).T
    totals = spans.gather(amounts)
    described = _describe(np.concatenate([amounts, totals]))

    same_names, same_count = _repeats(names)
    before = np.concatenate([[0], prose.cumsum()]) / (totals[-1, _PROSE] + 1)
    headline = title * np.minimum(unlinked / (len(page.title) + 1), 1)
    after_h1 = np.maximum.accumulate(own_kind == _H1)
    price = (classes[:, CURRENCY] * classes[:, DIGIT] > 0) & (size < _PRICE_LETTERS)
    heading = np.maximum.accumulate(place * ((own_kind == _H1) | (own_kind == _HEADING)))
    is_link = 2 * linked > length
    block_columns = [
        # "Read more: ..." and a teaser under its linked heading point to other pages.
        is_link & (linked < length) & (classes[:, COLON] > 0) & (blocks == 1),
        (is_link & (own_kind == _HEADING)).take(heading) / np.sqrt(place - heading + 1),
        after_h1,
        after_h1 / np.sqrt(after_h1.cumsum() + 1),
        price,
        price / np.maximum((price & after_h1).cumsum(), 1) * after_h1,
        np.log1p(gap) / 2,
        np.log(size / tags) / 2 - 1,
        fresh,
        before[:-1],
        place / count,
        headline,
        np.maximum.accumulate(headline),
        np.maximum.accumulate(summary * (size > 50)),
    ]
    children = np.bincount(parent)
    box_columns = [
        *np.log1p([same_count, children, children[parent]]) / 2,
        np.minimum(
            np.bincount(same_names, totals[:, _UNLINKED])[same_names] / (totals[-1, _UNLINKED] + 1),
            1,
        ),
        *(totals[:, _SIZE:_TITLE] / (totals[parent, _SIZE:_TITLE] + 1)).T,
        before[spans.start],
        before[spans.end],
        spans.start == spans.start[parent],
        spans.end == spans.end[parent],
    ]
    of_page = (np.log1p([template]) / 4).astype(np.float32).repeat(count, axis=0)
    long_copies = (~fresh & (size >= _COPY_LETTERS)).nonzero()[0]
    return Signals(
        blocks=_table(described[:count], block_columns, _ONE_HOT.take(ending, axis=0), of_page),
        boxes=_table(described[count:], box_columns),
        tokens=tokens,
        size=size,
        tree=rows.tree,
        heading=heading,
        copies=(long_copies, first[long_copies]),
        alike=same_names,
        is_hand_written=is_bare and (used[_HEADING] > 0 or count >= _HAND_WRITTEN_BLOCKS),
    )


def _describe(amounts: Array) -> Array:
    """Amounts as logarithms, per character, and as shares of the last row, which is the page."""
    amounts = np.ascontiguousarray(amounts.T)
    logs = np.log(amounts + 1) / 3  # log1p is not vectorised on most processors.
    densities = logs[_SIZE] - logs[:_IMAGES] - 1
    logs[_SIZE:_PROSE] -= 1.3
    of_text = np.sqrt(amounts[_UNLINKED:] / amounts[_SIZE])
    of_page = np.sqrt(amounts[_SIZE:_COPIED] / (amounts[_SIZE:_COPIED, -1:] + 1))
    links = np.sqrt(np.maximum(1 - of_text[:1], 0))
    return np.concatenate([logs, densities, links, of_text, of_page]).T


def _table(table: Array, columns: list[Array], *more: Array) -> Array:
    return np.concatenate([table, np.array(columns, np.float32).T, *more], axis=1)


def _repeats(texts: Sequence[str]) -> tuple[Array, Array]:
    """For each text, the index of its first occurrence, and how often it occurs."""
    seen: dict[str, int] = {}
    first = np.fromiter(map(seen.setdefault, texts, range(len(texts))), np.intp)
    return first, np.bincount(first)[first]


def _names(elements: Sequence[LexborNode]) -> str:
    """The elements' tags, and the names that their author gave them."""
    names = ""
    for element in elements[-_MAX_WRAPPERS:]:
        if attributes := element.attributes:
            get = attributes.get
            hidden = ("style" in attributes or "hidden" in attributes) and is_hidden(attributes)
            role = "<hidden" if hidden else get("role") or get("itemprop") or ""
            names += f"<{element.tag} {role} {get('id') or ''} {get('class') or ''}"[:80]
        else:
            names += f"<{element.tag}"
    return names


def _opening(element: LexborNode) -> str:
    # Skip the attributes of links, which are many and add little to those of their boxes.
    return "<a" if element.tag == "a" else _names([element])
