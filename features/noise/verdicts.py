"""Decide which blocks of a page are content and which are noise, by the model or by density."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import compress
from operator import and_, not_
from typing import NamedTuple

import numpy as np

from sitevec.features.noise.network import NeuralNetwork, best_cuts, shipped_network
from sitevec.features.noise.signals import Signals, about, extract_signals
from sitevec.features.page.blocks import Array, Layout, noscript_notices, visible_blocks
from sitevec.features.page.document import Page
from sitevec.features.page.lexicon import POINTER
from sitevec.features.text.stopwords import stop_words
from sitevec.features.text.tokens import words

_PRICE_REACH = 3  # blocks
_PRICE_LENGTH = 60  # characters

DEFAULT_THRESHOLD = 30.0
MAX_MODEL_BLOCKS = 30_000
"""The model needs a few kilobytes for each block, so the density rule judges longer pages."""
MAX_MODEL_DEPTH = 60
"""Boxes nest deeper where tags are left unclosed. Their structure would mislead the model."""
CLOSE_CALL = 1e-4
"""A page with a score this near to its cut is judged again alone.

The other pages of a batch change how sums are rounded, which moves a score by far less than this.
"""


class Scores(NamedTuple):
    blocks: Array
    cut: float
    """The lowest score that is kept."""
    margin: float
    """How near to the cut the nearest score lay, before or after the corrections."""


def score_pages(
    layouts: Sequence[Layout], signals: Signals, network: NeuralNetwork
) -> Iterator[Scores]:
    tree = signals.tree
    scores = network.scores(signals)
    cuts = best_cuts(scores, signals.size, tree.rows)
    # Pages repeat their text for phones and in tabs. The network cannot tell which copy to keep.
    copies, originals = signals.copies
    scores[copies] **= 1 + 3 * scores[originals]
    margins = -tree.rows.max(-abs(scores - tree.rows.spread(cuts)))
    scores = scores[tree.row_of]
    pages = layouts, tree.blocks.slices, cuts.tolist(), margins.tolist(), signals.is_hand_written
    for layout, blocks, cut, margin, is_hand_written in zip(*pages, strict=True):
        own = _corrected(scores[blocks], cut, layout, is_hand_written)
        lowest = min(cut, float(own.max()))
        yield Scores(own, lowest, min(margin, float(abs(own - lowest).min())))


def _corrected(scores: Array, cut: float, layout: Layout, is_hand_written: bool) -> Array:
    if is_hand_written:
        # With no template to strip, what follows the first content is the author's own, links too.
        own = np.maximum.accumulate(scores >= cut) & visible_blocks(layout)
        scores[own] = np.maximum(scores[own], 0.5)
    # The network knows a price by its currency sign, and many currencies are written in letters.
    if (price := _named_price(layout, int((scores >= cut).argmax()))) is not None:
        scores[price] = max(scores[price], 0.5)
    if pointing := _pointers(layout, scores >= cut):
        scores[pointing] *= 0.01
    if stated := layout.stated:
        shown = (layout.length - layout.linked)[:-stated].sum()
        scores[:-stated] *= shown > layout.length[-stated:].sum()
        scores[-stated:] = 1
    if layout.noscript:
        scores[noscript_notices(layout, scores >= cut)] = 0
    return scores


def _pointers(layout: Layout, among: Array) -> list[int]:
    """The blocks that begin with a phrase such as "Read more:" and are mostly a link."""
    linked = (among & (2 * layout.linked > layout.length)).nonzero()[0].tolist()
    return [block for block in linked if POINTER.match(layout.texts[block])]


def _named_price(layout: Layout, first_kept: int) -> int | None:
    """The first short block soon after `first_kept` that has a digit and "price" in its class."""
    for block in range(first_kept + 1, min(first_kept + 1 + _PRICE_REACH, len(layout.texts))):
        text = layout.texts[block]
        if len(text) < _PRICE_LENGTH and any(map(str.isdigit, text)):
            boxes = ((layout.start == block) & (layout.end == block + 1)).nonzero()[0]
            around = [layout.openers[block], *(e for box in boxes for e in layout.elements[box])]
            if any("price" in (each.attributes.get("class") or "") for each in around if each):
                return block
    return None


class Noise(StrEnum):
    """How noise is told from content."""

    MODEL = "model"
    DENSITY = "density"
    OFF = "off"


class Verdict(NamedTuple):
    """The decision on one block. `score` runs from 0 for noise to 1 for content."""

    text: str
    density: float
    score: float
    kept: bool


@dataclass(frozen=True)
class Verdicts:
    """The verdicts on a page's blocks, as columns."""

    layout: Layout
    scores: list[float]
    kept: list[bool]
    method: Noise  # the one that judged
    cut: float | None  # the model's lowest score that is kept, or the density rule's threshold
    none_passed: bool = False  # the density rule, so all visible blocks are kept

    def __iter__(self) -> Iterator[Verdict]:
        return map(Verdict, self.layout.texts, self.layout.densities, self.scores, self.kept)

    @property
    def content(self) -> str:
        """The kept blocks, a line each."""
        return "\n".join(compress(self.layout.texts, self.kept))

    @property
    def noise(self) -> str:
        """The stripped blocks, a line each."""
        return "\n".join(compress(self.layout.texts, map(not_, self.kept)))


