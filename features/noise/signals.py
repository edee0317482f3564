"""What the noise model sees of a page: numbers and tokens for each block and each box.

The weights in model.npz are trained on exactly these columns, so any change needs retraining, and
reasons.py lists their kinds in order. The constant divisors and offsets only scale each column to
about unit size.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, compress
from typing import NamedTuple

import numpy as np
from selectolax.lexbor import LexborNode

from sitevec.features.noise.arrays import Batch, Spans
from sitevec.features.noise.lines import CLASS_COUNT, COLON, DIGIT, SLOT_BITS, Tokens, tokenise
from sitevec.features.noise.outline import BoxTree, outline
from sitevec.features.page.blocks import Array, Layout
from sitevec.features.page.document import Page
from sitevec.features.page.lexicon import POINTER, PRICE
from sitevec.features.page.visibility import is_hidden

_SUMMARY_TAGS = 'meta[property], [name^="og:"], [name=description], link[rel=canonical]'

_WIDE_LETTERS = 2.5
"""A Chinese, Japanese or Korean character says about as much as this many letters."""
_PROSE_LETTERS = 80
_MAX_WRAPPERS = 8
_PRICE_LETTERS = 60
_COPY_LETTERS = 40
_HAND_WRITTEN_TEMPLATE = np.array([[4], [2], [0]])
"""The most names, divs and landmarks that a hand-written page has."""
_HAND_WRITTEN_BLOCKS = 8
_ONE_HOT = np.eye(CLASS_COUNT, dtype=np.float32)

# The first columns of a table of amounts. Those from _UNLINKED on are parts of _SIZE.
_BLOCKS, _TAGS, _IMAGES, _PRICES, _HEADINGS = range(5)
_SIZE, _UNLINKED, _PROSE, _TITLE, _SUMMARY, _COPIED = range(5, 11)

_NAME, _H1, _HEADING, _DIV, _LANDMARK, _PLAIN = range(6)
_TAG_KINDS = {
    _H1: "h1",
    _HEADING: "h2 h3 h4 h5 h6",
    _DIV: "div section",
    _LANDMARK: "article aside footer header main nav",
    _PLAIN: "address blockquote body center dd dl dt li ol p pre table tbody td th tr ul",
}
_COUNTED = np.array([[_NAME], [_DIV], [_LANDMARK], [_HEADING]], np.uint8)
_KIND_OF_SLOT = np.zeros(2**SLOT_BITS, np.uint8)
for _kind, _tags in _TAG_KINDS.items():
    _KIND_OF_SLOT[tokenise(f"<{tag}" for tag in _tags.split()).slots] = _kind


class About(NamedTuple):
    title: str
    summary: str = ""
    kind: str = ""
    """Words that hint at the kind of page: its type, and the start of the path that it claims."""


def about(page: Page) -> About:
    kind = summary = address = dated = ""
    for element in head.css(_SUMMARY_TAGS) if (head := page.tree.head) else ():
        tag = element.attributes
        name = tag.get("property") or tag.get("name") or tag.get("rel")
        value = tag.get("content") or tag.get("href") or ""
        if name == "og:type":
            kind = f" <{value[:20]}"
        elif name in ("og:url", "canonical"):
            address = value
        elif name in ("description", "og:description"):
            summary = summary or value[:500]
        elif name == "article:published_time":
            dated = " <dated"
    if address:
        # The page's own URL is not used, so that two copies of a page have the same text.
        path = address[:200].rstrip("/").split("/")[3:]
        kind += f" <path{len(path)} {' '.join(path[:2])[:24]}"
    return About(page.title, summary, kind + dated)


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
    """For each block, the latest heading, or its page's first block if there is none."""
    copies: tuple[Array, Array]
    """The long blocks that repeat an earlier one, and those earlier ones."""
    alike: Array
    """For each box, the first one on its page with the same names."""


