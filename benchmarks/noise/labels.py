"""Turn a page's answer into a label for each of its blocks."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, pairwise

import numpy as np

from benchmarks.noise.datasets import Sample
from benchmarks.noise.scores import WORD_OR_CHARACTER as WORD
from benchmarks.noise.scores import fold_space

SEED_WORDS = 3
MAX_REPEATS = 20


def common_runs(page: list[str], answer: list[str]) -> Iterator[tuple[int, int, int]]:
    """Each maximal run of shared words, as (length, start in page, start in answer)."""
    places = defaultdict(list)
    for j in range(len(answer) - SEED_WORDS + 1):
        places[tuple(answer[j : j + SEED_WORDS])].append(j)
    for i in range(len(page)):
        for j in places.get(tuple(page[i : i + SEED_WORDS]), ())[:MAX_REPEATS]:
            if i and j and page[i - 1] == answer[j - 1]:
                continue
            length, most = SEED_WORDS, min(len(page) - i, len(answer) - j)
            while length < most and page[i + length] == answer[j + length]:
                length += 1
            yield length, i, j


def align(texts: list[str], content: str) -> np.ndarray:
    """The share of each block's words that the answer holds.

    The longest runs claim the answer's words first, so that a teaser which repeats a sentence of
    the article gets no credit for it.
    """
    blocks = [WORD.findall(text.lower()) for text in texts]
    page, answer = [word for block in blocks for word in block], WORD.findall(content.lower())
    matched, claimed = np.zeros(len(page), bool), np.zeros(len(answer), bool)
    for length, i, j in sorted(common_runs(page, answer), key=lambda run: -run[0]):
        free = ~(matched[i : i + length] | claimed[j : j + length])
        if free.sum() >= SEED_WORDS:
            matched[i : i + length] |= free
            claimed[j : j + length] |= free
    edges = pairwise(accumulate(map(len, blocks), initial=0))
    shares = np.array([matched[i:j].mean() if j > i else np.nan for i, j in edges])

    # Blocks too short to seed a run: those nearest to the content claim what is left.
    left = " ".join(["", *np.where(claimed, "|", np.array(answer, object)), ""])
    if (found := np.flatnonzero(shares > 0.5)).size:
        short = [i for i, block in enumerate(blocks) if len(block) < SEED_WORDS and shares[i] == 0]
        for distance, i in sorted((abs(found - i).min(), i) for i in short):
            if distance <= 5 and (phrase := f" {' '.join(blocks[i])} ") in left:
                shares[i], left = 1, left.replace(phrase, " | ", 1)
    return shares


def locate(texts: list[str], sample: Sample) -> np.ndarray:
    """1 for the blocks of a wanted snippet, 0 for those of an unwanted one."""
    whole = " ".join(texts)
    starts = list(accumulate((len(text) + 1 for text in texts), initial=0))
    labels = np.full(len(texts), np.nan)
    for label, snippets in ((0, sample.unwanted), (1, sample.wanted)):
        for snippet in filter(None, map(fold_space, snippets)):
            places, at = [], -1
            while (at := whole.find(snippet, at + 1)) >= 0:
                first, last = np.searchsorted(starts, [at, at + len(snippet) - 1], "right") - 1
                places.append(slice(first, last + 1))
            # Of a wanted snippet that stands twice, nothing says which place was meant.
            if label == 0 or len(places) == 1:
                for place in places:
                    labels[place] = label
    return labels


def label(texts: list[str], sample: Sample) -> np.ndarray:
    """From 0 for noise to 1 for content; NaN where the answer says nothing."""
    if sample.dataset == "plain":
        lines = set(map(fold_space, sample.content.split("\n\n")))
        return np.array([text in lines for text in texts], float)
    return locate(texts, sample) if sample.wanted else align(texts, sample.content)
