"""Where two sequences of blocks or two texts differ, and how that is shown."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from sitevec.features.text.similarity import SIMILAR, TOKEN, bag, similarity

# difflib takes up to cubic time, so it only gets stretches whose lengths multiply to this or less.
_MAX_PAIRS = 40_000
_CONTEXT = 2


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
    old, new = list(TOKEN.finditer(before)), list(TOKEN.finditer(after))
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


def excerpts(
    before: str | None, after: str | None, context: int, most: int | None = None
) -> tuple[str | None, str | None]:
    """Two texts with about `context` characters left of their common start and end."""
    head = tail = 0
    if before and after:
        same = _common(before, after)
        head = _cut(before, same, context)
        same = _common(before[same:][::-1], after[same:][::-1])
        tail = _cut(before[::-1], same, context)

    def excerpt(text: str) -> str:
        part = text[head : len(text) - tail][:most]
        return "… " * bool(head) + part + " …" * (head + len(part) < len(text))

    return before and excerpt(before), after and excerpt(after)


def _common(a: str, b: str) -> int:
    """The length of two texts' common start."""
    differing = (k for k, (x, y) in enumerate(zip(a, b, strict=False)) if x != y)
    return next(differing, min(len(a), len(b)))


def _cut(text: str, same: int, context: int) -> int:
    """Where to start, at a word if there is one, so as to keep some of `same` characters."""
    if same <= context * 1.5:
        return 0
    return text.find(" ", same - context, same) + 1 or same - context


def marked(before: str | None, after: str | None) -> tuple[str | None, str | None]:
    """With `[-…-]` around the words that went and `{+…+}` around the new ones, as git has it.

    Texts that have little in common are left as they are.
    """
    if not (before and after):
        return before, after
    if len(before) > 40 and similarity(bag(before), bag(after)) < SIMILAR:
        return before, after
    for old, new, _ in reversed(edits(before, after)):
        if before[old]:
            before = f"{before[: old.start]}[-{before[old]}-]{before[old.stop :]}"
        if after[new]:
            after = f"{after[: new.start]}{{+{after[new]}+}}{after[new.stop :]}"
    return before, after
