"""A page, parsed once and shared by all that reads it."""

import re
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from sitevec.features.base.urls import absolute, resolver, url_key
from sitevec.features.formats.pdf import PROLOGUE
from sitevec.features.page.encoding import encoding_and_text
from sitevec.features.page.markup import check_markup, check_size
from sitevec.features.page.markup.syntax import spell_out_empty_tags
from sitevec.features.text.language import language_of

_TEMPLATE = re.compile(rb"<(/?)template(?=[\s/>])([^<>]*)", re.IGNORECASE)

if TYPE_CHECKING:
    from parsel import Selector

_REFERRERS = "a, area, base, frame, iframe, img, link, meta, script, source, style, template"


def open_shadow_roots(html: bytes) -> bytes:
    """Rename those templates to an ordinary element, whose content the parser puts in the tree."""
    is_shadow: list[bool] = []

    def rename(tag: re.Match[bytes]) -> bytes:
        closing, attributes = tag.groups()
        if not closing:
            is_shadow.append(b"shadowrootmode" in attributes.lower())
            return b"<section" + attributes if is_shadow[-1] else tag[0]
        return b"</section" if is_shadow and is_shadow.pop() else tag[0]

    return _TEMPLATE.sub(rename, html)


class Page:
    """`url` is absolute; `content_type` is the HTTP header, which may name an encoding.

    Raises LimitError, before parsing, for a page past the limits on size and markup.
    """

    def __init__(self, html: bytes | str, url: str, content_type: str = "") -> None:
        self.url = url
        check_size(len(html))
        self._encoding = "utf-8"
        if isinstance(html, str):
            self._utf8 = _encoded(html)
        else:
            self._encoding, text = encoding_and_text(html, content_type, url)
            is_sound = self._encoding == "utf-8" and "\ufffd" not in text and text[:1] != "\ufeff"
            self._utf8 = html.removeprefix(BOM_UTF8) if is_sound else _encoded(text)
        if "xml" in content_type or self._utf8.startswith(b"<?xml"):
            self._utf8 = spell_out_empty_tags(self._utf8)
        self.tree = _parse(self._utf8)
        if any("shadowrootmode" in each.attributes for each in self.referrers["template"]):
            del self.referrers
            self.tree = _parse(open_shadow_roots(self._utf8))

    @property
    def is_from_pdf(self) -> bool:
        return self._utf8.startswith(PROLOGUE.encode())

    @cached_property
    def html(self) -> str:
        return self._utf8.decode()

    @cached_property
    def referrers(self) -> dict[str | None, list[LexborNode]]:
        """The elements that may name a URL, and the templates, by tag. One search finds them all.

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


def _parse(html: bytes) -> LexborHTMLParser:
    check_markup(html)
    # With events on, every <option> costs a pass over its whole <select>.
    return LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS)


def _encoded(html: str) -> bytes:
    """Without a byte order mark or lone surrogates. The parser itself replaces or drops NULs."""
    html = html.removeprefix("\ufeff")
    try:
        return html.encode()
    except UnicodeEncodeError:
        return html.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()


def canonical_url(page: Page) -> str | None:
    for node in page.referrers["link"]:
        attributes = node.attributes
        if "canonical" in (attributes.get("rel") or "").lower().split():
            return page.resolve((attributes.get("href") or "").strip())
    return None


def canonical_key(page: Page) -> int | None:
    """The key of that URL. None if the page names none, or itself."""
    url = canonical_url(page)
    return url_key(url) if url and url_key(url) != url_key(page.url) else None
