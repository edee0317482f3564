"""Telling copies from look-alikes: pages with like words, but other numbers or pictures."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from sitevec.features.base.urls import fingerprint
from sitevec.features.page.details import NUMBER, numbers_in, read_details, without_stamps
from sitevec.features.page.document import Page
from sitevec.features.store.snapshot import Snapshot, StoredPage

_MAX_COMPARED = 30  # originals of each kind that a page is compared with, which bounds the work

_Numbers = tuple[str, ...]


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