def extract_signals(abouts: Sequence[About], layouts: Sequence[Layout]) -> Signals:
    """The signals of a batch of pages, each of which has at least one block."""
    rows = outline(layouts)
    tree, count = rows.tree, len(rows.heads)
    spans, parent, pages = tree.spans, tree.parent, tree.rows
    titles, summaries, page_kinds = zip(*abouts, strict=True)
    names = list(map(_names, rows.elements))
    for body, kind in zip(tree.boxes.last.tolist(), page_kinds, strict=True):
        names[body] += kind
    beginnings = [
        f"{_opening(opener) if opener else '<'} {text[:32]}"
        for text, opener in zip(rows.heads, rows.openers, strict=True)
    ]
    tokens = tokenise(beginnings + names)
    kinds, box_tokens = _KIND_OF_SLOT.take(tokens.slots), tokens.starts[count:]
    own_kind = kinds.take(box_tokens).take(tree.owner)
    is_h1 = own_kind == _H1
    is_heading = is_h1 | (own_kind == _HEADING)

    classes, ending = rows.lines.classes()
    title, summary, earlier, later = rows.lines.overlaps(titles, summaries)
    blocks, tags, linked, gap, images = rows.markup
    length = classes[:, 1:].sum(axis=1)
    size = length + (_WIDE_LETTERS - 1) * classes[:, 1]
    unlinked = size * np.maximum(1 - linked / length, 0)
    first, copies = _repeats(rows.heads, pages)
    place, top = np.arange(count), pages.spread(pages.start)
    fresh = first == place
    prose = unlinked * ((unlinked > _PROSE_LETTERS) & fresh)
    price = _matches(PRICE.search, rows.heads, (classes[:, DIGIT] > 0) & (size < _PRICE_LETTERS))

    # Amounts add up over a box; a block is described like a box that holds it alone.
    counts = [blocks, tags + np.minimum(gap, 10 * blocks), images, price, is_heading]
    parts = [
        unlinked,
        prose,
        *(size * share for share in (title, summary, copies > 1, earlier, later)),
    ]
    amounts = np.concatenate([[*counts, size, *parts], classes.T[2:-1]], dtype=np.float32).T
    totals = spans.gather(amounts)
    whole = totals[tree.boxes.last] + 1
    row_whole, box_whole = pages.spread(whole), tree.boxes.spread(whole)
    described = _describe(np.concatenate([amounts, totals]), np.concatenate([row_whole, box_whole]))

    # Content lies near two blocks: the headline, and the first of the longest run of paragraphs.
    title_length = pages.spread(np.array([len(each) + 1 for each in titles]))
    like_title = title * np.minimum(unlinked / title_length, 1)
    headline = pages.spread(pages.argmax(like_title + 0.5 * is_h1 + 0.1 * is_heading))
    container = parent[tree.owner]
    fullest = pages.spread(pages.argmax(np.bincount(container, prose + unlinked / 4)[container]))
    holds, distances = _distances(spans, np.array([headline, fullest]).T)

    through = pages.running_sum(prose) / row_whole[:, _PROSE]
    before = through - prose / row_whole[:, _PROSE]
    after_h1, after_headline = pages.running_max(is_h1), place > headline
    heading = np.maximum.accumulate(np.where(is_heading, place, top))
    is_link = 2 * linked > length
    is_lone_link = is_link & (blocks == 1)
    block_columns = [
        # "Read more: ..." and a teaser under its linked heading point to other pages.
        _matches(POINTER.match, rows.heads, is_lone_link),
        is_lone_link & (linked < length) & (classes[:, COLON] > 0),
        (is_link & (own_kind == _HEADING)).take(heading) / np.sqrt(place - heading + 1),
        place == headline,
        after_headline,
        np.log1p(abs(place - headline)) / 3,
        after_h1,
        after_h1 / np.sqrt(pages.running_sum(after_h1) + 1),
        price,
        price / np.maximum(pages.running_sum(price & after_headline), 1) * after_headline,
        np.log1p(gap) / 2,
        np.log(size / tags) / 2 - 1,
        fresh,
        before,
        (place - top) / pages.spread(pages.counts),
        like_title,
        pages.running_max(like_title),
        pages.running_max(summary * (size > 50)),
    ]
    same_names, same_count = _repeats(names, tree.boxes)
    children = np.bincount(parent)
    same_text = np.bincount(same_names, totals[:, _UNLINKED])[same_names]
    box_columns = [
        *np.log1p([same_count, children, children[parent]]) / 2,
        np.minimum(same_text / box_whole[:, _UNLINKED], 1),
        *(totals[:, _SIZE:_TITLE] / (totals[parent, _SIZE:_TITLE] + 1)).T,
        before[spans.start],
        through[spans.end - 1],
        spans.start == spans.start[parent],
        spans.end == spans.end[parent],
    ]
    of_page = pages.spread(_template(kinds, box_tokens[tree.boxes.start], pages))
    long_copies = (~fresh & (size >= _COPY_LETTERS)).nonzero()[0]
    return Signals(
        blocks=_table(described[:count], block_columns, distances, _ONE_HOT[ending], of_page),
        boxes=_table(described[count:], box_columns, holds),
        tokens=tokens,
        size=size,
        tree=tree,
        heading=heading,
        copies=(long_copies, first[long_copies]),
        alike=same_names,
    )


