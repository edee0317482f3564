"""What the examples add up to for each word, and the weights that follow from it."""

from typing import NamedTuple

import numpy as np

from sitevec.crawler.focus.topic.lexicon import Floats


class Totals(NamedTuple):
    """Sums over the examples, of their weights in each centroid and of their sizes."""

    on: float = 0.0
    core: float = 0.0
    seeds: float = 0.0
    off: float = 0.0
    size_on: float = 1.0  # in pages of 500 terms
    size_off: float = 1.0


# The columns of a word's row. The last four are the centroids.
DF_ON, DF_OFF, DF_SOFT, TF_ON, ON, CORE, SEEDS, OFF = COLUMNS = range(8)


class WordSums:
    """The rows of some words. Fetching them is the dear part, so all weights share one copy."""

    def __init__(self, rows: Floats, totals: Totals) -> None:
        self._rows = rows
        self._totals = totals
        self.df_on, self.df_off = rows[..., DF_ON], rows[..., DF_OFF]
        self.tf_on, self.seeds = rows[..., TF_ON], rows[..., SEEDS]

    def idf(self) -> Floats:
        """Counted on off-topic pages only, since a focused crawl makes topic words common."""
        return np.log((self._totals.off + 2) / (self.df_off + 0.5))

    def log_ratio(self) -> Floats:
        """How much likelier each word is on topic than off; 0 for a word not yet seen."""
        size_on, size_off = self._totals.size_on, self._totals.size_off
        pages = self.df_on + self.df_off
        prior = pages * (2 / (size_on + size_off)) + 0.1
        ratio = (self.df_on + prior) / (self.df_off + prior) * ((size_off + 2) / (size_on + 2))
        return np.where(pages > 1e-6, np.log(ratio), 0.0)

    def rocchio(self) -> Floats:
        """Rocchio's weights, which favour the words that the topic uses most."""
        rows, totals = self._rows, self._totals
        return rows[..., ON] / (totals.on + 1) - rows[..., OFF] / (totals.off + 1)

    def relevance(self, mean: float) -> Floats:
        """The mean soft relevance of the pages that use each word, less the overall `mean`."""
        pages = self.df_on + self.df_off
        return (self._rows[..., DF_SOFT] - pages * mean) / (pages + 1)

    def centroid_products(self, query: Floats) -> Floats:
        """The product of a weight for each word with the core, the seeds and the rest."""
        products: Floats = (query @ self._rows)[CORE:]
        return products
