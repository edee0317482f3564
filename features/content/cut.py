"""From the network's log odds to scores, and to the score from which blocks are kept."""

import numpy as np

from sitevec.features.content.spans import Array

_DOUBT_WEIGHT = 4
_MAX_TEMPERATURE = 3.5


def sigmoid(logits: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(0.5 * logits[:, 0])


def calibrated(logits: Array, sizes: Array) -> Array:
    """Scores by temperature scaling. The lower the page's expected F1, the higher the temperature.

    On a site that it never saw, the network is too sure of itself, and most of all where it finds
    no clear main text. Unscaled, it would strip most items of many listings.
    """
    doubt = 1 - 2 * best_cut(sigmoid(logits), sizes)
    return sigmoid(logits / min(1 + _DOUBT_WEIGHT * doubt, _MAX_TEMPERATURE))


def best_cut(scores: Array, sizes: Array) -> float:
    """The score from which to keep blocks for the highest expected F1. One always reaches it.

    Keeping the best k gives 2 * (content kept) / (text kept + all content), where a block holds
    its score times its size of content. The cut falls at half of that F1, so never above 0.5.
    """
    order = (-scores).argsort()
    content = (scores * sizes)[order].cumsum()
    half_f1 = content / (sizes[order].cumsum() + content[-1])
    return float(half_f1.max())
