"""Near-duplicates, found by MinHash and locality-sensitive hashing rather than from all pairs.

Two pages are compared by the words of their titles and main texts:
similarity = sum(min(count, other count)) / sum(max(count, other count)).
Pages with like words are still different pages if their numbers or pictures differ.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, groupby
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from sitevec.features.base.graphs import merge_labels
from sitevec.features.base.urls import fingerprint
from sitevec.features.page.details import NUMBER, numbers_in, read_details, without_stamps
from sitevec.features.page.document import Page
from sitevec.features.store.snapshot import Snapshot, StoredPage

_MAX_COMPARED = 30  # originals of each kind that a page is compared with, which bounds the work

_Numbers = tuple[str, ...]

THRESHOLD = 0.8

# A pair at the threshold shares a band with probability 1 - (1 - 0.8 ** 5) ** 20 = 0.9996.
_BANDS, _BAND_WIDTH = 20, 5
# Signatures estimate the similarity to within 0.04, so this is three deviations below.
_WORTH_CHECKING = THRESHOLD - 0.12
_MAX_COUNT = 100  # bounds the work that one repeated word can cause
_ROWS, _PAIRS = 100, 2000  # at a time

Pairs = NDArray[np.intp]  # two rows of page numbers


@dataclass(slots=True)
class _Content:
    title: _Numbers
    lines: list[tuple[_Numbers, str]]  # those of the main text that have numbers, without spaces
    whole: str  # all the page's text, without spaces
    pictures: set[str]
    beside: Counter[str]  # numbers in and beside the main text, such as a price

    @classmethod
    def of(cls, stored: StoredPage, text: str, html: bytes, content_type: str) -> Self:
        page = Page(html, stored.url, content_type)
        page.tree.strip_tags(["script", "style"])
        whole = "".join(page.tree.text().split())
        details = read_details(page)
        # A headline that repeats the title is main text in one layout and not in another.
        own = (line for line in without_stamps(text).splitlines() if line not in stored.title)
        lines = [(tuple(NUMBER.findall(line)), "".join(line.split())) for line in own]
        return cls(
            tuple(NUMBER.findall(stored.title)),
            [line for line in lines if line[0]],
            whole,
            {picture.split("/", 3)[3] for picture in details.pictures},
            Counter(numbers_in(details.text)),
        )

    @property
    def numbers(self) -> list[_Numbers]:
        return [numbers for numbers, _ in self.lines]

    def is_like(self, other: Self) -> bool:
        # A print view may leave some out, so these differ only if each has one the other lacks.
        same_pictures = self.pictures <= other.pictures or other.pictures <= self.pictures
        same_numbers = self.beside <= other.beside or other.beside <= self.beside
        if not (self.title == other.title and same_pictures and same_numbers):
            return False
        return self.numbers == other.numbers or self._differs_in_extraction(other)

    def _differs_in_extraction(self, other: Self) -> bool:
        """In another frame, the noise model may keep a line that it strips in this one."""
        ours, theirs = Counter(self.numbers), Counter(other.numbers)
        shared = [[n for n in each.numbers if ours[n] == theirs[n]] for each in (self, other)]
        rest = (line for n, line in self.lines + other.lines if ours[n] != theirs[n])
        return shared[0] == shared[1] and all(
            self.whole.count(line) == other.whole.count(line) > 0 for line in rest
        )


def told_apart(snapshot: Snapshot, rows: list[int]) -> Iterator[tuple[int, int]]:
    """Each of some rows with like words, with the first of them of which it is a true copy."""
    by_bytes = defaultdict(list)
    for row in rows:
        by_bytes[snapshot.pages[row].digest].append(row)
    distinct = [same[0] for same in by_bytes.values()]
    originals = _originals(snapshot, distinct) if len(distinct) > 1 else distinct
    for same, original in zip(by_bytes.values(), originals, strict=True):
        yield from ((row, original) for row in same)


def _originals(snapshot: Snapshot, rows: list[int]) -> Iterator[int]:
    first: dict[int, _Content] = {}
    by_numbers: dict[int, dict[int, _Content]] = defaultdict(dict)
    for row, text, source in zip(rows, snapshot.texts(rows), snapshot.html(rows), strict=True):
        own = _Content.of(snapshot.pages[row], text or "", *(source or (b"", "")))
        same = by_numbers[fingerprint(f"{own.title} {own.numbers}")]
        for original, known in (same | first).items():
            if own.is_like(known):
                # Or one page that has no picture would stand for all the pages that have one.
                known.pictures |= own.pictures
                known.beside |= own.beside
                yield original
                break
        else:
            if len(first) < _MAX_COMPARED:
                first[row] = own
            else:
                own.whole = ""  # to save memory; only a page with equal numbers can match it now
            if len(same) < _MAX_COMPARED:
                same[row] = own
            yield row


@dataclass(frozen=True)
class Copy:
    url: str
    score: float  # the similarity to the original
    exact: bool  # whether the bytes are the same


@dataclass(frozen=True)
class Duplicates:
    """Pages that a chain of near-duplicates joins. The shortest URL counts as the original."""

    url: str
    copies: list[Copy]


class _Words:
    """The counts of titles and main texts. They are read when needed, to keep memory flat."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.in_body = snapshot.term_groups == snapshot.groups.index("body")
        self._wanted = self.in_body | (snapshot.term_groups == snapshot.groups.index("title"))

    def __getitem__(self, rows: NDArray[np.intp]) -> csr_array:
        words = vstack(list(self.snapshot.batches(rows.tolist())), format="csr")
        words.data = np.minimum(words.data, _MAX_COUNT) * self._wanted[words.indices]
        words.eliminate_zeros()
        return words


