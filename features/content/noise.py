"""Decide which blocks of a page are content and which are noise."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import compress
from operator import and_, not_
from typing import NamedTuple

from sitevec.features.content.blocks import Layout, visible_blocks
from sitevec.features.content.network import shipped_network
from sitevec.features.content.signals import extract_signals
from sitevec.features.content.spans import Array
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
    if fits and (signals := extract_signals(page, layout)).tree.depth <= MAX_MODEL_DEPTH:
        scores = shipped_network().scores(signals)
        cut, scores = best_cut(scores, signals.size), scores[signals.tree.row_of]
        return Verdicts(layout, scores.tolist(), (scores >= cut).tolist(), Noise.MODEL, cut)
    visible = visible_blocks(layout)
    if noise == Noise.OFF:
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


def best_cut(scores: Array, sizes: Array) -> float:
    """The score from which to keep blocks for the highest expected F1. One always reaches it.

    Keeping the best k gives 2 * (content kept) / (text kept + all content), where a block holds
    its score times its size of content. The cut falls at half of that F1, so never above 0.5.
    """
    order = (-scores).argsort()
    content = (scores * sizes)[order].cumsum()
    half_f1 = content / (sizes[order].cumsum() + content[-1])
    return float(half_f1.max())
