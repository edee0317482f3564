"""The noise model: a small neural network that passes messages between blocks and boxes."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import numpy as np

from sitevec.features.noise.arrays import SERIAL_PRODUCT, Batch, Spans, running_sums
from sitevec.features.noise.lines import Tokens
from sitevec.features.noise.signals import Signals
from sitevec.features.page.blocks import Array

_REACH = 6
"""How many blocks before and after one count as near it."""
_SHIFTS = np.array([[-_REACH], [-1], [0], [1], [1 + _REACH]])

_DOUBT_WEIGHT = 4
_MAX_TEMPERATURE = 3.5

ROUNDS = 2


class Neighbourhood:
    """The indexes and weights that all rounds of the network share."""

    def __init__(self, signals: Signals) -> None:
        tree = signals.tree
        count, box_count = len(signals.size), len(tree.parent)
        self.rows = np.arange(count)
        self.box_lines = np.arange(count, count + box_count)
        pages = np.array([tree.rows.start, tree.rows.end, tree.boxes.last]).T
        top, bottom, body = tree.rows.spread(pages).T
        far_back, back, here, on, far_on = np.minimum(np.maximum(self.rows + _SHIFTS, top), bottom)
        self.neighbours = np.array([back, np.minimum(on, bottom - 1), signals.heading]).T
        self.first = tree.spans.start
        self.owner_and_body = np.array([tree.owner, body]).T
        self.weight = np.sqrt(signals.size, dtype=np.float32)[:, None]
        self.per_weight = 1 / tree.spans.gather(self.weight)

        # Four ranges of blocks: behind and ahead of each block, then each box and its parent.
        start, end = tree.spans.start, tree.spans.end
        box_top, box_bottom, _ = tree.boxes.spread(pages).T
        edges = [
            *(top, top, box_top, box_top),  # where the page starts
            *(far_back, on, start, start[tree.parent]),  # where the range starts
            *(here, far_on, end, end[tree.parent]),  # where it ends
            *(bottom, bottom, box_bottom, box_bottom),  # where the page ends
        ]
        self._edges = np.concatenate(edges).reshape(4, -1)
        self._size = signals.size
        before, through = running_sums(signals.size).take(self._edges[1:3])
        self._text = through - before + 1
        self._boxes, self._alike = slice(2 * count, 2 * count + box_count), signals.alike
        self._alike_text = np.bincount(self._alike, self._text[self._boxes])[self._alike]

    def content(self, guess: Array) -> tuple[Array, Array, Array]:
        """How much content lies in, before and after those ranges: a table for blocks and boxes.

        Then, for each box, the share of content in all boxes with its names.
        """
        sums = running_sums(guess * self._size).take(self._edges)
        (before, held, after), total = sums[1:] - sums[:-1], sums[-1] - sums[0] + 1
        table = np.array([held, before, after + 1, held, before, held / self._text], "f4")
        table[:3] = np.log(table[:3] / 50 + 1) / 3
        table[3:5] /= total.astype(np.float32)
        split = 2 * len(guess)
        alike = np.bincount(self._alike, held[self._boxes])[self._alike] / self._alike_text
        blocks, boxes = table[:, :split].reshape(12, -1).T, table[:, split:].reshape(12, -1).T
        return blocks, boxes, alike.astype(np.float32)[:, None]


def sigmoid(logits: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(0.5 * logits[:, 0])


def calibrated(logits: Array, sizes: Array, pages: Batch) -> Array:
    """Scores by temperature scaling. The lower a page's expected F1, the higher the temperature.

    On a site that it never saw, the network is too sure of itself, and most of all where it finds
    no clear main text. Unscaled, it would strip most items of many listings.
    """
    doubt = 1 - 2 * best_cuts(sigmoid(logits), sizes, pages)
    temperature = np.minimum(1 + _DOUBT_WEIGHT * doubt, _MAX_TEMPERATURE)
    return sigmoid(logits / pages.spread(temperature)[:, None])


def best_cuts(scores: Array, sizes: Array, pages: Batch) -> Array:
    """For each page, the score from which to keep blocks for the highest expected F1.

    Keeping the best k gives 2 * (content kept) / (text kept + all content), where a block holds
    its score times its size of content. The cut falls at half of that F1, so it is never above 0.5,
    and one block always reaches it.
    """
    order = pages.descending(scores)
    content, text = pages.running_sum((scores * sizes)[order]), pages.running_sum(sizes[order])
    return pages.max(content / (text + pages.spread(content[pages.last])))


class NeuralNetwork:
    """`logits` is the architecture; the methods after it are the steps that it is made of."""

    def __init__(self, weights: Mapping[str, Array]) -> None:
        self.weights = weights

    def scores(self, signals: Signals) -> Array:
        """For each block, how likely it is to be content."""
        logits = self.logits(signals, Neighbourhood(signals))[-1]
        return calibrated(logits, signals.size, signals.tree.rows)

    def logits(self, signals: Signals, around: Neighbourhood) -> list[Array]:
        """The log odds of each block: a first guess, then one after each round."""
        tree = signals.tree
        vectors = self.embed(signals.tokens)
        boxes = self.layer("box", signals.boxes, self.pick(vectors, around.box_lines))
        blocks = self.layer(
            "block",
            signals.blocks,
            self.pick(vectors, around.rows),
            self.pick(boxes, tree.owner),
            self.inherit(self.layer("down", boxes), tree.spans),
        )
        logits = [self.linear("guess", blocks)]
        for step in range(ROUNDS):
            near_block, *near_box = around.content(sigmoid(logits[-1]))
            message = self.layer(f"up{step}", blocks)
            inside = self.pool(message, tree.spans, around.weight, around.per_weight)
            parent, first = self.pick(boxes, tree.parent), self.pick(message, around.first)
            boxes = self.layer(f"box{step}", boxes, parent, first, inside, *near_box)
            blocks = self.layer(
                f"block{step}",
                blocks,
                self.pick(message, around.neighbours),
                self.pick(boxes, around.owner_and_body),
                self.inherit(self.layer(f"down{step}", boxes), tree.spans),
                near_block,
            )
            logits.append(self.linear(f"guess{step}", blocks))
        return logits

    def linear(self, name: str, *inputs: Array) -> Array:
        rows = np.concatenate(inputs, axis=1) if len(inputs) > 1 else inputs[0]
        matrix = self.weights[name]
        batch = SERIAL_PRODUCT // matrix.size
        if len(rows) <= batch:
            result: Array = rows.dot(matrix)
        else:
            batches = (rows[i : i + batch] for i in range(0, len(rows), batch))
            result = np.concatenate([each.dot(matrix) for each in batches])
        result += self.weights[f"{name}.bias"]
        return result

    def layer(self, name: str, *inputs: Array) -> Array:
        result = self.linear(name, *inputs)
        return np.maximum(result, 0, out=result)

    def embed(self, tokens: Tokens) -> Array:
        """For each line, the sum of its tokens' vectors. An unknown token's is zero."""
        vectors = self.weights["tokens"].take(self.weights["slots"].take(tokens.slots), axis=0)
        return np.add.reduceat(vectors.view(np.complex64), tokens.starts).view(np.float32)

    def pick(self, rows: Array, index: Array) -> Array:
        """The rows at `index`; side by side, if it has several columns."""
        return rows.take(index, axis=0).reshape(len(index), -1)

    def pool(self, blocks: Array, spans: Spans, weight: Array, per_weight: Array) -> Array:
        """Up the tree: each box takes the weighted mean of its blocks."""
        return spans.gather(blocks * weight) * per_weight

    def inherit(self, boxes: Array, spans: Spans) -> Array:
        """Down the tree: each block takes the sum over the boxes around it, softly capped."""
        total = spans.scatter(boxes)
        capped: Array = total / (1 + total)
        return capped


@cache
def shipped_network() -> NeuralNetwork:
    with (files(__package__) / "model.npz").open("rb") as file, np.load(file) as stored:
        return NeuralNetwork(dict(stored))
