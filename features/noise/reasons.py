"""Why the model kept or stripped each block. Only `explain` asks, so a crawl pays nothing for it.

One kind of signal at a time, the stripped blocks and their boxes are given the mean of the kept
ones, or the reverse, and the network judges the page again. How far that moves a block's log odds
towards the other verdict is the weight of that signal for it.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sitevec.features.noise.lines import CLASS_COUNT, Tokens
from sitevec.features.noise.network import Neighbourhood, NeuralNetwork, shipped_network
from sitevec.features.noise.signals import Signals, about, extract_signals
from sitevec.features.noise.verdicts import Verdicts
from sitevec.features.page.blocks import Array, Layout
from sitevec.features.page.document import Page

MARKUP, WORDS, LINKS, LENGTH, DENSITY, PLACE, TITLE, REPEATS, CHARACTERS, PICTURES = KINDS = (
    "markup",
    "first words",
    "links",
    "length",
    "density",
    "place",
    "likeness to the title",
    "repetition",
    "punctuation and digits",
    "pictures",
)

# The kind of each column that signals.py makes, in its order.
_PARTS = [LENGTH, TITLE, TITLE, *[REPEATS] * 3, *[CHARACTERS] * (CLASS_COUNT - 3)]
_DESCRIBED = [
    *(LENGTH, DENSITY, PICTURES, CHARACTERS, MARKUP, LENGTH, LENGTH, *_PARTS),
    *(LENGTH, DENSITY, LINKS),
    *(LINKS, *_PARTS),
    *(LENGTH, LENGTH, LENGTH, TITLE, TITLE),
]
BLOCK_COLUMNS = [
    *_DESCRIBED,
    *(WORDS, LINKS, LINKS, TITLE, *[PLACE] * 4, CHARACTERS, CHARACTERS, DENSITY, DENSITY, REPEATS),
    *(PLACE, PLACE, TITLE, *[PLACE] * 6),
    *[CHARACTERS] * CLASS_COUNT,
    *[MARKUP] * 4,
]
BOX_COLUMNS = [*_DESCRIBED, REPEATS, MARKUP, MARKUP, REPEATS, *[LENGTH] * 3, *[PLACE] * 6]

_SHOWN = 3
_LEAST_SHARE = 0.25  # of the heaviest signal's weight
_NAME_LENGTH = 30
_LANDMARKS = {"article", "aside", "footer", "form", "header", "main", "nav"}


class BlockReason(NamedTuple):
    why: str
    signals: dict[str, float]  # those that decided, the heaviest first, with their weights


def model_reasons(page: Page, verdicts: Verdicts) -> list[BlockReason]:
    layout, network = verdicts.layout, shipped_network()
    signals = extract_signals([about(page)], [layout])
    row_of = signals.tree.row_of
    by_network = network.scores(signals) >= verdicts.cut
    weights, names = signal_weights(network, signals, by_network), _box_names(layout)
    reasons = []
    for block, (row, kept) in enumerate(zip(row_of.tolist(), verdicts.kept, strict=True)):
        if by_network[row] and not kept:
            reasons.append(BlockReason("repeats an earlier block", {}))
            continue
        own = weights[row]
        heaviest = (k for k in np.argsort(-own)[:_SHOWN] if own[k] > _LEAST_SHARE * own.max() > 0)
        found = {KINDS[kind]: round(float(own[kind]), 2) for kind in heaviest}
        why = ", ".join(_with_value(kind, verdicts, block, names[block]) for kind in found)
        otherwise = "nothing on the page looks like noise" if by_network.all() else "no one signal"
        reasons.append(BlockReason(why or otherwise, found))
    return reasons


def signal_weights(network: NeuralNetwork, signals: Signals, kept: Array) -> Array:
    """A row for each of the outline's, and a column for each of `KINDS`."""
    weights, around = np.zeros((len(kept), len(KINDS))), Neighbourhood(signals)
    if kept.all() or not kept.any():
        return weights
    logits = network.logits(signals, around)[-1][:, 0]
    for side, sign in ((kept, 1), (~kept, -1)):
        for column, kind in enumerate(KINDS):
            moved = logits - logits_without(network, signals, around, side, {kind})
            weights[side, column] = sign * moved[side]
    return weights


def logits_without(
    network: NeuralNetwork, signals: Signals, around: Neighbourhood, rows: Array, kinds: set[str]
) -> Array:
    """If these rows, and the boxes that are mostly theirs, were like the others in some signals."""
    size = signals.size.astype(np.float32)[:, None]
    own, whole = (signals.tree.spans.gather(each)[:, 0] for each in (size * rows[:, None], size))
    boxes = own > whole / 2
    vectors = network.embed(signals.tokens)
    words = _levelled(vectors[: len(rows)], rows, [WORDS] * vectors.shape[1], kinds)
    names = _levelled(vectors[len(rows) :], boxes, [MARKUP] * vectors.shape[1], kinds)

    class Levelled(NeuralNetwork):
        def embed(self, tokens: Tokens) -> Array:
            return np.concatenate([words, names])

    levelled = replace(
        signals,
        blocks=_levelled(signals.blocks, rows, BLOCK_COLUMNS, kinds),
        boxes=_levelled(signals.boxes, boxes, BOX_COLUMNS, kinds),
    )
    return Levelled(network.weights).logits(levelled, around)[-1][:, 0]


def _levelled(table: Array, rows: Array, columns: list[str], kinds: set[str]) -> Array:
    if rows.all():
        return table
    chosen = rows[:, None] & [kind in kinds for kind in columns]
    return np.where(chosen, table[~rows].mean(axis=0), table)


def _with_value(kind: str, verdicts: Verdicts, block: int, name: str) -> str:
    """A signal is also measured on the boxes around a block; the value is the block's own."""
    length, linked = int(verdicts.layout.length[block]), int(verdicts.layout.linked[block])
    values = {
        MARKUP: name,
        LINKS: f"{min(linked / length, 1):.0%}" if linked else "none" * verdicts.kept[block],
        LENGTH: f"{length:,}",
    }
    return f"{kind} ({values[kind]})" if values.get(kind) else kind


def _box_names(layout: Layout) -> list[str]:
    """For each block, the nearest landmark around it, and the nearest named element in that."""
    landmarks, named = [""] * len(layout.texts), [""] * len(layout.texts)
    boxes = zip(layout.start.tolist(), layout.end.tolist(), layout.elements, strict=True)
    for start, end, elements in reversed(list(boxes)):
        for element in reversed(elements):
            classes = (element.attributes.get("class") or "").split()
            own = f".{classes[0]}" if classes else f"#{element.id}" if element.id else ""
            name = [f"{element.tag}{own}"[:_NAME_LENGTH]] * (end - start)
            if element.tag in _LANDMARKS:
                landmarks[start:end], named[start:end] = [element.tag] * len(name), [""] * len(name)
            elif own:
                named[start:end] = name
    return [" ".join(pair).strip() for pair in zip(landmarks, named, strict=True)]
