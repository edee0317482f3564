"""The seeds in a file: a plain list, a spreadsheet's export as text, or an Excel workbook."""

import csv
import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, time
from functools import partial
from io import BytesIO
from itertools import islice, takewhile
from pathlib import Path
from zipfile import ZipFile

from sitevec.features.base.errors import InputError, SitevecError, import_extra
from sitevec.features.page.encoding import decode
from sitevec.features.spreadsheets.address import (
    shown,
    to_seed,
)
from sitevec.features.spreadsheets.columns import (
    BROKEN_URL,
    SAMPLE_ROWS,
    ListEntry,
    Row,
    has_url,
    is_heading,
    line_of,
    lines_in_rows,
    seeds_of,
)

MAX_FILE_BYTES = 64 * 2**20

_NOT_TEXT = {
    (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"): "it is no .xlsx workbook; save it as CSV or .xlsx",
    (b"\x1f\x8b", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"): "it is compressed; unpack it first",
    (b"%PDF-", b"{\\rtf"): "it is a formatted document; save it as plain text",
}
_MARKUP = re.compile(r"\s*<(\?xml|!doctype|html|urlset|sitemapindex|rss|feed)\b", re.IGNORECASE)
_JSON = re.compile(r'\s*(\[\s*["{]|\{\s*")')

_SEPARATORS = "\t;|,"
_MAX_LINE_LENGTH = 100_000
# A spreadsheet's error value, or a name such as "#1 Plumbing", begins no comment.
_COMMENT = re.compile(r"\s*(#(?!N/A|[A-Z]+[!?]|\d)|//\s|```)")
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")  # how a workbook holds a control character
_HYPERLINK = re.compile(r'=\s*HYPERLINK\(\s*(?:"([^"]*)"\s*[,;)])?', re.IGNORECASE)
_BULLET = re.compile(r"^\s*([-*•]|\d+[.)])\s+")

logger = logging.getLogger(__name__)

MAX_UNPACKED_BYTES = 512 * 2**20


def read_file(path: Path) -> list[ListEntry]:
    """Raises InputError unless some line holds an address."""
    data = read_bytes(path)
    if is_workbook(data):
        lines = _lines_in_workbook(data)
    else:
        lines = _lines_in_text(to_text(data), named_csv=path.suffix.lower() == ".csv")
    if not any(line.seeds for line in lines):
        first = [f": line {line.number} is {shown(line.cell)}" for line in lines[:1]]
        raise InputError("".join(["it holds no URL", *first]))
    return lines


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from None
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"it is larger than {MAX_FILE_BYTES // 2**20} MiB")
    return data


def to_text(data: bytes) -> str:
    """A file's text, with every kind of line ending made a newline."""
    for signatures, cause in _NOT_TEXT.items():
        if data.startswith(signatures):
            raise InputError(cause)

    text = decode(data).rstrip("\0\x1a")  # DOS ends a file with Ctrl-Z.
    if control := re.search(r"[\0-\x08\x0e-\x1f]", text):
        line = text.count("\n", 0, control.start()) + 1
        raise InputError(f"it is not plain text: line {line} holds the character {control[0]!r}")
    if _MARKUP.match(text):
        raise InputError("it is HTML or XML; give the URL of a page, sitemap or feed as the seed")
    if _JSON.match(text):
        raise InputError("it is JSON; give a URL on each line, or CSV")
    return re.sub(r"\r\r?\n|[\r\x0b\x0c\x85\u2028\u2029]", "\n", text)


def _lines_in_text(text: str, *, named_csv: bool) -> list[ListEntry]:
    lines = text.split("\n")
    for number, line in enumerate(lines, 1):
        if len(line) > _MAX_LINE_LENGTH:
            raise InputError(f"line {number} is longer than {_MAX_LINE_LENGTH:,} characters")
    separator = _separator(lines, named_csv)
    return list(lines_in_rows(list(_rows(lines, separator))) if separator else _list(lines))


def _list(lines: list[str]) -> Iterator[ListEntry]:
    kept = (
        (n, line) for n, line in enumerate(lines, 1) if line.strip() and not _COMMENT.match(line)
    )
    rows = [(number, _BULLET.sub("", _uncommented(line))) for number, line in kept]
    # A heading and the title above it are passed over; a typo in the first URL is still a line.
    top = rows[:SAMPLE_ROWS]
    above = takewhile(lambda row: not seeds_of(row[1]) and not BROKEN_URL.search(row[1]), top)
    start = max((n for n, (_, text) in enumerate(above, 1) if is_heading(text)), default=0)
    for number, text in rows[start:]:
        yield line_of(number, text.strip(), seeds_of(text), {})


def _uncommented(line: str) -> str:
    return re.split(r"\s#", line, maxsplit=1)[0]


def _rows(lines: list[str], separator: str) -> Iterator[Row]:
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
                yield Row(line, [cell.strip() for cell in cells])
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
    rows: list[Row] = []
    with suppress(InputError):  # The faulty row is reported once the separator is known.
        rows.extend(islice(_rows(lines, separator), SAMPLE_ROWS))
    data = [row for row in rows if any(map(to_seed, row.cells))]
    wide = [row for row in data if len(row.cells) > 1]
    if not wide:
        return 0
    above = rows[: rows.index(data[0])]
    if any(len(row.cells) > 1 for row in above):
        return len(wide) + len(data)
    if any(seeds_of(_uncommented(lines[row.line - 1])) is None for row in wide):
        return len(wide)
    # Each line could be a URL with a comma in it. That all of them have one is not yet proof.
    regular = not above and len({len(row.cells) for row in data}) == 1
    regular = regular and not all(to_seed(cell) for row in data for cell in row.cells if cell)
    labelled = any(row.cells[0].endswith("/") for row in data) or (
        len(data) > 1 and (named_csv or all(row.cell(1)[:1].isupper() for row in data))
    )
    return len(wide) if regular and labelled else 0


def is_workbook(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04") and b"xl/workbook.xml" in data


def _lines_in_workbook(data: bytes) -> list[ListEntry]:
    """Those of the visible sheet that has the most rows with a URL."""
    try:
        sheets = _sheets(data)
    except SitevecError:
        raise
    except Exception:  # openpyxl passes on whatever the zip and XML readers raise.
        raise InputError("it is a damaged workbook; save it again, or as CSV") from None
    urls = {name: count for name, rows in sheets.items() if (count := sum(map(has_url, rows)))}
    if not urls:
        return []
    best = max(urls, key=urls.__getitem__)
    if others := [repr(name) for name in urls if name != best]:
        logger.warning("the seeds are those of the sheet %r, not of %s", best, ", ".join(others))
    return list(lines_in_rows(sheets[best]))


def _sheets(data: bytes) -> dict[str, list[Row]]:
    openpyxl = import_extra("openpyxl", "xlsx", "a workbook of seeds")
    if sum(part.file_size for part in ZipFile(BytesIO(data)).infolist()) > MAX_UNPACKED_BYTES:
        raise InputError(f"it unpacks to more than {MAX_UNPACKED_BYTES // 2**20} MiB")
    sheets = {}
    with warnings.catch_warnings(action="ignore"):  # about styles and features that are not read
        load = partial(openpyxl.load_workbook, read_only=True)
        for sheet, typed in zip(
            load(BytesIO(data), data_only=True), load(BytesIO(data)), strict=True
        ):
            if sheet.sheet_state == "visible":
                for each in (sheet, typed):
                    each.reset_dimensions()  # Some programs state a wrong size, which cuts rows.
                pairs = enumerate(zip(sheet.values, typed.values, strict=True), 1)
                rows = (Row(n, list(map(_text, *pair))) for n, pair in pairs)
                sheets[sheet.title] = [row for row in rows if not _is_blank_or_comment(row)]
    return sheets


def _is_blank_or_comment(row: Row) -> bool:
    return not any(row.cells[1:]) and (not row.cell(0) or bool(_COMMENT.match(row.cell(0))))


def _text(value: object, formula: object) -> str:
    """A cell as a CSV export of it reads, but with dates in ISO form."""
    match value:
        case None if link := _HYPERLINK.match(str(formula)):
            return link[1] or str(formula)  # The program that wrote it saved no result.
        case None:
            return ""
        case bool():
            return str(value).upper()
        case float():
            return f"{value:.15g}"
        case datetime() if value.time() == time.min:
            return str(value.date())
    return _ESCAPE.sub(_unescaped, str(value)).replace("\r\n", "\n").strip()


def _unescaped(escape: re.Match[str]) -> str:
    character = chr(int(escape[1], 16))
    return character if character.isprintable() or character in "\r\n\t" else ""
