"""From the network's log odds to scores, and to the score from which blocks are kept."""

import numpy as np

from sitevec.features.content.batch import Batch
from sitevec.features.content.spans import Array

_DOUBT_WEIGHT = 4
_MAX_TEMPERATURE = 3.5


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
