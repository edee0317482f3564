"""Learning during the crawl which signals predict relevant pages on these sites."""

from collections.abc import Sequence

import numpy as np

from sitevec.crawler.focus.topic.lexicon import Floats
from sitevec.crawler.focus.topic.memory import Lesson, sigmoid

_HALF_LIFE = 60  # pages: as a topic runs dry, what held at its start holds no longer
_PAGES = 4 * _HALF_LIFE
_NEWTON_STEPS = 3
# How far the prior expects the log odds to be off: overall, and for a typical change in a signal.
_BIAS_DOUBT, _SIGNAL_DOUBT = 1.0, 0.15


def adapt(prior: Floats, spreads: Floats, lessons: Sequence[Lesson]) -> Floats:
    """Bayesian logistic regression of the latest pages' relevance on the signals of their links.

    Returns the most probable weights under a Gaussian prior. The first signal is the constant 1.
    """
    examples = [lesson for lesson in lessons[-_PAGES:] if len(lesson.link)]
    if not examples:
        return prior
    signals = np.array([lesson.link for lesson in examples], float)
    relevance = np.array([lesson.relevance for lesson in examples])
    weights = 0.5 ** (np.arange(len(examples))[::-1] / _HALF_LIFE)
    offsets, means = signals @ prior, np.average(signals, 0, weights)
    # In these units the prior is a standard normal.
    scales = _SIGNAL_DOUBT / spreads
    means[0], scales[0] = 0, _BIAS_DOUBT
    scaled, shift = (signals - means) * scales, np.zeros(len(prior))
    for _ in range(_NEWTON_STEPS):
        chance = sigmoid(offsets + scaled @ shift)
        gradient = scaled.T @ (weights * (relevance - chance)) - shift
        # The floor keeps a step from overshooting where the prior is sure and wrong.
        curvature = weights * (chance * (1 - chance)).clip(min=0.1)
        shift += np.linalg.solve((scaled.T * curvature) @ scaled + np.eye(len(prior)), gradient)
    adapted: Floats = prior + shift * scales
    adapted[0] -= means @ (shift * scales)
    return adapted
