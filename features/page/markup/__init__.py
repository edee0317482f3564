"""Refuses, before parsing, a page that would cost an HTML parser far more than its size.

The standard's tree construction searches the open elements at most tags, compares each
attribute with those before it, and copies unclosed formatting elements into every new block.
A quick upper bound on that work accepts nearly every page. For the rest, a model
of the parser simulates the work, and only its counts can refuse a page.
"""

import re

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from sitevec.features.base.errors import LimitError
from sitevec.features.base.limits import MAX_PAGE_BYTES, MAX_TAGS
from sitevec.features.page.markup.estimate import is_clearly_within_limits
from sitevec.features.page.markup.model import ParserModel
from sitevec.features.page.markup.syntax import ATTRIBUTE_NAME, CDATA, RAW_TEXT, TOKEN


def check_size(size: int) -> None:
    if size > MAX_PAGE_BYTES:
        raise LimitError(f"the page is larger than {MAX_PAGE_BYTES // 2**20} MiB")


def check_markup(html: bytes) -> None:
    """Raise LimitError if a page, given in UTF-8, is past one of the limits on markup."""
    if len(html) > MAX_TAGS and html.count(b"<") > MAX_TAGS:
        raise LimitError(f"the page has more than {MAX_TAGS:,} tags")
    if not is_clearly_within_limits(html):
        simulate(html)


def simulate(page: bytes) -> None:
    html = page.decode("latin-1")
    parser = ParserModel()
    counts: dict[str, int] = {}
    position = 0
    while token := TOKEN.search(html, position):
        if token.start() > position:
            parser.text(html[position : token.start()])
        position = token.end()
        closing, name, attributes, tail = token.groups()
        if name is None:
            if parser.foreign and token[0].startswith("<![CDATA["):
                position = _end_of(CDATA, html, token.start())
            continue
        name = name.lower()
        if attributes not in counts:
            counts[attributes] = parser.read_attributes(
                match[1] for match in ATTRIBUTE_NAME.finditer(attributes)
            )
        if closing:
            parser.end(name)
            continue
        if name in RAW_TEXT and not parser.foreign:
            position = _end_of(RAW_TEXT[name], html, position)
        parser.start(name, attributes, counts[attributes], self_closing=tail.endswith("/"))


def _end_of(pattern: re.Pattern[str], html: str, start: int) -> int:
    match = pattern.match(html, start)
    return match.end() if match else start


def parse(html: bytes) -> LexborHTMLParser:
    check_markup(html)
    # With events on, every <option> costs a pass over its whole <select>.
    return LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS)
