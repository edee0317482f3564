"""A page's headline and kept blocks as CommonMark, with GitHub's tables."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitevec.features.formats.markdown.inline import backticks, heading, line, paragraph
from sitevec.features.formats.markdown.structure import (
    HEADINGS,
    LISTS,
    StyledBlock,
    TextRun,
    structured,
)
from sitevec.features.noise.verdicts import Verdicts
from sitevec.features.page.document import Page
from sitevec.features.page.headline import letters
from sitevec.features.page.visibility import INVISIBLE, is_hidden

_LINES = {"div", "p", "li", "tr", "pre"}
_LANGUAGE = re.compile(r"(?<!\S)(?:language|lang|highlight(?:-source)?)-([\w+#-]{1,20})(?!\S)")

_MAX_COLUMNS = 100
_MAX_CELL_LENGTH = 1000  # in a table without header cells
_LAYOUT_SIGNS = {"table", "pre", "h1", "h2"}

_LIST_MARKER = re.compile(r"[-*] |\d+[.)] ")
# No other list may begin on the line after a paragraph.
_MAY_INTERRUPT = re.compile(r"[-*] |1[.)] ")

_H1 = LexborHTMLParser("<h1>").css("h1")[0]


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


def to_markdown(page: Page, verdicts: Verdicts) -> str:
    blocks = _with_headline(page, structured(page, verdicts.layout), verdicts.kept)
    return "\n\n".join(_parts(blocks, 0))


def _parts(blocks: Sequence[StyledBlock], depth: int) -> list[str]:
    """The paragraphs, lists and so on of blocks that are in the same `depth` containers."""
    parts: list[str] = []
    for container, inside in _by_container(blocks, depth):
        tag = container and container.tag
        if container is None:
            parts += (paragraph(block.runs) for block in inside)
        elif tag in HEADINGS:
            parts.append(heading(HEADINGS[tag], [block.runs for block in inside]))
        elif tag == "pre":
            parts.append(code_block(container))
        elif tag == "blockquote":
            parts.append(_indented("\n\n".join(_parts(inside, depth + 1)), "> ", "> "))
        elif tag in LISTS:
            parts.append(_list(container, inside, depth + 1, parts[-1] if parts else ""))
        elif tag == "table" and (table := data_table(container, inside, depth + 1)):
            parts += table
        else:
            parts += _parts(inside, depth + 1)
    return [part for part in parts if part]


def _by_container(
    blocks: Sequence[StyledBlock], depth: int
) -> Iterator[tuple[LexborNode | None, list[StyledBlock]]]:
    def identity(block: StyledBlock) -> int | None:
        # Comparing nodes themselves would compare their HTML.
        return block.path[depth].mem_id if depth < len(block.path) else None

    for key, group in groupby(blocks, identity):
        inside = list(group)
        yield (inside[0].path[depth] if key else None), inside


def _list(element: LexborNode, blocks: Sequence[StyledBlock], depth: int, before: str) -> str:
    items: list[list[StyledBlock]] = []
    for container, inside in _by_container(blocks, depth):
        # What stands between two items, usually a sublist, belongs to the first.
        if not items or (container is not None and container.tag == "li"):
            items.append([])
        items[-1] += inside
    start = (element.attributes.get("start") or "").strip()
    first = int(start) if re.fullmatch("[0-9]{1,8}", start) else 1
    # Two lists in a row would be read as one if they had the same marker.
    usual, other = ".)" if element.tag == "ol" else "-*"
    used = _LIST_MARKER.match(before)
    sign = other if used and used[0][-2] == usual else usual
    texts = []
    for number, text in enumerate(filter(None, (_item(item, depth) for item in items)), first):
        marker = f"{number}{sign} " if element.tag == "ol" else f"{sign} "
        texts.append(_indented(text, marker, " " * len(marker)))
    return ("\n\n" if any("\n\n" in text for text in texts) else "\n").join(texts)


def _item(blocks: Sequence[StyledBlock], depth: int) -> str:
    parts = _parts(blocks, depth)
    is_tight = len(parts) == 2 and _MAY_INTERRUPT.match(parts[1])
    return ("\n" if is_tight else "\n\n").join(parts)


def _indented(text: str, first: str, others: str) -> str:
    head, *rest = text.split("\n")
    lines = (others + line if line else others.rstrip() for line in rest)
    return "\n".join([first + head, *lines]) if text else ""


def _with_headline(page: Page, blocks: list[StyledBlock], kept: list[bool]) -> list[StyledBlock]:
    """The kept blocks, after the headline unless it is among them. The title may stand in."""
    content = [block for block, is_kept in zip(blocks, kept, strict=True) if is_kept]
    if any(_level(block) == 1 for block in content):
        return content
    if node := page.headline:
        own = " ".join(node.text().split())
        wanted = letters(own)
        text = next((block.text for block in blocks if letters(block.text) == wanted), own)
    else:
        text = "" if content and _level(content[0]) else page.title
    if not (wanted := letters(text)):
        return content
    for place, block in enumerate(content):
        if letters(block.text) == wanted and not _is_nested(block):
            if not _level(block):
                content[place] = block._replace(path=(*block.path, _H1))
            return content
    return [StyledBlock(text, [TextRun(text)], (_H1,)), *content]


def _level(block: StyledBlock) -> int:
    return HEADINGS.get(block.path[-1].tag, 0) if block.path else 0


def _is_nested(block: StyledBlock) -> bool:
    """Whether it is plain text in a list, a quotation or code, which a headline is not."""
    return not _level(block) and any(node.tag in ("li", "blockquote", "pre") for node in block.path)
