"""What the report says about the crawls: runs, failures, vocabulary, noise and harvest."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike

from sitevec.features.store.database import Database
from sitevec.features.store.history import Part, read_all
from sitevec.features.store.pages import text_lengths
from sitevec.features.store.ratings import latest_ratings
from sitevec.features.store.runs import Run, find_run
from sitevec.features.store.urls import Tally
from sitevec.features.store.vocabulary import term_count, unpack

_POINTS = 240

Tick = tuple[float, float]  # a value, and how far along its axis it lies


@dataclass(frozen=True)
class Curve:
    points: str  # as SVG's `polyline` takes them, with y growing downwards
    end: tuple[float, float]
    x_ticks: list[Tick]
    y_ticks: list[Tick]


def curve(values: ArrayLike, top: float | None = None) -> Curve:
    """Plot values against 1, 2, 3 and so on. The y axis runs from 0 to `top`, or a round number."""
    y = np.asarray(values, float)
    if top is None:
        step = _round_step(y.max())
        top = step * max(1, math.ceil(y.max() / step))
    else:
        step = top / 4
    shown = np.unique(np.linspace(0, len(y) - 1, _POINTS).round().astype(int))
    across, down = 100 * (shown + 1) / len(y), 100 - 100 * y[shown] / top
    return Curve(
        points=" ".join(f"{a:.2f},{b:.2f}" for a, b in zip(across, down, strict=True)),
        end=(float(across[-1]), float(down[-1])),
        x_ticks=_ticks(len(y), _round_step(len(y))),
        y_ticks=_ticks(top, step),
    )


def _round_step(span: float) -> float:
    """The least whole 1, 2 or 5 times a power of ten that crosses `span` in five steps."""
    power = 10.0 ** math.floor(math.log10(max(span / 5, 1)))
    return next(power * factor for factor in (1, 2, 5, 10) if 5 * power * factor >= span)


def _ticks(span: float, step: float) -> list[Tick]:
    return [(n * step, round(100 * n * step / span, 2)) for n in range(int(span / step) + 1)]


@dataclass(frozen=True)
class CauseTotal:
    name: str
    latest: int  # URLs in the latest run
    total: int
    example: str


@dataclass(frozen=True)
class Stripping:
    share: float  # of all visible characters
    histogram: list[int]  # pages by their own share, in steps of 5%


@dataclass(frozen=True)
class Harvest:
    run: Run
    rate: float
    curve: Curve


def causes(runs: Sequence[Sequence[Tally]]) -> list[CauseTotal]:
    """From the tallies of each run, oldest first. The latest run's commonest cause comes first."""
    totals: Counter[str] = Counter()
    latest, examples = Counter({tally.cause.text: tally.urls for tally in runs[-1]}), {}
    for tally in chain.from_iterable(runs):
        totals[tally.cause.text] += tally.urls
        examples[tally.cause.text] = tally.example
    found = [
        CauseTotal(name, latest[name], total, examples[name]) for name, total in totals.items()
    ]
    return sorted(found, key=lambda cause: (-cause.latest, -cause.total, cause.name))


def vocabulary_growth(db: Database) -> Curve:
    """How many different terms the stored versions have, from the first version to each."""
    unseen, new = np.ones(term_count(db), bool), []
    for blob in read_all(db, Part.VECTOR):
        ids = unpack(blob)[0]
        new.append(np.count_nonzero(unseen[ids]))
        unseen[ids] = False
    return curve(np.cumsum(new))


def stripping(db: Database) -> Stripping:
    stripped, lengths = np.array(text_lengths(db), float).reshape(-1, 2).T
    histogram, _ = np.histogram(stripped / lengths, bins=20, range=(0, 1))
    return Stripping(float(stripped.sum() / max(lengths.sum(), 1)), histogram.tolist())


def harvest(db: Database) -> Harvest | None:
    """The mean relevance so far, along the latest focused run."""
    if not (ratings := latest_ratings(db)):
        return None
    rates = np.cumsum([relevance for _, relevance in ratings]) / np.arange(1, len(ratings) + 1)
    return Harvest(find_run(db, ratings[0][0]), float(rates[-1]), curve(rates, top=1))
