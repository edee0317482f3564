"""A page, parsed once and described once, for all that reads it."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitevec.features.base.urls import absolute, resolver, url_key
from sitevec.features.page.blocks import Layout, segment
from sitevec.features.page.boxes import Boxes
from sitevec.features.page.encoding import to_utf8
from sitevec.features.page.headline import find_headline
from sitevec.features.page.json_ld import Thing, read_json_ld
from sitevec.features.page.language import language_of
from sitevec.features.page.link_header import header_links
from sitevec.features.page.markup import check_size, parse
from sitevec.features.page.markup.syntax import spell_out_empty_tags
from sitevec.features.page.shells import is_script_shell

if TYPE_CHECKING:
    from parsel import Selector

PDF_PROLOGUE = "<!doctype html><!-- from a PDF --><meta charset=utf-8>"
"""Begins the HTML that is made of a PDF."""

_TEMPLATE = re.compile(rb"<(/?)template(?=[\s/>])([^<>]*)", re.IGNORECASE)
_MASKED_LINK, _MASKED_TEXT = "/cdn-cgi/l/email-protection", "data-cfemail"
_REFERRERS = "a, area, base, frame, iframe, img, link, meta, script, source, style, template"


def open_shadow_roots(html: bytes) -> bytes:
    """Rename each `<template shadowrootmode>`, so that the parser puts its content in the tree."""
    is_shadow: list[bool] = []

    def rename(tag: re.Match[bytes]) -> bytes:
        closing, attributes = tag.groups()
        if not closing:
            is_shadow.append(b"shadowrootmode" in attributes.lower())
            return b"<section" + attributes if is_shadow[-1] else tag[0]
        return b"</section" if is_shadow and is_shadow.pop() else tag[0]

    return _TEMPLATE.sub(rename, html)


def drop_masked_addresses(tree: LexborHTMLParser) -> None:
    """Remove what Cloudflare puts for an e-mail address: "[email protected]", and a dead link.

    The site hides the address from programs on purpose, so it is not decoded.
    """
    for node in tree.css(f'[href*="{_MASKED_LINK}"]'):
        del node.attrs["href"]
    for node in reversed(tree.css(f"body [{_MASKED_TEXT}]")):
        node.replace_with(" ")


class Page:
    """`url` is absolute; `content_type`, which may name an encoding, and `link` are HTTP headers.

    Each part of the description is made when first asked for, and holds nodes of `tree`.
    Raises LimitError, before parsing, for a page past the limits on size and markup.
    """

    def __init__(self, html: bytes | str, url: str, content_type: str = "", link: str = "") -> None:
        self.url = url
        self._link_header = link
        check_size(len(html))
        self._encoding, self._utf8 = to_utf8(html, content_type, url)
        if "xml" in content_type or self._utf8.startswith(b"<?xml"):
            self._utf8 = spell_out_empty_tags(self._utf8)
        self.tree = parse(self._utf8)
        if any("shadowrootmode" in each.attributes for each in self.referrers["template"]):
            del self.referrers
            self.tree = parse(open_shadow_roots(self._utf8))
        if _MASKED_LINK.encode() in self._utf8 or _MASKED_TEXT.encode() in self._utf8:
            vars(self).pop("referrers", None)
            drop_masked_addresses(self.tree)

    @property
    def is_from_pdf(self) -> bool:
        return self._utf8.startswith(PDF_PROLOGUE.encode())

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
    def relations(self) -> list[dict[str, str | None]]:
        """The attributes of each `<link>`, and then of each link in the `Link` header."""
        elements = (node.attributes for node in self.referrers["link"])
        return [*elements, *header_links(self._link_header, self.url)]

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
        """The ISO 639 code: as declared, unless enough text shows another; None if unknown."""
        return language_of(self.tree, self.layout)

    @cached_property
    def layout(self) -> Layout:
        """The blocks of text in reading order."""
        return segment(self)

    @cached_property
    def boxes(self) -> Boxes:
        """How the elements around the blocks nest, and what they are called."""
        return Boxes(self.layout)

    @cached_property
    def headline(self) -> LexborNode | None:
        return find_headline(self.tree, self.title)

    @cached_property
    def json_ld(self) -> list[Thing]:
        return list(read_json_ld(self.referrers["script"]))

    @cached_property
    def is_script_shell(self) -> bool:
        return is_script_shell(self.tree)

    @cached_property
    def selector(self) -> "Selector":
        """The page for CSS and XPath queries. This is a second parse, so it waits to be asked."""
        from parsel import Selector

        return Selector(text=self.html, type="html", base_url=self.url)


def canonical_url(page: Page) -> str | None:
    for attributes in page.relations:
        if "canonical" in (attributes.get("rel") or "").lower().split():
            return page.resolve((attributes.get("href") or "").strip())
    return None


def canonical_key(page: Page) -> int | None:
    """The key of that URL. None if the page names none, or itself."""
    url = canonical_url(page)
    return url_key(url) if url and url_key(url) != url_key(page.url) else None
