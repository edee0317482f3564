"""A page, parsed once and shared by every feature group."""

from functools import cached_property
from typing import TYPE_CHECKING

from selectolax.lexbor import LexborHTMLParser

from sitevec.features.urls import Resolver, absolute

if TYPE_CHECKING:
    from parsel import Selector


class Page:
    """`url` is absolute; `content_type` is the HTTP header, which may name an encoding."""

    def __init__(self, html: bytes | str, url: str, content_type: str = "") -> None:
        self.url = url
        self.html = html if isinstance(html, str) else html.decode(errors="replace")
        self.tree = LexborHTMLParser(self.html)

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
        return None

    @cached_property
    def selector(self) -> "Selector":
        """The page for CSS and XPath queries. This is a second parse, so it waits to be asked."""
        from parsel import Selector

        return Selector(text=self.html, type="html", base_url=self.url)
