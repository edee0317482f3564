"""Decide which blocks of a page are content and which are noise."""

from collections.abc import Callable
from enum import StrEnum
from functools import partial
from operator import and_
from typing import NamedTuple

from sitevec.features.content.blocks import Layout, visible_blocks
from sitevec.features.content.network import shipped_network
from sitevec.features.content.signals import observe
from sitevec.features.content.spans import Array
from sitevec.features.page import Page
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
    """A block, judged. `score` runs from 0 for noise to 1 for content."""

    text: str
    density: float
    score: float
    kept: bool


_verdict: Callable[[tuple[object, ...]], Verdict] = partial(tuple.__new__, Verdict)


def judge(
    page: Page, layout: Layout, noise: Noise, threshold: float = DEFAULT_THRESHOLD
) -> list[Verdict]:
    """A verdict for each block. `threshold` is the density rule's, in characters per tag."""
    if not layout.blocks:
        return []
    fits = noise == Noise.MODEL and len(layout.blocks) <= MAX_MODEL_BLOCKS
    if fits and (signals := observe(page, layout)).spans.depth <= MAX_MODEL_DEPTH:
        chances = shipped_network().scores(signals)
        scores = chances[signals.row_of].tolist()
        kept = best_cut(chances, signals.size)[signals.row_of].tolist()
    else:
        kept = visible_blocks(layout)
        if noise != Noise.OFF:
            passed = list(map(and_, kept, density_rule(page, layout, threshold)))
            kept = passed if any(passed) else kept
        scores = list(map(float, kept))
    return [
        _verdict((block.text, block.density, score, keep))
        for block, score, keep in zip(layout.blocks, scores, kept, strict=True)
    ]


def density_rule(page: Page, layout: Layout, threshold: float) -> list[bool]:
    """Shukla, Nitin and Tamrakar (2013): keep dense text, and text with a word of the title."""
    keywords = set(words(page.title)) - stop_words(page.language)
    return [
        block.density > threshold or not keywords.isdisjoint(words(block.text))
        for block in layout.blocks
    ]


def best_cut(scores: Array, sizes: Array) -> Array:
    """Which blocks to keep for the highest expected F1. There is always one.

    Keeping the best k gives 2 * (content kept) / (text kept + all content), where a block holds
    its score times its size of content. The cut falls at half of that F1, so never above 0.5.
    """
    order = (-scores).argsort()
    content = (scores * sizes)[order].cumsum()
    half_f1 = content / (sizes[order].cumsum() + content[-1])
    kept: Array = scores >= half_f1.max()
    return kept
