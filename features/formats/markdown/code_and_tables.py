"""Code and tables, whose lines and columns must stay as the page lays them out."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from selectolax.lexbor import LexborNode

from sitevec.features.formats.markdown.inline import backticks, line, paragraph
from sitevec.features.formats.markdown.structure import StyledBlock
from sitevec.features.page.visibility import INVISIBLE, is_hidden

_LINES = {"div", "p", "li", "tr", "pre"}
_LANGUAGE = re.compile(r"(?<!\S)(?:language|lang|highlight(?:-source)?)-([\w+#-]{1,20})(?!\S)")

_MAX_COLUMNS = 100
_MAX_CELL_LENGTH = 1000  # in a table without header cells
_LAYOUT_SIGNS = {"table", "pre", "h1", "h2"}


def code_block(pre: LexborNode) -> str:
    lines = re.split(r"\r\n?|\n", _text(pre).replace("\N{NO-BREAK SPACE}", " ").rstrip())
    code = "\n".join(lines).lstrip("\n")
    fence = backticks(code, 3)
    return code and f"{fence}{_language(pre)}\n{code}\n{fence}"


def _text(pre: LexborNode) -> str:
    """Highlighters end a line with a newline, a `<br>` or an element, or with two of these."""
    parts = ["\n"]
    stack: list[LexborNode] = []
    node: LexborNode | None = pre.first_child
    just_ended = False
    while node is not None or stack:
        if is_leaving := node is None:
            node = stack.pop()
        assert node is not None
        if node.tag in _LINES and not parts[-1].endswith("\n"):
            parts.append("\n")
            just_ended = True
        if node.is_text_node or (node.tag == "br" and not is_leaving):
            text = node.text_content or "\n"
            if not (just_ended and node.is_text_node and text == "\n"):
                parts.append(text)
            just_ended = False
        elif node.is_element_node and not is_leaving and not _is_unseen(node):
            stack.append(node)
            node = node.first_child
            continue
        node = node.next
    return "".join(parts)


def _is_unseen(node: LexborNode) -> bool:
    return node.tag in INVISIBLE or node.tag == "button" or is_hidden(node.attributes)


def _language(pre: LexborNode) -> str:
    parent = pre.parent
    for node in filter(None, (pre.css_first("code"), pre, parent, parent and parent.parent)):
        if named := _LANGUAGE.search(node.attributes.get("class") or ""):
            return "" if named[1] in ("default", "none") else named[1]
    return ""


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
    for cell, row, column in _grid(table):
        if inside := cells.pop(cell.mem_id, None):
            rows[row][column] = line(block.runs for block in inside).replace("|", "\\|")
    columns = sorted(set().union(*rows.values()))
    if cells or (min(len(rows), len(columns)) < 2 and not (has_header and len(columns) > 1)):
        return None
    head, *body = ([row.get(column, "") for column in columns] for row in rows.values())
    lines = (f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *body))
    return [*caption, "\n".join(lines)]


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
