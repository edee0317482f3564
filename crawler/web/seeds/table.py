"""The seeds in a file's text: a plain list, or one column of a spreadsheet's export."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, takewhile

from sitevec.crawler.web.seeds.address import (
    Seed,
    has_scheme,
    shown,
    split_addresses,
    to_seed,
    unwrap,
)
from sitevec.features.base.errors import InputError

_SEPARATORS = "\t;|,"
_SAMPLE_ROWS = 200
_MAX_LINE_LENGTH = 100_000
_HEADING = re.compile(
    r"(^|[\W_])(seeds?|ur[li]s?|links?|(web ?)?sites?|home ?pages?|domains?|hosts?|address(es)?"
    r"|pages?|web(seite)?|adresse)($|[\W_])",
    re.IGNORECASE,
)
_BEST_HEADING = re.compile(r"((seed|start)[ _-]?)?urls?|seeds?", re.IGNORECASE)
_NO_HEADING = re.compile(r"\w\.[a-z]|\bnot?\b", re.IGNORECASE)  # "site.con", "not a URL"
_BROKEN_URL = re.compile(r"://|^(h?t+ps?[:;/]|www\.)", re.IGNORECASE)
_COMMENT = re.compile(r"\s*(#|//\s|```)")
_BULLET = re.compile(r"^\s*([-*•]|\d+[.)])\s+")


@dataclass(frozen=True)
class _Row:
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def seeds_in(text: str, *, named_csv: bool) -> list[Seed]:
    lines = text.split("\n")
    for number, line in enumerate(lines, 1):
        if len(line) > _MAX_LINE_LENGTH:
            raise InputError(f"line {number} is longer than {_MAX_LINE_LENGTH:,} characters")
    separator = _separator(lines, named_csv)
    seeds = list(_column(list(_rows(lines, separator))) if separator else _list(lines))
    if not seeds:
        raise InputError("it holds no URL")
    return seeds


def _list(lines: list[str]) -> Iterator[Seed]:
    kept = ((n, line) for n, line in enumerate(lines, 1) if line and not _COMMENT.match(line))
    rows = [(number, _BULLET.sub("", _uncommented(line))) for number, line in kept]
    # A heading and the title above it are passed over; a typo in the first URL is still named.
    top = rows[:_SAMPLE_ROWS]
    above = takewhile(lambda row: not _seeds(row[1]) and not _BROKEN_URL.search(row[1]), top)
    start = max((n for n, (_, text) in enumerate(above, 1) if _is_heading(text)), default=0)
    for number, text in rows[start:]:
        if (seeds := _seeds(text)) is None:
            raise _no_url(number, text)
        yield from seeds


def _uncommented(line: str) -> str:
    return re.split(r"\s#", line, maxsplit=1)[0]


def _is_heading(text: str) -> bool:
    named = _HEADING.search(text) or text.rstrip().endswith(":")
    return bool(named) and not _BROKEN_URL.search(text) and not _NO_HEADING.search(text)


def _seeds(text: str) -> list[Seed] | None:
    """The seeds of a line or a cell; None if it holds anything else."""
    pieces = split_addresses(text)
    seeds = [seed for seed in map(to_seed, pieces) if seed]
    if len(seeds) == len(pieces):
        return seeds
    # Quotes make one address of text with spaces in it.
    quoted = unwrap(text) != text.strip() and to_seed(text)
    return [quoted] if quoted else None if unwrap(text) else []


def _rows(lines: list[str], separator: str) -> Iterator[_Row]:
    """The rows that are neither blank nor a comment. A quoted cell may span lines."""
    between_rows = True

    def source() -> Iterator[str]:
        nonlocal between_rows
        for line in lines:
            # A comment may hold a lone quote, but "#" is also the heading of a column of numbers.
            comment = between_rows and _COMMENT.match(line) and line[:2] != "#" + separator
            between_rows = False
            yield "\n" if comment else line + "\n"

    reader = csv.reader(source(), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if "".join(cells).count("\n") > reader.line_num - line:
                raise InputError(f"line {line} opens a quote that is never closed")
            if "".join(cells).strip(" \t\n:-"):  # Markdown draws a rule under the header.
                yield _Row(line, [cell.strip() for cell in cells])
            line, between_rows = reader.line_num + 1, True
    except csv.Error:
        raise InputError(f"line {line} opens a quote that is never closed") from None


def _separator(lines: list[str], named_csv: bool) -> str | None:
    """The character that parts the columns, or None for a plain list."""
    if declared := re.fullmatch(r'"?sep=([^"])"?\s*', lines[0], re.IGNORECASE):
        return declared[1]
    scores = {separator: _fit(lines, separator, named_csv) for separator in _SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else None


def _fit(lines: list[str], separator: str, named_csv: bool) -> int:
    """The number of rows with a URL in a cell of its own, if anything shows this to be a table."""
    rows: list[_Row] = []
    with suppress(InputError):  # The faulty row is reported once the separator is known.
        rows.extend(islice(_rows(lines, separator), _SAMPLE_ROWS))
    data = [row for row in rows if any(map(to_seed, row.cells))]
    wide = [row for row in data if len(row.cells) > 1]
    if not wide:
        return 0
    above = rows[: rows.index(data[0])]
    if any(len(row.cells) > 1 for row in above):
        return len(wide) + len(data)
    if any(_seeds(_uncommented(lines[row.line - 1])) is None for row in wide):
        return len(wide)
    # Each line could be a URL with a comma in it. That all of them have one is not yet proof.
    regular = not above and len({len(row.cells) for row in data}) == 1
    regular = regular and not all(to_seed(cell) for row in data for cell in row.cells if cell)
    labelled = any(row.cells[0].endswith("/") for row in data) or (
        len(data) > 1 and (named_csv or all(row.cell(1)[:1].isupper() for row in data))
    )
    return len(wide) if regular and labelled else 0


def _column(rows: list[_Row]) -> Iterator[Seed]:
    first = next((n for n, row in enumerate(rows) if _has_url(row)), None)
    if first is None:
        return
    column = _url_column(rows[:first], rows[first : first + _SAMPLE_ROWS])
    # Title rows and the header are what comes before the column's heading or its first URL.
    headings = [n for n in range(first) if _HEADING.search(rows[n].cell(column))]
    wide = [n for n in headings if sum(map(bool, rows[n].cells)) > 1]
    start = wide[0] + 1 if wide and _is_heading(rows[wide[0]].cell(column)) else first
    for number, row in enumerate(rows):
        cell = row.cell(column)
        if number < start and not _BROKEN_URL.search(cell):
            continue
        seeds = _seeds(cell)
        if seeds is None and has_scheme(cell) and "\n" not in cell and (seed := to_seed(cell)):
            seeds = [seed]  # A cell's bounds are known, so its URL may hold a space.
        if not cell and len(row.cells) == 1:
            seeds = _seeds(cell := row.cells[0])
        if seeds is None and (number >= start or _BROKEN_URL.match(cell)):
            raise _no_url(row.line, cell)
        yield from seeds or ()


def _has_url(row: _Row) -> bool:
    return any(map(_seeds, row.cells))


def _url_column(above: list[_Row], rows: list[_Row]) -> int:
    """The column whose heading says so, else the first of those with the most URLs."""
    votes: Counter[int] = Counter()
    for row in rows:
        for column, cell in enumerate(row.cells):
            if cell and _seeds(cell):
                votes[column] += 2 if has_scheme(unwrap(cell)) else 1

    def rank(column: int) -> tuple[bool, bool, int, int]:
        headings = [row.cell(column) for row in above if len(row.cells) > 1][-1:]
        best = any(map(_BEST_HEADING.fullmatch, headings))
        return best, any(map(_HEADING.search, headings)), votes[column], -column

    return max(votes, key=rank)


def _no_url(line: int, text: str) -> InputError:
    return InputError(f"line {line} is not an http or https URL: {shown(text.strip())}")
