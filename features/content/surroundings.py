"""The context of each block and box: its neighbours, and the predicted content near it."""

import numpy as np

from sitevec.features.content.signals import Signals
from sitevec.features.content.spans import Array, running_sums

_REACH = 6
"""How many blocks before and after one count as near it."""


class Surroundings:
    """The indexes and weights that all rounds of the network share."""

    def __init__(self, page: Signals) -> None:
        tree = page.tree
        count, box_count = len(page.size), len(tree.parent)
        self.rows = np.arange(count)
        self.box_lines = np.arange(count, count + box_count)
        shifts = np.array([[-_REACH], [-1], [0], [1], [1 + _REACH]])
        far_back, back, here, on, far_on = np.minimum(np.maximum(self.rows + shifts, 0), count)
        self.neighbours = np.array([back, np.minimum(on, count - 1), page.heading]).T
        self.first = tree.spans.start
        self.owner_and_body = np.array([tree.owner, np.full(count, box_count - 1)]).T
        self.weight = np.sqrt(page.size, dtype=np.float32)[:, None]
        self.per_weight = 1 / tree.spans.gather(self.weight)

        # Four ranges of blocks: behind and ahead of each block, then each box and its parent.
        start, end = tree.spans.start, tree.spans.end
        self._ranges = np.array(
            [
                np.concatenate([far_back, on, start, start[tree.parent]]),
                np.concatenate([here, far_on, end, end[tree.parent]]),
            ]
        )
        self._size = page.size
        before, through = running_sums(page.size).take(self._ranges)
        self._text = through - before + 1
        self._boxes, self._alike = slice(2 * count, 2 * count + box_count), page.alike
        self._alike_text = np.bincount(page.alike, self._text[self._boxes])[page.alike]

    def content(self, guess: Array) -> tuple[Array, Array, Array]:
        """How much content lies in, before and after those ranges: a table for blocks and boxes.

        Then, for each box, the share of content in all boxes with its names.
        """
        sums = running_sums(guess * self._size)
        before, through = sums.take(self._ranges)
        held, total = through - before, sums[-1] + 1
        table = np.array([held, before, total - through, held, before, held / self._text], "f4")
        table[:3] = np.log(table[:3] / 50 + 1) / 3
        table[3:5] /= total
        split = 2 * len(guess)
        alike = np.bincount(self._alike, held[self._boxes])[self._alike] / self._alike_text
        blocks, boxes = table[:, :split].reshape(12, -1).T, table[:, split:].reshape(12, -1).T
        return blocks, boxes, alike.astype(np.float32)[:, None]
