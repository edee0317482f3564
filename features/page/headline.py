"""The element that holds a page's headline."""

import re

from selectolax.lexbor import LexborNode

from sitevec.features.page.document import Page

# Each kind of element with how many are tried, and what it adds to its share of the title.
_KINDS = (("h1", 20, 0.4), ("h2, h3", 50, 0.1), ("[class*=title i], [class*=headline i]", 50, 0))
_ENOUGH = 0.4


def find_headline(page: Page) -> LexborNode | None:
    """The heading that has most of the title, or else the first `<h1>` that is no logo."""
    titles = letters(page.title), letters(_open_graph(page, "title"))
    site_name = letters(_open_graph(page, "site_name"))

    def score(node: LexborNode, bonus: float) -> float:
        own = letters(node.text())
        if not own or own == site_name or node.css_first('a[href="/"]'):
            return 0
        return bonus + max((len(own) / len(title) for title in titles if own in title), default=0)

    body = page.tree.body
    found = [
        (score(node, bonus), node)
        for selector, most, bonus in _KINDS
        for node in (body.css(selector)[:most] if body else ())
    ]
    best, node = max(found, key=lambda each: each[0], default=(0, None))
    return node if best >= _ENOUGH else None


def letters(text: str) -> str:
    """What is left to compare when case, spaces and punctuation may differ."""
    return re.sub(r"\W", "", text).casefold()


def _open_graph(page: Page, name: str) -> str:
    node = page.tree.css_first(f'meta[property="og:{name}"]')
    return (node and node.attributes.get("content")) or ""
