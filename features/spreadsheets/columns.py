"""The lines in the rows of a spreadsheet: one column's addresses, labelled by the other cells."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from unicodedata import normalize

from sitevec.features.spreadsheets.address import (
    Seed,
    has_scheme,
    masked,
    split_addresses,
    to_seed,
    unwrap,
    without_logins,
)

SAMPLE_ROWS = 200
_HEADING = re.compile(
    r"(^|[\W_])(seeds?|ur[li]s?|links?|(web ?)?sites?|home ?pages?|domains?|hosts?|address(es)?"
    r"|pages?|web(seite)?|adresse)($|[\W_])",
    re.IGNORECASE,
)
_BEST_HEADING = re.compile(r"((seed|start)[ _-]?)?urls?|seeds?", re.IGNORECASE)
_NO_HEADING = re.compile(r"\w\.[a-z]|\bnot?\b", re.IGNORECASE)  # "site.con", "not a URL"
BROKEN_URL = re.compile(r"://|^(h?t+ps?[:;/]|www\.)", re.IGNORECASE)
_SECOND_ADDRESS = re.compile(r"\n|\s(/\s|www\.|https?://)", re.IGNORECASE)
# The headings of a file that `seeds -o` wrote.
_LISTED = ["line", "cell", "seed", "url", "outcome", "cause", "pages", "last_seen", "labels"]


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True)
class ListEntry:
    """One entry of a list. It has no seeds if its cell holds anything but addresses."""

    number: int
    cell: str  # as typed, but without a login
    seeds: list[Seed]
    labels: dict[str, str]


def line_of(number: int, cell: str, seeds: list[Seed] | None, labels: dict[str, str]) -> ListEntry:
    if not seeds:
        cell = masked(cell)
    elif any(seed.login for seed in seeds):
        cell = " ".join(seed.url for seed in seeds)
    return ListEntry(number, cell, [replace(seed, labels=labels) for seed in seeds or ()], labels)


def lines_in_rows(rows: list[Row]) -> Iterator[ListEntry]:
    if rows and rows[0].cells == _LISTED:
        yield from map(_listed_line, rows[1:])
        return
    first = next((n for n, row in enumerate(rows) if has_url(row)), None)
    if first is None:
        return
    column = _url_column(rows[:first], rows[first : first + SAMPLE_ROWS])
    header = _header(rows[:first], column)
    start = first  # Without a header, titles may reach to the first URL.
    if header or (header := _lone_heading(rows[:first], column)):
        start = rows.index(header) + 1
    headings = _headings(header, rows[start:], column)
    for number, row in enumerate(rows):
        cell = row.cell(column)
        if number < start and not BROKEN_URL.search(cell):
            continue
        seeds = _seeds_in_cell(cell)
        labels = {
            heading: without_logins(_plain(row.cell(place))) for place, heading in headings.items()
        }
        if not cell and len(row.cells) == 1 and (seeds := seeds_of(row.cells[0])):
            cell, labels = row.cells[0], dict.fromkeys(labels, "")
        if seeds or number >= start or BROKEN_URL.match(cell):
            yield line_of(row.line, cell, seeds, labels)


def _seeds_in_cell(cell: str) -> list[Seed] | None:
    seeds = seeds_of(cell)
    # A cell's bounds are known, so its URL may hold a space, unless a second address follows.
    is_one = seeds is None and has_scheme(cell) and not _SECOND_ADDRESS.search(cell)
    return [seed] if is_one and (seed := to_seed(cell)) else seeds


def _listed_line(row: Row) -> ListEntry:
    """The cell as it was first typed, with the labels that it had."""
    cell, labels = row.cell(_LISTED.index("cell")), {}
    with suppress(ValueError, AttributeError, RecursionError):
        found = json.loads(row.cell(_LISTED.index("labels")))
        labels = {heading: without_logins(str(text)) for heading, text in found.items()}
    return line_of(row.line, cell, _seeds_in_cell(cell), labels)


def _lone_heading(above: list[Row], column: int) -> Row | None:
    """That of a sheet with one column."""
    return next((row for row in reversed(above) if is_heading(row.cell(column))), None)


def _plain(cell: str) -> str:
    """Cells that look the same must be one class."""
    return normalize("NFC", cell).replace("\xa0", " ")


def _header(above: list[Row], column: int) -> Row | None:
    """The fullest of the rows above the first URL, or of those among them that name its column."""

    def rank(row: Row) -> tuple[bool, int]:
        return is_heading(row.cell(column)), sum(map(bool, row.cells))

    wide = [row for row in above if row.cell(column) and rank(row)[1] > 1]
    return max(wide, key=rank, default=None)


def _headings(header: Row | None, rows: list[Row], url_column: int) -> dict[int, str]:
    """By column. One whose heading is missing or taken is named by its number."""
    filled = {place for row in [*rows, header] if row for place, c in enumerate(row.cells) if c}
    headings: dict[str, int] = {}
    for place in sorted(filled - {url_column}):
        heading = " ".join(_plain(header.cell(place)).split()) if header else ""
        headings[heading if heading and heading not in headings else f"column {place + 1}"] = place
    return {place: heading for heading, place in headings.items()}


def is_heading(text: str) -> bool:
    named = _HEADING.search(text) or text.rstrip().endswith(":")
    return bool(named) and not BROKEN_URL.search(text) and not _NO_HEADING.search(text)


def seeds_of(text: str) -> list[Seed] | None:
    """The seeds of a line or a cell; None if it holds anything else."""
    pieces = split_addresses(text)
    seeds = [seed for seed in map(to_seed, pieces) if seed]
    if len(seeds) == len(pieces):
        return seeds
    # Quotes make one address of text with spaces in it.
    quoted = unwrap(text) != text.strip() and to_seed(text)
    return [quoted] if quoted else None if unwrap(text) else []


def has_url(row: Row) -> bool:
    return any(map(seeds_of, row.cells))


def _url_column(above: list[Row], rows: list[Row]) -> int:
    """The column whose heading says so, else the first of those with the most URLs."""
    votes: Counter[int] = Counter()
    for row in rows:
        for column, cell in enumerate(row.cells):
            if cell and seeds_of(cell):
                votes[column] += 2 if has_scheme(unwrap(cell)) else 1

    def rank(column: int) -> tuple[bool, bool, int, int]:
        headings = [row.cell(column) for row in above if len(row.cells) > 1][-1:]
        best = any(map(_BEST_HEADING.fullmatch, headings))
        return best, any(map(_HEADING.search, headings)), votes[column], -column

    return max(votes, key=rank)
