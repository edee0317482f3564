"""Printing for people and for programs. Text from the web is made harmless first."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

# Control characters drive terminals, and the bidirectional ones reorder what is shown.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_CONTROL_IN_LINES = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_PASSWORD = re.compile(r"(://[^\s:/@]*:)\S*(?=@)|([?&]password=)[^\s&']*")
# What is past the 32,767 UTF-16 units of a spreadsheet's cell spills into a new row, unguarded.
_CELL_UNITS = 32_000


def printable(text: object, lines: bool = False) -> str:
    """With `lines`, tabs and line ends stay."""
    if lines:
        return _CONTROL_IN_LINES.sub("\ufffd", str(text).replace("\r\n", "\n"))
    return _CONTROL.sub("\ufffd", str(text))


def spreadsheet_safe(text: str) -> str:
    """Keep a CSV cell from being run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def fit_cell(cell: str) -> str:
    """Cut a cell to what a spreadsheet can hold."""
    if len(cell) <= _CELL_UNITS // 2:
        return cell
    return cell[:_CELL_UNITS].encode("utf-16-le")[: 2 * _CELL_UNITS].decode("utf-16-le", "ignore")


def xml_safe(text: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", text)


def hide_passwords(text: str) -> str:
    return _PASSWORD.sub(r"\1\2***", text)


def program() -> str:
    """The command that the user typed, for suggesting the next one."""
    launcher = Path(sys.argv[0])
    return "scrapy" if "scrapy" in (launcher.stem, launcher.parent.name) else "sitevec"


def say(*lines: str) -> None:
    """Tell the user how things stand. Only results go to stdout."""
    for line in lines:
        print(printable(line), file=sys.stderr)


def print_json(record: Any) -> None:
    print(json_line(record))


def json_line(record: Any) -> str:
    text = json.dumps(record, ensure_ascii=False)
    if text.isascii() and "\x7f" not in text:
        return text  # The search takes longer than the encoding.
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def table(rows: Iterable[Sequence[object]], header: Sequence[str] = ()) -> list[str]:
    """Lines of aligned columns, with numbers to the right."""
    body = list(rows)
    if not body:
        return []
    numeric = [any(isinstance(cell, int | float) for cell in c) for c in zip(*body, strict=True)]
    cells = [[_cell(value) for value in row] for row in ([header] if header else []) + body]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    line = "  ".join(f"{{:{'<>'[right]}{w}}}" for right, w in zip(numeric, widths, strict=True))
    return [line.format(*row).rstrip() for row in cells]


def print_table(rows: Iterable[Sequence[object]], header: Sequence[str] = ()) -> None:
    for line in table(rows, header):
        print(line)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.2f}"
    if isinstance(value, int):
        return f"{value:,}"
    return "" if value is None else printable(value)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def timestamp(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
