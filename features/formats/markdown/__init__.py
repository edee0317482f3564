"""A page's headline and kept blocks as CommonMark, with GitHub's tables."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitevec.features.formats.markdown.code import code_block, is_gutter
from sitevec.features.formats.markdown.inline import heading, paragraph
from sitevec.features.formats.markdown.structure import (
    HEADINGS,
    LISTS,
    StyledBlock,
    TextRun,
    structured,
)
from sitevec.features.formats.markdown.tables import data_table
from sitevec.features.noise.verdicts import Verdicts
from sitevec.features.page.document import Page
from sitevec.features.page.headline import letters

_LIST_MARKER = re.compile(r"[-*] |\d+[.)] ")
# No other list may begin on the line after a paragraph.
_MAY_INTERRUPT = re.compile(r"[-*] |1[.)] ")

_H1 = LexborHTMLParser("<h1>").css("h1")[0]


def to_markdown(page: Page, verdicts: Verdicts) -> str:
    blocks = _with_headline(page, structured(page, verdicts.layout), verdicts.kept)
    return "\n\n".join(_parts(_without_gutters(blocks), 0))


def _without_gutters(blocks: list[StyledBlock]) -> list[StyledBlock]:
    numbers = (block for block in blocks if block.text[0].isdigit())
    cells = {node.mem_id: node for block in numbers for node in block.path if node.tag == "td"}
    gutters = {key for key, cell in cells.items() if is_gutter(cell)}
    return [block for block in blocks if gutters.isdisjoint(node.mem_id for node in block.path)]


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
