"""Split a page's visible text into links and the text between them, in reading order."""

from typing import NamedTuple

from selectolax.lexbor import LexborNode

from sitevec.features.html.page import Page

_INVISIBLE = {"script", "style", "svg", "template", "select", "textarea", "noscript"}
_MENUS = {"nav", "header", "footer", "aside"}
_LISTS = {"ul", "ol", "dl", "table", "menu"}
_GROUPS = _LISTS | _MENUS | {"p", "div", "section", "article", "main", "blockquote", "body"}
_LINES = {"h1", "h2", "h3", "h4", "h5", "h6", "li", "dt", "dd", "td", "th", "br", "pre", "caption"}


class Group(NamedTuple):
    """A paragraph, list or box. Links that share one tend to lead to similar pages."""

    number: int
    style: str  # the nearest class, which means the same on the site's other pages
    is_list: bool
    in_menu: bool


class Passage(NamedTuple):
    """A link's own text, or the text between links."""

    text: str
    group: Group
    href: str | None = None


def passages(page: Page) -> list[Passage]:
    """Walk the tree once, without recursion."""
    found: list[Passage] = []
    parts: list[str] = []
    stack: list[tuple[LexborNode, Group]] = []
    group, groups = Group(0, "", is_list=False, in_menu=False), 0
    link: LexborNode | None = None

    def end_passage(href: str | None = None) -> None:
        if parts or href is not None:
            found.append(Passage("".join(parts), group, href))
            parts.clear()

    node = page.tree.body
    while node is not None or stack:
        if node is None:
            node, outer = stack.pop()
            if node is link:
                parts.append(f" {node.attributes.get('title') or ''}")
                end_passage(node.attributes["href"] or "")
                link = None
            elif outer is not group:
                end_passage()
            elif node.tag in _LINES:
                parts.append(" ")
            group = outer
        elif (text := node.text_content) is not None:
            parts.append(text)
        elif node.is_element_node and (tag := node.tag) not in _INVISIBLE:
            stack.append((node, group))
            if link is not None:
                if tag == "img" or tag in _GROUPS or tag in _LINES:
                    parts.append(f" {node.attributes.get('alt') or ''} ")
            elif tag == "a" and "href" in node.attributes:
                end_passage()
                link = node
            elif tag in _GROUPS:
                end_passage()
                groups += 1
                group = _group(node, tag, groups, group)
            elif tag in _LINES:
                parts.append(" ")
            node = node.first_child
            continue
        node = node.next
    return found


def _group(node: LexborNode, tag: str, number: int, outer: Group) -> Group:
    attributes = node.attributes
    in_menu = outer.in_menu or tag in _MENUS or attributes.get("role") == "navigation"
    if tag == "p" and outer.is_list:  # A paragraph in a list stays in the list's group.
        number = outer.number
    is_list = tag in _LISTS or number == outer.number
    style = "menu" if in_menu else attributes.get("class") or outer.style
    return Group(number, style, is_list, in_menu)
