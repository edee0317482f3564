"""A page, parsed once and shared by every feature group."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from sitevec.features.base.urls import absolute, resolver
from sitevec.features.html.encoding import encoding_and_text
from sitevec.features.html.markup import check_markup, check_size
from sitevec.features.html.markup.syntax import spell_out_empty_tags
from sitevec.features.html.pdf import PROLOGUE
from sitevec.features.text.language import language_of

if TYPE_CHECKING:
    from parsel import Selector

_REFERRERS = "a, area, base, frame, iframe, img, link, meta, script, source, style"


class Page:
    """`url` is absolute; `content_type` is the HTTP header, which may name an encoding.

    Raises LimitError, before parsing, for a page past the limits on size and markup.
    """

    def __init__(self, html: bytes | str, url: str, content_type: str = "") -> None:
        self.url = url
        check_size(len(html))
        self._encoding = "utf-8"
        if not isinstance(html, str):
            self._encoding, html = encoding_and_text(html, content_type, url)
        self._utf8 = _encoded(html)
        if "xml" in content_type or self._utf8.startswith(b"<?xml"):
            self._utf8 = spell_out_empty_tags(self._utf8)
        check_markup(self._utf8)
        # With events on, every <option> costs a pass over its whole <select>.
        self.tree = LexborHTMLParser(self._utf8, options=LexborDocumentOptions.WO_EVENTS)

    @property
    def is_from_pdf(self) -> bool:
        return self._utf8.startswith(PROLOGUE.encode())

    @cached_property
    def html(self) -> str:
        return self._utf8.decode()

    @cached_property
    def referrers(self) -> dict[str | None, list[LexborNode]]:
        """The elements that may name a URL, by tag. One search finds them all.

        `area` counts as `a`, and `iframe` as `frame`.
        """
        found: dict[str | None, list[LexborNode]] = defaultdict(list)
        found["area"], found["iframe"] = found["a"], found["frame"]
        for node in self.tree.css(_REFERRERS):
            found[node.tag].append(node)
        return found

    @cached_property
    def resolve(self) -> Callable[[str], str | None]:
        """Makes a reference absolute as a browser would, honouring `<base>` and the encoding."""
        bases = (node.attributes for node in self.referrers["base"])
        href = next((base["href"] for base in bases if "href" in base), None)
        return resolver((href and absolute(href, self.url)) or self.url, self._encoding)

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


def _encoded(html: str) -> bytes:
    """Without a byte order mark or lone surrogates. The parser itself replaces or drops NULs."""
    html = html.removeprefix("\ufeff")
    try:
        return html.encode()
    except UnicodeEncodeError:
        return html.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()
