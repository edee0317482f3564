"""Real pages that can be edited. Their main content is known from the data sets' answers."""

import json
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser, LexborNode

from benchmarks.noise.datasets import Sample, articles, wcxb
from sitevec.features.page.visibility import is_hidden

_UNSEEN = {
    "script",
    "style",
    "noscript",
    "template",
    "svg",
    "select",
    "textarea",
    "iframe",
    "title",
}


def load(data: Path) -> Iterator[Sample]:
    yield from wcxb(data)
    yield from articles(data)
    for row in map(json.loads, (data / "more/truth.jsonl").read_bytes().splitlines()):
        html = (data / "more/html" / row["file"]).read_bytes()
        yield Sample("more", row["url"], html, content=row["main_content"])


def squeezed(text: str) -> str:
    return "".join(text.split())


def ancestors(node: LexborNode) -> Iterator[LexborNode]:
    while (node := node.parent) is not None and node.tag != "html":
        yield node


def insert(html: str, *, after: LexborNode) -> None:
    for node in reversed(list(LexborHTMLParser(f"<body>{html}").body.iter())):
        after.insert_after(node)


class Draft:
    """A page's tree, with what the answer says is its content."""

    def __init__(self, html: str, url: str, content: str) -> None:
        self.tree, self.url, self.content = LexborHTMLParser(html), url, squeezed(content)

    @cached_property
    def texts(self) -> list[LexborNode]:
        """The text nodes that a reader sees."""
        found, stack = [], [self.tree.body] if self.tree.body else []
        while stack:
            node = stack.pop()
            if node.tag == "-text":
                found += [node] * bool(node.text_content.strip())
            elif node.is_element_node and node.tag not in _UNSEEN:
                is_shown = node.tag == "body" or not is_hidden(node.attributes)
                stack += reversed(list(node.iter(include_text=True))) if is_shown else []
        return found

    def is_content(self, node: LexborNode) -> bool:
        return squeezed(node.text()) in self.content

    @cached_property
    def prose(self) -> list[LexborNode]:
        """The longer text nodes of the content. A text that the page repeats may be a teaser's."""
        long = [(squeezed(node.text_content), node) for node in self.texts]
        long = [(text, node) for text, node in long if len(text) >= 30 and text in self.content]
        texts = [text for text, _ in long]
        once = (node for text, node in long if texts.count(text) == 1)
        return [n for n in once if all(a.tag not in ("nav", "footer") for a in ancestors(n))]

    @cached_property
    def paragraphs(self) -> list[LexborNode]:
        found = (next((a for a in ancestors(n) if a.tag == "p"), None) for n in self.prose)
        return list({node.mem_id: node for node in found if node is not None}.values())

    @cached_property
    def column(self) -> LexborNode:
        """The smallest element around all of the content."""
        last = {node.mem_id for node in ancestors(self.prose[-1])}
        return next(node for node in ancestors(self.prose[0]) if node.mem_id in last)

    @cached_property
    def after_headline(self) -> list[LexborNode]:
        """The text that follows the first `h1` that the title repeats."""
        title = squeezed(node.text() if (node := self.tree.css_first("title")) else "").lower()
        for number, node in enumerate(self.texts):
            text = squeezed(node.text_content).lower()
            if len(text) > 8 and text[:20] in title and any(a.tag == "h1" for a in ancestors(node)):
                return self.texts[number:]
        return []

    @cached_property
    def link_lists(self) -> list[list[LexborNode]]:
        """The page's own menus and teaser boxes: lists of links that are no part of the content."""
        found = []
        for box in self.tree.css("ul, ol, nav, div, section"):
            items = [item for item in box.iter() if item.tag in ("li", "div", "article", "a")]
            if 3 <= len(items) <= 15 and len({item.tag for item in items}) == 1:
                links = [item.css_first("a[href]:not([href^='#'])") for item in items]
                texts = [link.text(strip=True) if link else "" for link in links]
                if all(texts) and len({item.attributes.get("class") for item in items}) <= 2:
                    short = all(len(item.text(strip=True)) < 400 for item in items)
                    if short and not any(map(self.is_content, links)):
                        found.append(items)
        return found
