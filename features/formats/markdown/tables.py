"""A table of data as GitHub's Markdown has them, with the pictures that stand for yes and no."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, product

from selectolax.lexbor import LexborNode

from sitevec.features.formats.markdown.inline import line, paragraph
from sitevec.features.formats.markdown.structure import StyledBlock, TextRun
from sitevec.features.page.visibility import Look, look_of

_MAX_COLUMNS = 100
_MAX_CELL_LENGTH = 1000  # in a table without header cells
_LAYOUT_SIGNS = {"table", "pre", "h1", "h2"}
_MAX_PICTURE_NODES, _MAX_PICTURE_TEXT = 12, 60
# The words by which pictures are described, and icons and their files are named.
_TICK = re.compile(r"(?<![a-z])(?:check(?:ed|mark)?|tick|yes|ja|oui|done)(?![a-z])|[✓✔✅]")
_CROSS = re.compile(
    r"(?<![a-z])(?:cross|xmark|close|nein|(?:icon|bi|lucide|fa|pi)[-_]x)(?![a-z])|[✗✘❌]"
    r"|(?<![a-z])non?(?![a-z-])"
    r"|(?<![a-z])times(?![a-z.])|(?<![\w-])(?:icon[-_])?times\."  # but no newspaper's file
)
# A tick with one of these words means something else, and a wrong mark is worse than none.
_NEGATION = re.compile(
    r"(?<![a-z])(?:(?:not?|un)[-_](?:check|tick|done)|(?:off|disabled|inactive)(?![a-z]))"
)
_EMBLEM = re.compile(r"(?<![a-z])(?:flag|logo)s?(?![a-z])", re.IGNORECASE)  # as /flags/no.png


def data_table(table: LexborNode, blocks: Sequence[StyledBlock], depth: int) -> list[str] | None:
    """The caption and the table, or None if it is no table of data.

    A table that only lays out a page gives its cells as paragraphs instead.
    `depth` is the place of the cell in each block's path.
    """
    cells: dict[int, list[StyledBlock]] = defaultdict(list)
    caption, has_header = [], False
    for block in blocks:
        if _LAYOUT_SIGNS.intersection(node.tag for node in block.path[depth:]):
            return None
        if block.path[depth:] and (cell := block.path[depth]).tag in ("td", "th"):
            cells[cell.mem_id].append(block)
            has_header |= cell.tag == "th"
        else:
            caption.append(paragraph(block.runs))
    longest = max((sum(len(block.text) for block in cell) for cell in cells.values()), default=0)
    is_layout = table.attributes.get("role") in ("presentation", "none")
    if is_layout or (longest > _MAX_CELL_LENGTH and not has_header):
        return None

    rows: dict[int, dict[int, str]] = defaultdict(dict)
    pictures: list[tuple[int, int, str]] = []
    for cell, row, column in _grid(table):
        if inside := cells.pop(cell.mem_id, None):
            rows[row][column] = line(block.runs for block in inside)
        elif text := _picture_text(cell):
            pictures.append((row, column, text))
    # Pictures beside one column of text are mostly its decoration, and make no table of it.
    is_data = has_header or len(set().union(*rows.values())) > 1
    for row, column, text in pictures:
        # A row with no kept text was stripped, unless it is a header of logos.
        if (row in rows or (has_header and row == 1)) and (is_data or _mark(text)):
            rows[row][column] = line([[TextRun(text)]])
    columns = sorted(set().union(*rows.values()))
    if cells or (min(len(rows), len(columns)) < 2 and not (has_header and len(columns) > 1)):
        return None
    head, *body = (
        [rows[row].get(column, "").replace("|", "\\|") for column in columns]
        for row in sorted(rows)
    )
    lines = (f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *body))
    return [*caption, "\n".join(lines)]


def _picture_text(cell: LexborNode) -> str:
    """For a cell that shows only a picture or an icon: its description, or a tick or a cross."""
    nodes = list(islice(cell.traverse(), _MAX_PICTURE_NODES))
    if len(nodes) == _MAX_PICTURE_NODES:
        return ""
    if own := " ".join(cell.text().split()):  # It is in no kept block: unseen, or stripped.
        labels = (node for node in nodes if node.tag == "title" or _is_unseen(node))
        is_label = any(" ".join(node.text().split()) == own for node in labels)
        return own if is_label and len(own) <= _MAX_PICTURE_TEXT else ""
    attributes = [node.attributes for node in nodes]
    for name, each in product(("alt", "aria-label", "title"), attributes):
        if 0 < len(text := " ".join((each.get(name) or "").split())) <= _MAX_PICTURE_TEXT:
            return text
    for each in reversed(attributes):
        if each.get("type") == "checkbox":
            return "✓" if "checked" in each else ""
        names = [(each.get(name) or "")[-100:] for name in ("class", "src", "href", "xlink:href")]
        if any(map(_EMBLEM.search, names)):
            return ""
        if mark := _mark(" ".join(name.rpartition("/")[2] for name in names)):
            return mark
    return ""


def _is_unseen(node: LexborNode) -> bool:
    return look_of(node, node.attributes) is Look.UNSEEN


def _mark(names: str) -> str:
    names = names.lower()
    if _CROSS.search(names):
        return "✗"
    return "✓" if _TICK.search(names) and not _NEGATION.search(names) else ""


def _grid(table: LexborNode) -> Iterator[tuple[LexborNode, int, int]]:
    """Each cell with its row and column. One that spans several is in the first of them."""
    number = 0
    for section in table.iter():
        taken_until: dict[int, int] = {}
        for row in section.iter():
            column, number = 0, number + 1
            for cell in (each for each in row.iter() if each.tag in ("td", "th")):
                while taken_until.get(column, 0) > number:
                    column += 1
                if column >= _MAX_COLUMNS:
                    return
                yield cell, number, column
                end = min(column + _span(cell, "colspan"), _MAX_COLUMNS)
                taken_until |= dict.fromkeys(range(column, end), number + _span(cell, "rowspan"))
                column = end


def _span(cell: LexborNode, name: str) -> int:
    value = (cell.attributes.get(name) or "").strip()
    return max(int(value), 1) if value.isdecimal() and len(value) < 6 else 1
