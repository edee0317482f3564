"""What a reader sees: which elements are not shown, and which are set apart from their text.

Style sheets are not read, so this goes by the markup and by class names that many sites share.
"""

import re
from enum import Enum, auto
from functools import lru_cache
from itertools import islice

from selectolax.lexbor import LexborNode

_INVISIBLE = """annotation annotation-xml audio canvas datalist iframe mat-icon md-icon mphantom
noembed noframes rp rt script select style svg template textarea title video"""
INVISIBLE = frozenset(_INVISIBLE.split())
"""The elements whose content is no part of a page's text."""
FRAME = frozenset({"aside", "footer", "header", "nav"})
"""The elements that hold a site's own things, around a page's content."""

_STACKED = "mfrac mmultiscripts mover mroot msub msubsup msup mtable mtr munder munderover"
_IN_A_ROW = """math menclose mfenced mi mjx-assistive-mml mjx-container mjx-math mn mo mpadded mrow
ms mspace msqrt mstyle mtd mtext semantics"""
STACKED = frozenset(_STACKED.split())
MATHML = STACKED | frozenset(_IN_A_ROW.split())

_UNSEEN_CLASS = re.compile(
    r"(?:^|\s)(?:material-(?:icons|symbols)\S*|google-symbols|sr-only|a-offscreen|show-for-sr"
    r"|\S*visually[-_]?hidden\S*|screen-?reader-(?:text|only)|element-invisible)(?!\S)"
    r"|^(?:hidden|hide|d-none)$",
    re.IGNORECASE,
)
_APART_CLASS = re.compile(r"(?:^|[\s_-])(?:badge|chip|pill|line|lineno)(?!\S)")
_WORD_CLASS = re.compile(r"(?<![a-z])(?:badge|btn|footnote|label|tag)(?![a-z])")
_ICON_NAME = re.compile(r"[a-z_]+")
_FORMATTING = frozenset({"-text", "b", "big", "em", "font", "i", "mark", "small", "strong", "u"})
_PICTURES = frozenset({"i", "img", "mat-icon", "md-icon", "svg"})
_SMALL_NODES = 12
_SMALL_LENGTH = 100
_LABEL_LENGTH = 30
_MAX_LEVELS = 6


class Look(Enum):
    """How an inline element differs from text that runs on."""

    APART = auto()  # a badge or a line of code
    UNSEEN = auto()  # an icon's name or a note for screen readers, which stands between words
    ABSENT = auto()  # not laid out at all
    FOLDED = auto()  # hidden, and so long that a click may show it: a box of its own


def is_hidden(attributes: dict[str, str | None]) -> bool:
    """Whether an element's own attributes keep it off the screen."""
    style = attributes.get("style")
    return "hidden" in attributes or bool(style and "display:none" in style.replace(" ", ""))


def look_of(element: LexborNode, attributes: dict[str, str | None]) -> Look | None:
    names = attributes.get("class")
    look = _look_of_class(names) if names else None
    if look is None and names and len(attributes) == 1:
        return None
    style = (attributes.get("style") or "").replace(" ", "")
    if "display:block" in style:
        look = look or Look.APART
    if "visibility:hidden" in style:
        look = Look.UNSEEN
    # A formula is often there twice, drawn and in MathML. The MathML is the one that is read.
    if "aria-hidden" in attributes:
        if any(_is_formula(_beside(element, side)) for side in ("prev", "next")):
            return Look.ABSENT
        if names and "icon" in names and _ICON_NAME.fullmatch(element.text(deep=False)):
            look = Look.UNSEEN
    if is_hidden(attributes):
        look = Look.ABSENT
    if look is None or look is Look.APART:
        return look
    if _is_formula(element):
        return None
    nodes = list(islice(element.traverse(include_text=True), _SMALL_NODES))
    is_small = len(nodes) < _SMALL_NODES and len(element.text().strip()) < _SMALL_LENGTH
    return look if is_small else Look.FOLDED


@lru_cache(maxsize=4096)
def _look_of_class(names: str) -> Look | None:
    if _UNSEEN_CLASS.search(names):
        return Look.UNSEEN
    return Look.APART if _APART_CLASS.search(names) else None


def _beside(element: LexborNode, side: str) -> LexborNode | None:
    node: LexborNode | None = getattr(element, side)
    return getattr(node, side) if node and node.is_empty_text_node else node


def _is_formula(node: LexborNode | None) -> bool:
    child = node.first_child if node else None
    return node is not None and child is not None and "math" in (node.tag, child.tag)


def stand_apart(left: LexborNode | None, right: LexborNode) -> bool:
    """Whether two texts that touch, letter to letter, are two words on the screen."""
    assert left is not None
    before, after = left.text_content or "", right.text_content or ""
    closed, opened = _edge(left, "next"), _edge(right, "prev")
    ending, starting = {each.tag for each in closed}, {each.tag for each in opened}
    tags, digits = ending | starting, before[-1].isdigit() + after[0].isdigit()

    between = closed[-1].next
    if between is not None and between.tag in _PICTURES and between.mem_id != opened[-1].mem_id:
        return True
    if not tags.isdisjoint(MATHML):
        parent = opened[-1].parent
        return digits == 2 or "mtext" in tags or parent is None or parent.tag in STACKED
    if "sup" in tags or "sub" in tags:
        # A footnote's mark, a power or a fraction; but km2, 1st and H2O are one word each.
        word = before[-3:]
        is_mark = len(word) == 3 and word.isalpha() and (digits == 1 or word[-1].islower())
        return digits == 2 or "a" in tags or "sup" in ending or ("sup" in starting and is_mark)

    names = [_name(each) for each in (closed[1:], opened[1:])]
    if any(name and (_look_of_class(name) or _WORD_CLASS.search(name)) for name in names):
        return True
    if len(before) == 1 or len(after) == 1:  # a drop capital, a plural, an animation by letter
        return digits > 0 and names[0] != names[1]
    both = len(closed) > 1 < len(opened)
    is_capital = after[0].isupper() and (before[-1].islower() or (both and after[1].islower()))
    if not any(names) and tags <= _FORMATTING:
        return both and is_capital
    # Short texts in elements of their own are a row of labels, and not parts of a sentence.
    return is_capital or digits > 0 or (both and _is_label(before) and _is_label(after))


def _edge(text: LexborNode, side: str) -> list[LexborNode]:
    """The text, and the elements around it that have nothing more on that side."""
    nodes = [text]
    while len(nodes) < _MAX_LEVELS and getattr(nodes[-1], side) is None:
        if (parent := nodes[-1].parent) is None:
            break
        nodes.append(parent)
    return nodes


def _name(elements: list[LexborNode]) -> str:
    """The outermost class among them."""
    return next(filter(None, (each.attributes.get("class") for each in reversed(elements))), "")


def _is_label(text: str) -> bool:
    return 2 < len(text) <= _LABEL_LENGTH and text == text.strip() and text.count(" ") < 3
