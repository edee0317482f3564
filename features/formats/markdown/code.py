"""A `<pre>` as a fenced block, with its line breaks and indentation."""

import re

from selectolax.lexbor import LexborNode

from sitevec.features.formats.markdown.inline import backticks
from sitevec.features.formats.markdown.structure import UNSEEN
from sitevec.features.page.inline import is_hidden

_LINES = {"div", "p", "li", "tr", "pre"}
_LANGUAGE = re.compile(r"(?<!\S)(?:language|lang|highlight(?:-source)?)-([\w+#-]{1,20})(?!\S)")


def code_block(pre: LexborNode) -> str:
    lines = re.split(r"\r\n?|\n", _text(pre).replace("\N{NO-BREAK SPACE}", " ").rstrip())
    code = "\n".join(lines).lstrip("\n")
    fence = backticks(code, 3)
    return code and f"{fence}{_language(pre)}\n{code}\n{fence}"


def _text(pre: LexborNode) -> str:
    """Highlighters end a line with a newline, a `<br>` or an element, or with two of these."""
    parts = ["\n"]
    stack: list[LexborNode] = []
    node: LexborNode | None = pre.first_child
    just_ended = False
    while node is not None or stack:
        if is_leaving := node is None:
            node = stack.pop()
        assert node is not None
        if node.tag in _LINES and not parts[-1].endswith("\n"):
            parts.append("\n")
            just_ended = True
        if node.is_text_node or (node.tag == "br" and not is_leaving):
            text = node.text_content or "\n"
            if not (just_ended and node.is_text_node and text == "\n"):
                parts.append(text)
            just_ended = False
        elif node.is_element_node and not is_leaving and not _is_unseen(node):
            stack.append(node)
            node = node.first_child
            continue
        node = node.next
    return "".join(parts)


def _is_unseen(node: LexborNode) -> bool:
    return node.tag in UNSEEN or node.tag == "button" or is_hidden(node.attributes)


def _language(pre: LexborNode) -> str:
    parent = pre.parent
    for node in filter(None, (pre.css_first("code"), pre, parent, parent and parent.parent)):
        if named := _LANGUAGE.search(node.attributes.get("class") or ""):
            return "" if named[1] in ("default", "none") else named[1]
    return ""
