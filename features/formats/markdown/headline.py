"""Putting back the headline, which the noise model may strip since it repeats the title."""

from selectolax.lexbor import LexborHTMLParser

from sitevec.features.formats.markdown.structure import HEADINGS, Block, Run
from sitevec.features.page.document import Page
from sitevec.features.page.headline import find_headline, letters

_H1 = LexborHTMLParser("<h1>").css("h1")[0]


def with_headline(page: Page, blocks: list[Block], kept: list[bool]) -> list[Block]:
    """The kept blocks, after the headline unless it is among them. The title may stand in."""
    content = [block for block, is_kept in zip(blocks, kept, strict=True) if is_kept]
    if any(_level(block) == 1 for block in content):
        return content
    if node := find_headline(page):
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
    return [Block(text, [Run(text)], (_H1,)), *content]


def _level(block: Block) -> int:
    return HEADINGS.get(block.path[-1].tag, 0) if block.path else 0


def _is_nested(block: Block) -> bool:
    """Whether it is plain text in a list, a quotation or code, which a headline is not."""
    return not _level(block) and any(node.tag in ("li", "blockquote", "pre") for node in block.path)
