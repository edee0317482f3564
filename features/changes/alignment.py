"""Where two sequences of blocks differ, and where two texts do."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

SIMILAR = 0.5
"""The `similarity` from which one text is taken for an edit of the other."""
# difflib takes up to cubic time, so it only gets stretches whose lengths multiply to this or less.
_MAX_PAIRS = 40_000
_CONTEXT = 2
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3000-\u9fff\uff00-\uffef"
_PUNCTUATION = r"!-/:-@\[-`{-~«»\u2010-\u205e"
# Not \w, which would cut a word at each combining mark.
_TOKEN = re.compile(rf"\d+(?:[.,:]\d+)*|[^\s\d{_UNSPACED}{_PUNCTUATION}]+|\S")


class Edit(NamedTuple):
    """Characters of one text that became characters of another. Either may be none."""

    old: slice
    new: slice
    context: str  # the tokens on each side


def hunks(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[range, range]]:
    """The stretches that differ, by patience diff."""
    i = j = 0
    for stop_i, stop_j in [*_anchors(old, new), (len(old), len(new))]:
        if old[i:stop_i] != new[j:stop_j]:
            for a, b in _between_anchors(old[i:stop_i], new[j:stop_j]):
                yield range(i + a.start, i + a.stop), range(j + b.start, j + b.stop)
        i, j = stop_i + 1, stop_j + 1


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """The longest series of items that occur once in each sequence, and in the same order."""
    in_old, in_new = Counter(old), Counter(new)
    places = {item: j for j, item in enumerate(new) if in_new[item] == in_old[item] == 1}
    pairs = [(i, places[item]) for i, item in enumerate(old) if item in places]
    ends: list[int] = []
    lengths = []
    for _, j in pairs:
        lengths.append(length := bisect(ends, j))
        ends[length : length + 1] = [j]
    series: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - len(series) - 1:
            series.append(pair)
    return series[::-1]


def _between_anchors(old: Sequence[str], new: Sequence[str]) -> list[tuple[range, range]]:
    shorter = min(len(old), len(new))
    head = next((k for k in range(shorter) if old[k] != new[k]), shorter)
    tail = next((k for k in range(shorter - head) if old[~k] != new[~k]), shorter - head)
    a, b = range(head, len(old) - tail), range(head, len(new) - tail)
    if len(a) * len(b) <= _MAX_PAIRS:
        matcher = SequenceMatcher(None, old[head : a.stop], new[head : b.stop], autojunk=False)
        steps = matcher.get_opcodes()
        return [(a[i:k], b[j:m]) for step, i, k, j, m in steps if step != "equal"]
    if len(a) == len(b):
        return [(range(k, k + 1),) * 2 for k in a if old[k] != new[k]]
    return [(a, b)]


def edits(before: str, after: str) -> list[Edit]:
    """The runs of words that differ."""
    old, new = list(_TOKEN.finditer(before)), list(_TOKEN.finditer(after))
    words = [token[0] for token in old]
    return [
        Edit(_span(old, a), _span(new, b), " ".join(_around(words, a)))
        for a, b in hunks(words, [token[0] for token in new])
    ]


def _around(words: list[str], run: range) -> list[str]:
    return words[max(run.start - _CONTEXT, 0) : run.start] + words[run.stop : run.stop + _CONTEXT]


def _span(tokens: Sequence[re.Match[str]], run: range) -> slice:
    if run:
        return slice(tokens[run.start].start(), tokens[run.stop - 1].end())
    place = tokens[run.start - 1].end() if run.start else 0
    return slice(place, place)


def words_and_numbers(text: str) -> list[str]:
    """In scripts without spaces, each character is a word."""
    return [token for token in _TOKEN.findall(text.lower()) if token[0].isalnum()]


def word_count(text: str) -> int:
    return sum(token[0].isalpha() for token in _TOKEN.findall(text))


def bag(text: str) -> Counter[str]:
    """A text's words. If it has none, its signs, with all numbers alike."""
    tokens = _TOKEN.findall(text.lower())
    words = Counter(token for token in tokens if token[0].isalpha())
    return words or Counter("0" if token[0].isdigit() else token for token in tokens)


def similarity(a: Counter[str], b: Counter[str]) -> float:
    """Mostly the share of the shorter text that the longer has, so that adding to it is an edit."""
    shared, sizes = (a & b).total(), sorted([a.total(), b.total()])
    return shared / (0.75 * sizes[0] + 0.25 * sizes[1]) if shared else 0.0
