"""Decide which blocks of a page are content and which are noise."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import compress
from operator import and_, not_
from typing import NamedTuple

import numpy as np

from sitevec.features.content.about import about
from sitevec.features.content.blocks import Layout, noscript_notices, visible_blocks
from sitevec.features.content.cut import best_cut
from sitevec.features.content.network import Network, shipped_network
from sitevec.features.content.pointers import pointers
from sitevec.features.content.prices import named_price
from sitevec.features.content.signals import Signals, extract_signals
from sitevec.features.html.page import Page
from sitevec.features.text.stopwords import stop_words
from sitevec.features.text.tokens import words

DEFAULT_THRESHOLD = 30.0
MAX_MODEL_BLOCKS = 30_000
"""The model needs a few kilobytes for each block, so the density rule judges longer pages."""
MAX_MODEL_DEPTH = 60
"""Boxes nest deeper where tags are left unclosed. Their structure would mislead the model."""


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
    if page.is_from_pdf:  # It has no menus, and its running heads are hidden already.
        noise = Noise.OFF
    fits = noise == Noise.MODEL and 0 < len(layout.texts) <= MAX_MODEL_BLOCKS
    if fits and (signals := extract_signals(about(page), layout)).tree.depth <= MAX_MODEL_DEPTH:
        return judge_by_model(layout, signals, shipped_network())
    visible = visible_blocks(layout)
    if noise == Noise.OFF:
        return Verdicts(layout, list(map(float, visible)), visible, Noise.OFF, None)
    passed = list(map(and_, visible, density_rule(page, layout, threshold)))
    kept = passed if any(passed) else visible
    return Verdicts(layout, list(map(float, kept)), kept, Noise.DENSITY, threshold, not any(passed))


def judge_by_model(layout: Layout, signals: Signals, network: Network) -> Verdicts:
    scores = network.scores(signals)
    cut = best_cut(scores, signals.size)
    # Pages repeat their text for phones and in tabs. The network cannot tell which copy to keep.
    copies, originals = signals.copies
    scores[copies] **= 1 + 3 * scores[originals]
    scores = scores[signals.tree.row_of]
    if signals.is_hand_written:
        # With no template to strip, what follows the first content is the author's own, links too.
        own = np.maximum.accumulate(scores >= cut) & visible_blocks(layout)
        scores[own] = np.maximum(scores[own], 0.5)
    # The network knows a price by its currency sign, and many currencies are written in letters.
    if (price := named_price(layout, int((scores >= cut).argmax()))) is not None:
        scores[price] = max(scores[price], 0.5)
    if pointing := pointers(layout, scores >= cut):
        scores[pointing] *= 0.01
    if stated := layout.stated:
        shown = (layout.length - layout.linked)[:-stated].sum()
        scores[:-stated] *= shown > layout.length[-stated:].sum()
        scores[-stated:] = 1
    if layout.noscript:
        scores[noscript_notices(layout, scores >= cut)] = 0
    cut = min(cut, float(scores.max()))
    return Verdicts(layout, scores.tolist(), (scores >= cut).tolist(), Noise.MODEL, cut)


def density_rule(page: Page, layout: Layout, threshold: float) -> list[bool]:
    """Shukla, Nitin and Tamrakar (2013): keep dense text, and text with a word of the title."""
    keywords = set(words(page.title)) - stop_words(page.language)
    return [
        density > threshold or not keywords.isdisjoint(words(text))
        for text, density in zip(layout.texts, layout.densities, strict=True)
    ]
