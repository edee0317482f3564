"""The geometry of a line chart, in per cent of its frame so that it fits any screen."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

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
