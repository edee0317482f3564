"""The model's score for each block: the network's, corrected for what it cannot see."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sitevec.features.noise.network import NeuralNetwork, best_cuts
from sitevec.features.noise.signals import Signals
from sitevec.features.page.blocks import Array, Layout, noscript_notices, visible_blocks
from sitevec.features.page.lexicon import POINTER

_PRICE_REACH = 3  # blocks
_PRICE_LENGTH = 60  # characters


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