def find_duplicates(snapshot: Snapshot) -> list[Duplicates]:
    """The largest sets come first."""
    pages, originals = snapshot.pages, find_originals(snapshot)
    rows = np.flatnonzero(originals != np.arange(len(pages)))
    copied = sorted(zip(originals[rows].tolist(), rows.tolist(), strict=True))
    scores = _similarity(_Words(snapshot), _pairs(copied)).round(4).tolist() if copied else []
    copies = defaultdict(list)
    for (original, row), score in zip(copied, scores, strict=True):
        same = pages[row].digest == pages[original].digest
        copies[pages[original].url].append(Copy(pages[row].url, 1.0 if same else score, same))
    return sorted(map(Duplicates, copies, copies.values()), key=lambda found: -len(found.copies))


def find_originals(snapshot: Snapshot) -> NDArray[np.intp]:
    """For each row, that of the page which stands for it: its own, unless it is a duplicate."""
    size = len(snapshot.pages)
    if not size:
        return np.empty(0, np.intp)
    words, exact = _Words(snapshot), _pairs(snapshot.copies())
    is_copy = np.zeros(size, bool)
    is_copy[exact[0]] = True
    sets = merge_labels(np.arange(size), *exact)
    for pairs in _candidates(words, np.flatnonzero(~is_copy)):
        apart = pairs[:, sets[pairs[0]] != sets[pairs[1]]]
        sets = merge_labels(sets, *sets[apart[:, _similarity(words, apart) >= THRESHOLD]])
    lengths = np.fromiter((len(page.url) for page in snapshot.pages), np.int32, size)
    best_first = np.lexsort((lengths, is_copy))
    originals = np.arange(size)
    alike = best_first[np.bincount(sets)[sets[best_first]] > 1]
    for _, rows in groupby(alike[np.argsort(sets[alike], kind="stable")].tolist(), sets.item):
        for row, original in told_apart(snapshot, list(rows)):
            originals[row] = original
    return originals


def _candidates(words: _Words, among: NDArray[np.intp]) -> Iterator[Pairs]:
    """For each band, the pairs that agree on it and on most of the signature.

    Only neighbours in a bucket are paired, so a bucket of any size costs linear time. Sorting
    by the next band as well makes neighbours of the pages that are most alike.
    """
    # The signatures take most of the memory, so they are never copied.
    rows, size = np.empty_like(among), 0
    signatures = np.empty((_BANDS * _BAND_WIDTH, len(among)), np.uint32)  # a column for each page
    for some, signed in _signed(words, among):
        rows[size : size + len(some)], signatures[:, size : size + len(some)] = some, signed.T
        size += len(some)
    for start in range(0, len(signatures), _BAND_WIDTH):
        keys = [signatures[(start + n) % len(signatures), :size] for n in range(2 * _BAND_WIDTH)]
        order = np.lexsort(keys[::-1])
        pairs = np.stack([order[:-1], order[1:]])
        for hashes in keys[:_BAND_WIDTH]:
            pairs = pairs[:, hashes[pairs[0]] == hashes[pairs[1]]]
        agreeing = sum(hashes[pairs[0]] == hashes[pairs[1]] for hashes in signatures)
        yield rows[pairs[:, agreeing / len(signatures) >= _WORTH_CHECKING]]


def _signed(
    words: _Words, among: NDArray[np.intp]
) -> Iterator[tuple[NDArray[np.intp], NDArray[np.uint32]]]:
    """Batches of the rows that are worth comparing, with their signatures."""
    for start in range(0, len(among), _ROWS):
        rows = among[start : start + _ROWS]
        batch = words[rows]
        # Pages without text are not alike just because they share a title.
        in_body = np.concatenate([[0], words.in_body[batch.indices].cumsum()])
        has_text = np.flatnonzero(np.diff(in_body[batch.indptr]))
        yield rows[has_text], _signatures(batch[has_text])


def _signatures(words: csr_array) -> NDArray[np.uint32]:
    """The MinHash of each row. The nth use of a word is an element of its own."""
    counts = words.data.astype(np.int64)
    starts = np.concatenate([[0], counts.cumsum()])
    nth = np.arange(starts[-1]) - np.repeat(starts[:-1], counts)
    elements = _hash(np.repeat(words.indices, counts).astype(np.int64) * _MAX_COUNT + nth)
    row_starts = starts[words.indptr[:-1]]
    multipliers = _hash(np.arange(1, _BANDS * _BAND_WIDTH + 1)) | 1
    return np.stack([np.minimum.reduceat(elements * odd, row_starts) for odd in multipliers], 1)


def _hash(numbers: NDArray[np.int64]) -> NDArray[np.uint32]:
    """Term ids are consecutive, and MinHash needs them to look random."""
    mixed = (numbers + 1).astype(np.uint64)
    for _ in range(2):
        mixed *= np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(32)
    return mixed.astype(np.uint32)


def _similarity(words: _Words, pairs: Pairs) -> NDArray[np.float64]:
    scores = np.zeros(pairs.shape[1])
    for start in range(0, len(scores), _PAIRS):
        one, other = (words[rows[start : start + _PAIRS]] for rows in pairs)
        shared = one.minimum(other).sum(axis=1).astype(np.float64)
        either = one.sum(axis=1) + other.sum(axis=1) - shared
        scores[start : start + _PAIRS] = shared / np.maximum(either, 1)
    return scores


def _pairs(pairs: Iterable[tuple[int, int]]) -> Pairs:
    return np.fromiter(chain.from_iterable(pairs), np.intp).reshape(-1, 2).T
