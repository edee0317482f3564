"""A `<pre>` as a fenced block, without the line numbers that highlighters add."""

import re
from itertools import islice

from selectolax.lexbor import LexborNode

from sitevec.features.formats.markdown.inline import backticks, script_characters
from sitevec.features.page.visibility import INVISIBLE, is_hidden

_LINES = {"div", "p", "li", "tr", "pre"}
_LANGUAGE = re.compile(r"(?<!\S)(?:language|lang|highlight(?:-source)?)-([\w+#-]{1,20})(?!\S)")
_NUMBERING = re.compile(
    r"line[-_]?n(?:o|r|um)|(?<!no-)gutter|(?<![a-z])(?:lnt?|lnr|blob-num)(?![a-z])"
    r"|(?<!\S)(?:crayon-)?nums(?![a-z])|user-select: ?none",
    re.IGNORECASE,
)
_CODE_CLASS = re.compile(r"(?<![a-z])code")
_NUMBERS = re.compile(r"\s*+\d[\d\s.:|]*")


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
            if stack and (tag := stack[-1].tag) in ("sup", "sub"):
                text = script_characters(text, tag) or text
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
    if node.tag in INVISIBLE or node.tag == "button" or is_hidden(node.attributes):
        return True
    if node.tag == "td":
        return is_gutter(node)
    # What holds a whole line or listing may be named for its numbers too.
    is_part = node.tag != "code" and not any(islice(node.iter(), 1, None))
    return is_part and _is_named_numbering(node) and bool(_NUMBERS.fullmatch(node.text()))


def _is_named_numbering(node: LexborNode) -> bool:
    get = node.attributes.get
    return bool(_NUMBERING.search(f"{get('class')} {get('style')}"))


def is_gutter(cell: LexborNode) -> bool:
    """Whether a table's cell only numbers the lines of the code in the next."""
    code = cell.next
    while code is not None and not code.is_element_node:
        code = code.next
    if code is None or not _NUMBERS.fullmatch(text := cell.text(separator=" ")):
        return False
    if not (code.css_first("pre, code") or _CODE_CLASS.search(code.attributes.get("class") or "")):
        return False
    numbers = text.split()
    counts_up = len(numbers) > 1 and numbers == [str(n + 1) for n in range(len(numbers))]
    # Lines are numbered one below the other. "1 2 3" on one line is data.
    is_count = counts_up and ("\n" in text.strip() or any(islice(cell.traverse(), 1, None)))
    return is_count or _is_named_numbering(cell) or any(map(_is_named_numbering, cell.iter()))


def _language(pre: LexborNode) -> str:
    parent = pre.parent
    for node in filter(None, (pre.css_first("code"), pre, parent, parent and parent.parent)):
        if named := _LANGUAGE.search(node.attributes.get("class") or ""):
            return "" if named[1] in ("default", "none") else named[1]
    return ""
