"""A page, parsed once and shared by every feature group."""

from functools import cached_property
from typing import TYPE_CHECKING

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from sitevec.features.encoding import decode
from sitevec.features.markup import check_markup, check_size
from sitevec.features.text.language import language_of
from sitevec.features.urls import Resolver, absolute

if TYPE_CHECKING:
    from parsel import Selector


class Page:
    """`url` is absolute; `content_type` is the HTTP header, which may name an encoding.

    Raises LimitError, before parsing, for a page past the limits on size and markup.
    """

    def __init__(self, html: bytes | str, url: str, content_type: str = "") -> None:
        self.url = url
        check_size(len(html))
        self.html = _encodable(html) if isinstance(html, str) else decode(html, content_type)
        utf8 = self.html.encode()
        check_markup(utf8)
        # With events on, every <option> costs a pass over its whole <select>.
        self.tree = LexborHTMLParser(utf8, options=LexborDocumentOptions.WO_EVENTS)

    @cached_property
    def resolve(self) -> Resolver:
        """Makes a reference absolute as a browser would, honouring `<base>`."""
        base = self.tree.css_first("base[href]")
        href = base.attributes["href"] if base else None
        return Resolver((href and absolute(href, self.url)) or self.url)

    @cached_property
    def title(self) -> str:
        node = self.tree.css_first("title:not(svg *, math *)")
        return " ".join(node.text().split()) if node else ""

    @cached_property
    def language(self) -> str | None:
        """The ISO 639 code: declared, else detected, else None."""
        return language_of(self.tree)

    @cached_property
    def selector(self) -> "Selector":
        """The page for CSS and XPath queries. This is a second parse, so it waits to be asked."""
        from parsel import Selector

        return Selector(text=self.html, type="html", base_url=self.url)


def _encodable(html: str) -> str:
    """Without a byte order mark or lone surrogates. The parser itself replaces or drops NULs."""
    try:
        html.encode()
    except UnicodeEncodeError:
        html = html.encode("utf-16", errors="surrogatepass").decode("utf-16", errors="replace")
    return html.removeprefix("\ufeff")
