"""Learning during the crawl which signals predict relevant pages on these sites."""

from collections.abc import Sequence

import numpy as np

from sitevec.crawler.focus.topic.lexicon import Floats
from sitevec.crawler.focus.topic.statistics import Example, sigmoid

_HALF_LIFE = 60  # pages: early examples mislead once most relevant pages have been fetched
_PAGES = 4 * _HALF_LIFE
_NEWTON_STEPS = 3
# The prior's standard deviations in log odds: for the bias, and for a typical change in a signal.
_BIAS_STD, _SIGNAL_STD = 1.0, 0.15


def adapt(prior: Floats, stds: Floats, recent: Sequence[Example]) -> Floats:
    """Bayesian logistic regression of the latest pages' relevance on the signals of their links.

    Returns the most probable weights under a Gaussian prior. The first signal is the constant 1.
    """
    examples = [example for example in recent[-_PAGES:] if len(example.link_signals)]
    if not examples:
        return prior
    signals = np.array([example.link_signals for example in examples], float)
    relevance = np.array([example.relevance for example in examples])
    weights = 0.5 ** (np.arange(len(examples))[::-1] / _HALF_LIFE)
    offsets, means = signals @ prior, np.average(signals, 0, weights)
    # In these units the prior is a standard normal.
    scales = _SIGNAL_STD / stds
    means[0], scales[0] = 0, _BIAS_STD
    scaled, shift = (signals - means) * scales, np.zeros(len(prior))
    for _ in range(_NEWTON_STEPS):
        probability = sigmoid(offsets + scaled @ shift)
        gradient = scaled.T @ (weights * (relevance - probability)) - shift
        # The floor keeps a step from overshooting where the prior is confidently wrong.
        curvature = weights * (probability * (1 - probability)).clip(min=0.1)
        shift += np.linalg.solve((scaled.T * curvature) @ scaled + np.eye(len(prior)), gradient)
    adapted: Floats = prior + shift * scales
    adapted[0] -= means @ (shift * scales)
    return adapted
