"""Decide which blocks of a page are content and which are noise."""

from enum import StrEnum
from typing import NamedTuple

from sitevec.features.content.blocks import Layout, visible_blocks
from sitevec.features.content.network import shipped_network
from sitevec.features.content.signals import observe
from sitevec.features.page import Page
from sitevec.features.text.stopwords import stop_words
from sitevec.features.text.tokens import words

DEFAULT_THRESHOLD = 20.0
MAX_MODEL_BLOCKS = 30_000
"""The model needs a few kilobytes for each block, so the density rule judges longer pages."""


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


def judge(
    page: Page, layout: Layout, noise: Noise, threshold: float = DEFAULT_THRESHOLD
) -> list[Verdict]:
    """A verdict for each block. `threshold` is the density rule's, in characters per tag."""
    if not layout.blocks:
        return []
    if noise == Noise.OFF:
        scores = list(map(float, visible_blocks(layout)))
    elif noise == Noise.DENSITY or len(layout.blocks) > MAX_MODEL_BLOCKS:
        scores = density_scores(page, layout, threshold)
    else:
        scores = shipped_network().scores(observe(page, layout)).tolist()
    return decide(layout, scores)


def density_scores(page: Page, layout: Layout, threshold: float) -> list[float]:
    """The rule of Shukla, Nitin and Tamrakar (2013): 1 for dense text or a word of the title."""
    keywords = set(words(page.title)) - stop_words(page.language)
    return [
        float(visible and (block.density > threshold or not keywords.isdisjoint(words(block.text))))
        for block, visible in zip(layout.blocks, visible_blocks(layout), strict=True)
    ]


def decide(layout: Layout, scores: list[float]) -> list[Verdict]:
    """Keep what scores over one half; failing that, the visible blocks that come nearest."""
    kept = [score > 0.5 for score in scores]
    if not any(kept):
        pairs = list(zip(scores, visible_blocks(layout), strict=True))
        best = max((score for score, visible in pairs if visible), default=0)
        kept = [visible and score >= best / 2 for score, visible in pairs]
    return [
        Verdict(block.text, block.density, score, keep)
        for block, score, keep in zip(layout.blocks, scores, kept, strict=True)
    ]
