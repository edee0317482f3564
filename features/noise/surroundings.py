"""The context of each block and box: its neighbours, and the predicted content near it."""

import numpy as np

from sitevec.features.noise.signals import Signals
from sitevec.features.noise.spans import Array, running_sums

_REACH = 6
"""How many blocks before and after one count as near it."""
_SHIFTS = np.array([[-_REACH], [-1], [0], [1], [1 + _REACH]])


class Surroundings:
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