def _matches(match: Callable[[str], object], texts: list[str], among: Array) -> Array:
    """Which texts match. Only those that can are tried."""
    found = among.copy()
    found[among] = [bool(match(text)) for text in compress(texts, among.tolist())]
    return found


def _distances(spans: Spans, targets: Array) -> tuple[Array, Array]:
    """Which boxes hold a target, and the way to it from each block: so many boxes up, so many down.

    `targets` has a row for each block, and a column for each target on its page.
    """
    wanted = targets[spans.start]
    holds = ((spans.start[:, None] <= wanted) & (wanted < spans.end[:, None])).astype(np.float32)
    around = spans.scatter(np.concatenate([np.ones_like(holds), holds], axis=1))
    depth, shared = around[:, : holds.shape[1]], around[:, holds.shape[1] :]
    up, down = depth - shared, depth[:, 0][targets] - shared
    return holds, np.log(np.concatenate([up, down], axis=1) + 1)


def _template(kinds: Array, starts: Array, pages: Batch) -> Array:
    """For each page, its names, divs and landmarks, and whether so few make it hand-written."""
    *counts, headings = np.add.reduceat(kinds == _COUNTED, starts, axis=1)
    is_bare = (counts <= _HAND_WRITTEN_TEMPLATE).all(axis=0)
    is_long = (headings > 0) | (pages.counts >= _HAND_WRITTEN_BLOCKS)
    return np.array([*np.log1p(counts) / 4, is_bare & is_long], np.float32).T


def _describe(amounts: Array, whole: Array) -> Array:
    """Amounts as logarithms, per character, and as shares of the `whole` page's."""
    amounts = np.ascontiguousarray(amounts.T)
    logs = np.log(amounts + 1) / 3  # log1p is not vectorised on most processors.
    densities = logs[_SIZE] - logs[:_IMAGES] - 1
    logs[_SIZE:_PROSE] -= 1.3
    of_text = np.sqrt(amounts[_UNLINKED:] / amounts[_SIZE])
    of_page = np.sqrt(amounts[_SIZE:_COPIED] / whole.T[_SIZE:_COPIED])
    links = np.sqrt(np.maximum(1 - of_text[:1], 0))
    return np.concatenate([logs, densities, links, of_text, of_page]).T


def _table(table: Array, columns: list[Array], *more: Array) -> Array:
    return np.concatenate([table, np.array(columns, np.float32).T, *more], axis=1)


def _repeats(texts: Sequence[str], pages: Batch) -> tuple[Array, Array]:
    """For each text, the index of its first occurrence on its page, and how often it occurs."""
    places = range(len(texts))
    firsts = (map(dict[str, int]().setdefault, texts[page], places[page]) for page in pages.slices)
    first = np.fromiter(chain.from_iterable(firsts), np.intp, len(texts))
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
