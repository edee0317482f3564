"""Decide which blocks of a page are content and which are noise."""

from enum import StrEnum
from typing import NamedTuple

from sitevec.features.content.blocks import Layout
from sitevec.features.page import Page
from sitevec.features.text.stopwords import stop_words
from sitevec.features.text.tokens import words

DEFAULT_THRESHOLD = 20.0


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
    keywords = set(words(page.title)) - stop_words(page.language)
    kept = [
        noise is Noise.OFF
        or block.density > threshold
        or not keywords.isdisjoint(words(block.text))
        for block in layout.blocks
    ]
    if not any(kept):
        kept = [True] * len(kept)
    return [
        Verdict(block.text, block.density, float(keep), keep)
        for block, keep in zip(layout.blocks, kept, strict=True)
    ]
