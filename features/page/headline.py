"""The element that holds a page's headline."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

# Each kind of element with how many are tried, and what it adds to its share of the title.
_KINDS = (("h1", 20, 0.4), ("h2, h3", 50, 0.1), ("[class*=title i], [class*=headline i]", 50, 0))
_ENOUGH = 0.4


def find_headline(tree: LexborHTMLParser, title: str) -> LexborNode | None:
    """The heading that has most of the title, or else the first `<h1>` that is no logo."""
    titles = letters(title), letters(_open_graph(tree, "title"))
    site_name = letters(_open_graph(tree, "site_name"))

    def score(node: LexborNode, bonus: float) -> float:
        own = letters(node.text())
        if not own or own == site_name or node.css_first('a[href="/"]'):
            return 0
        return bonus + max((len(own) / len(each) for each in titles if own in each), default=0)

    body = tree.body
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


def _open_graph(tree: LexborHTMLParser, name: str) -> str:
    node = tree.css_first(f'meta[property="og:{name}"]')
    return (node and node.attributes.get("content")) or ""
