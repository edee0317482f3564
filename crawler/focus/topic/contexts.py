"""Weigh the words in and around links, by differences of running sums."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sitevec.crawler.focus.topic.lexicon import AVOIDED, BLANK, Codes, Floats, is_topical
from sitevec.crawler.focus.topic.statistics import TopicStatistics

_CONTEXT_WORDS, _ADJACENT_WORDS = 12, 3
_GAP = np.full(_CONTEXT_WORDS, BLANK, np.uint32)  # weighs nothing, and keeps pages apart


def score_contexts(
    streams: Sequence[Codes],
    pages: NDArray[np.intp],
    outlinks: NDArray[np.void],
    stats: TopicStatistics,
) -> dict[str, Floats]:
    """`pages` tells for each outlink in which of the streams it lies."""
    stream = np.concatenate([_GAP, *(part for each in streams for part in (each, _GAP))])
    offsets = np.cumsum([len(_GAP), *(len(each) + len(_GAP) for each in streams)])[pages]
    words, start, end = _near_links(stream, offsets + outlinks["start"], offsets + outlinks["end"])
    sums = stats.words(words)
    weights = [sums.log_ratio(), sums.rocchio(), is_topical(words), words == AVOIDED]
    running = np.zeros((len(weights), len(words) + 1))
    np.cumsum(weights, axis=1, out=running[:, 1:])

    def within(reach: int) -> Floats:
        return running.take(end + reach, axis=1) - running.take(start - reach, axis=1)

    inside = within(0)
    ratio, rocchio, topical, avoided = within(_CONTEXT_WORDS) - inside
    informative = (end > start) & ~outlinks["in_menu"]
    return {
        "quality": inside[2] + inside[1] / (end - start + 1) + rocchio / 50 + informative / 20,
        "context": ratio / (2 * _CONTEXT_WORDS),
        "adjacent": (within(_ADJACENT_WORDS)[0] - inside[0]) / (2 * _ADJACENT_WORDS),
        "rocchio": np.sqrt(np.maximum(rocchio, 0)),
        "topic_words": np.minimum(topical, 2),
        "avoided": np.minimum(avoided, 2),
    }


def _near_links(
    stream: Codes, start: NDArray[np.intp], end: NDArray[np.intp]
) -> tuple[Codes, NDArray[np.intp], NDArray[np.intp]]:
    """The stream without the words that are in no context, and the links' new positions.

    The links are in reading order, and none overlaps another.
    """
    first, last = start - _CONTEXT_WORDS, end + _CONTEXT_WORDS
    first[1:] = np.maximum(first[1:], last[:-1])  # What two contexts share is kept once.
    kept = last - first
    shifts = last - kept.cumsum()
    return stream.take(np.arange(kept.sum()) + shifts.repeat(kept)), start - shifts, end - shifts
