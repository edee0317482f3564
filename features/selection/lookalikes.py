"""Telling copies from look-alikes: pages with like words, but other numbers or pictures."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

from sitevec.features.base.urls import fingerprint
from sitevec.features.page.document import Page
from sitevec.features.page.stamps import unstamped
from sitevec.features.store.snapshot import Snapshot, StoredPage

NUMBER = re.compile(r"\d+(?:[.,]\d+)*")

_FRAME = (
    "script, style, template, nav, [role=navigation], [role=banner], [role=contentinfo],"
    " :is(header, footer, aside):not(main *, article *, [role=main] *)"
)
_LINES = "p, div, li, tr, td, th, dt, dd, br, h1, h2, h3, h4, h5, h6, caption, footer, a, time"
_URL = re.compile(r"https?://\S+")
_MAX_STAMPS = 6  # More lines than this are a table of times or counts, which is content.
_MAX_COMPARED = 30  # originals of each kind that a page is compared with, which bounds the work

_Numbers = tuple[str, ...]


class Details(NamedTuple):
    """Of a page without its frame, whatever the noise model made of them."""

    text: str  # that of its <main> or only <article>, or else of its tables
    pictures: set[str]
    links: set[str]


def read_details(page: Page) -> Details:
    """This takes the page's tree apart."""
    tree, resolve = page.tree, page.resolve
    for node in reversed(tree.css(_FRAME)):
        node.remove()
    articles = tree.css("article")
    main = tree.css_first("main, [role=main]") or (articles[0] if len(articles) == 1 else None)
    if (root := main or tree.body) is None:
        return Details("", set(), set())
    for node in root.css(_LINES):
        node.insert_before("\n")
        node.insert_after("\n")
    parts = [main] if main else root.css("table:not(table table)")
    images = (node.attributes for node in root.css("img"))
    pictures = (image.get("data-src") or image.get("src") for image in images)
    links = (node.attributes["href"] for node in root.css("a[href]"))
    return Details(
        "\n".join(part.text() for part in parts),
        *(
            {url for each in named if each and (url := resolve(each))}
            for named in (pictures, links)
        ),
    )


def without_stamps(text: str) -> str:
    """Without URLs, and stamps such as "Printed on 4 March 2026" and "Made in 0.031 seconds"."""
    lines = [" ".join(line.split()) for line in _URL.sub("", text).splitlines()]
    stamped = {line: rest for line in lines if (rest := unstamped(line)) != line}
    return "\n".join(lines if len(stamped) > _MAX_STAMPS else map(stamped.get, lines, lines))


def numbers_in(text: str) -> list[str]:
    return NUMBER.findall(without_stamps(text))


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
