"""Several pages as one input of the network, since numpy's calls cost more than a page's sums."""

from types import SimpleNamespace

import numpy as np
from scipy.sparse import csr_array

from sitevec.features.noise.lines import Tokens
from sitevec.features.noise.network import Neighbourhood
from sitevec.features.noise.signals import Signals


class SparseSpans:
    """As `Spans`, by a sparse matrix, which is faster when it is used many times."""

    def __init__(self, start, end, size):
        bounds = np.append(0, (end - start).cumsum())
        rows = np.arange(bounds[-1]) + (start - bounds[:-1]).repeat(end - start)
        holds = csr_array((np.ones(len(rows), np.float32), rows, bounds), shape=(len(start), size))
        self.gather, self.scatter = holds.dot, holds.T.dot


class Batch:
    """Stands for the pages' `Signals` and for their `Neighbourhood`."""

    def __init__(self, pages: list[tuple[Signals, Neighbourhood]]) -> None:
        signals, self._around = zip(*pages, strict=True)
        self._blocks = np.array([len(page.blocks) for page in signals])
        self._boxes = np.array([len(page.boxes) for page in signals])
        tokens = np.array([len(page.tokens.slots) for page in signals])
        trees, around = [page.tree for page in signals], self._around

        def joined(indexes, counts):
            firsts = counts.cumsum() - counts
            return np.concatenate([a + b for a, b in zip(indexes, firsts, strict=True)])

        self.blocks = np.concatenate([page.blocks for page in signals])
        self.boxes = np.concatenate([page.boxes for page in signals])
        self.tokens = Tokens(
            np.concatenate([page.tokens.slots for page in signals]),
            joined((page.tokens.starts for page in signals), tokens),
        )
        self.page_of_token = np.arange(len(pages)).repeat(tokens)
        self.bodies = self._boxes.cumsum() - 1
        self.first = joined((tree.spans.start for tree in trees), self._blocks)
        end = joined((tree.spans.end for tree in trees), self._blocks)
        self.tree = SimpleNamespace(
            spans=SparseSpans(self.first, end, len(self.blocks)),
            parent=joined((tree.parent for tree in trees), self._boxes),
            owner=joined((tree.owner for tree in trees), self._boxes),
        )
        self.rows = joined((each.rows for each in around), self._blocks + self._boxes)
        self.box_lines = joined((each.box_lines for each in around), self._blocks + self._boxes)
        self.neighbours = joined((each.neighbours for each in around), self._blocks)
        self.owner_and_body = joined((each.owner_and_body for each in around), self._boxes)
        self.weight = np.concatenate([each.weight for each in around])
        self.per_weight = np.concatenate([each.per_weight for each in around])

    def counts_of(self, table):
        """How many rows each page has in a table of blocks or of boxes."""
        return self._blocks if len(table) == len(self.blocks) else self._boxes

    def split(self, blocks):
        return np.split(blocks, self._blocks.cumsum()[:-1])

    def content(self, guess):
        tables = map(Neighbourhood.content, self._around, self.split(guess))
        return [np.concatenate(each) for each in zip(*tables, strict=True)]
