"""The noise model: a small neural network that passes messages between blocks and boxes."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import numpy as np

from sitevec.features.content.lines import Tokens
from sitevec.features.content.signals import Signals
from sitevec.features.content.spans import Array, Spans, running_sums

ROUNDS = 2
_REACH = 6
_SERIAL_PRODUCT = 2**18
"""OpenBLAS starts threads for a matrix product with more multiplications than this."""


class Network:
    """`logits` is the architecture; the methods after it are the steps that it is made of."""

    def __init__(self, weights: Mapping[str, Array]) -> None:
        self.weights = weights

    def scores(self, page: Signals) -> Array:
        """For each block, how likely it is to be content."""
        return sigmoid(self.logits(page)[-1])

    def logits(self, page: Signals) -> list[Array]:
        """The log odds of each block: a first guess, then one after each round."""
        count = len(page.size)
        rows = np.arange(count)
        previous, following = np.maximum(rows - 1, 0), np.minimum(rows + 1, count - 1)
        body = np.full(count, len(page.parent) - 1)
        weight = np.sqrt(page.size, dtype=np.float32)[:, None]
        per_weight = 1 / page.spans.gather(weight)

        boxes = self.layer("box", page.boxes, self.embed("names", page.names))
        blocks = self.layer(
            "block",
            page.blocks,
            self.embed("words", page.words),
            self.embed("openers", page.openers),
            self.pick(boxes, page.owner),
            self.inherit(self.layer("flags", boxes), page.spans),
        )
        logits = [self.linear("guess", blocks)]
        for step in range(ROUNDS):
            block_context, box_context = _context(sigmoid(logits[-1]), page)
            inside = self.pool(self.layer(f"up{step}", blocks), page.spans, weight, per_weight)
            boxes = self.layer(
                f"box{step}", boxes, self.pick(boxes, page.parent), inside, box_context
            )
            blocks = self.layer(
                f"block{step}",
                blocks,
                self.pick(blocks, previous),
                self.pick(blocks, following),
                self.pick(boxes, page.owner),
                self.pick(boxes, body),
                self.inherit(self.layer(f"down{step}", boxes), page.spans),
                block_context,
            )
            logits.append(self.linear(f"guess{step}", blocks))
        return logits

    def linear(self, name: str, *inputs: Array) -> Array:
        rows = np.concatenate(inputs, axis=1) if len(inputs) > 1 else inputs[0]
        matrix = self.weights[name]
        result = np.empty((len(rows), matrix.shape[1]), np.float32)
        batch = _SERIAL_PRODUCT // matrix.size
        for i in range(0, len(rows), batch):
            rows[i : i + batch].dot(matrix, out=result[i : i + batch])
        result += self.weights[f"{name}.bias"]
        return result

    def layer(self, name: str, *inputs: Array) -> Array:
        result = self.linear(name, *inputs)
        return np.maximum(result, 0, out=result)

    def embed(self, name: str, tokens: Tokens) -> Array:
        """For each line, the sum of the vectors of its known tokens."""
        known, spans = self.look_up(name, tokens)
        return spans.gather(self.weights[name].take(known, axis=0))

    def look_up(self, name: str, tokens: Tokens) -> tuple[Array, Spans]:
        keys = self.weights[f"{name}.keys"]
        places = keys.searchsorted(tokens.keys)
        known = keys.take(places, mode="clip") == tokens.keys
        bounds = tokens.lines[known].searchsorted(np.arange(tokens.line_count + 1))
        return places[known], Spans(bounds[:-1], bounds[1:], bounds[-1])

    def pick(self, rows: Array, index: Array) -> Array:
        return rows.take(index, axis=0)

    def pool(self, blocks: Array, spans: Spans, weight: Array, per_weight: Array) -> Array:
        """Up the tree: each box takes the weighted mean of its blocks."""
        mean: Array = spans.gather(blocks * weight) * per_weight
        return mean

    def inherit(self, boxes: Array, spans: Spans) -> Array:
        """Down the tree: each block takes the sum over the boxes around it, softly capped."""
        total = spans.scatter(boxes)
        capped: Array = 2 * total / (2 + total)
        return capped


def sigmoid(logits: Array) -> Array:
    odds: Array = 0.5 + 0.5 * np.tanh(0.5 * logits[:, 0])
    return odds


def _context(guess: Array, page: Signals) -> tuple[Array, Array]:
    """Where the content lies if `guess` is right, as seen from each block and from each box."""
    content, text = running_sums(guess * page.size), running_sums(page.size)
    rows = np.arange(len(guess))
    start = np.concatenate([np.maximum(rows - _REACH, 0), rows + 1, page.spans.start])
    end = np.concatenate([rows, np.minimum(rows + 1 + _REACH, len(rows)), page.spans.end])
    total = content[-1] + 1
    held, before, after = content[end] - content[start], content[start], total - content[end]
    purity = held / (text[end] - text[start] + 1)
    table = np.array([purity, held / total, before / total, held, before, after], np.float32).T
    table[:, 3:] = np.log1p(table[:, 3:] / 50) / 3
    behind, ahead, boxes = np.split(table, [len(rows), 2 * len(rows)])
    return (
        np.concatenate([behind, ahead], axis=1),
        np.concatenate([boxes, boxes.take(page.parent, axis=0)], axis=1),
    )


@cache
def shipped_network() -> Network:
    with (files(__package__) / "model.npz").open("rb") as file, np.load(file) as stored:
        return Network(dict(stored))