def judge(
    page: Page, layout: Layout, noise: Noise, threshold: float = DEFAULT_THRESHOLD
) -> Verdicts:
    """`threshold` is the density rule's, in characters per tag."""
    return judge_batch([(page, layout)], noise, threshold)[0]


def judge_batch(
    pages: Sequence[tuple[Page, Layout]], noise: Noise, threshold: float = DEFAULT_THRESHOLD
) -> list[Verdicts]:
    """Keeps the same blocks as judging each page alone, in less time."""
    if len(pages) > 1 and sum(len(layout.texts) for _, layout in pages) > MAX_MODEL_BLOCKS:
        return [judge(page, layout, noise, threshold) for page, layout in pages]
    fitting = {
        page: layout
        for page, layout in pages
        if noise == Noise.MODEL and 0 < len(layout.texts) <= MAX_MODEL_BLOCKS
        if not page.is_from_pdf
    }
    judged = _by_model(fitting) if fitting else {}
    return [judged.get(page) or _by_rule(page, layout, noise, threshold) for page, layout in pages]


def _by_model(pages: dict[Page, Layout]) -> dict[Page, Verdicts]:
    """Pages that nest too deeply are left out."""
    layouts = list(pages.values())
    judged: dict[Page, Verdicts] = {}
    signals = extract_signals(list(map(about, pages)), layouts)
    scored = score_pages(layouts, signals, shipped_network())
    for page, depth, (scores, cut, margin) in zip(pages, signals.tree.depths, scored, strict=True):
        if depth > MAX_MODEL_DEPTH:
            continue
        if margin < CLOSE_CALL and len(pages) > 1:
            judged |= _by_model({page: pages[page]})
        else:
            kept = (scores >= cut).tolist()
            judged[page] = Verdicts(pages[page], scores.tolist(), kept, Noise.MODEL, cut)
    return judged


def _by_rule(page: Page, layout: Layout, noise: Noise, threshold: float) -> Verdicts:
    visible = visible_blocks(layout)
    # A PDF has no menus, and its running heads are hidden already.
    if noise == Noise.OFF or page.is_from_pdf:
        return Verdicts(layout, list(map(float, visible)), visible, Noise.OFF, None)
    passed = list(map(and_, visible, density_rule(page, layout, threshold)))
    kept = passed if any(passed) else visible
    return Verdicts(layout, list(map(float, kept)), kept, Noise.DENSITY, threshold, not any(passed))


def density_rule(page: Page, layout: Layout, threshold: float) -> list[bool]:
    """Shukla, Nitin and Tamrakar (2013): keep dense text, and text with a word of the title."""
    keywords = set(words(page.title)) - stop_words(page.language)
    return [
        density > threshold or not keywords.isdisjoint(words(text))
        for text, density in zip(layout.texts, layout.densities, strict=True)
    ]
