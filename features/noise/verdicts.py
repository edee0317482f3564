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
from sitevec.features.page.blocks import Array, Layout, visible_blocks
from sitevec.features.page.document import Page
from sitevec.features.text.stopwords import stop_words
from sitevec.features.text.tokens import words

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
    """How near to the cut the nearest score lies."""


def score_pages(signals: Signals, network: NeuralNetwork) -> Iterator[Scores]:
    tree = signals.tree
    scores = network.scores(signals)
    cuts = best_cuts(scores, signals.size, tree.rows)
    # Pages repeat their text for phones and in tabs. The network cannot tell which copy to keep.
    copies, originals = signals.copies
    scores[copies] **= 1 + 3 * scores[originals]
    cuts = np.minimum(cuts, tree.rows.max(scores))
    margins = -tree.rows.max(-abs(scores - tree.rows.spread(cuts)))
    of_blocks = np.split(scores[tree.row_of], tree.blocks.start[1:])
    return map(Scores, of_blocks, cuts.tolist(), margins.tolist())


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
    scored = score_pages(signals, shipped_network())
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
