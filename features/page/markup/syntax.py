"""What the HTML standard says of tags: how they are written, and their kinds."""

import re
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from sitevec.features.base import limits

Count = TypeVar("Count", int, NDArray[np.intp])

SPACE = r"\t\n\f\r "
_KEY = rf"[^{SPACE}/>][^{SPACE}/>=]*+"
_VALUE = rf"""(?:[{SPACE}]*+=[{SPACE}]*+(?:"[^"]*+"?|'[^']*+'?|[^{SPACE}>]*+))?+"""
_TAG = rf"([a-zA-Z][^{SPACE}/>]*+)((?:[{SPACE}/]*+{_KEY}{_VALUE})*+)([{SPACE}/]*+)>?"
_COMMENT = r"!--(?:-?>|.*?(?:--!?>|\Z))"
_END_SCRIPT = rf"</script[{SPACE}/>]"
# After `<!--` in a script, a `<script>` makes the next `</script>` a part of the text.
_INNER_SCRIPT = rf"<script[{SPACE}/>](?:(?!-->|{_END_SCRIPT}).)*+(?:{_END_SCRIPT})?"
_ESCAPED = rf"<!(?=--)(?:(?!-->|{_END_SCRIPT})(?:{_INNER_SCRIPT}|.))*+"

ATTRIBUTE_NAME = re.compile(f"({_KEY}){_VALUE}")
TOKEN = re.compile(rf"<(?:(/?){_TAG}|{_COMMENT}|[!?/][^>]*+>?)", re.DOTALL)
CDATA = re.compile(r"<!\[CDATA\[(?:[^]]++|](?!]>))*+", re.IGNORECASE)
"""Text, in SVG and MathML only."""
RAW_TEXT = {
    name: re.compile(
        rf"(?:[^<]++|{f'{_ESCAPED}|' if name == 'script' else ''}<(?!/{name}[{SPACE}/>]))*+",
        re.IGNORECASE | re.ASCII | re.DOTALL,
    )
    for name in ("script", "style", "textarea", "title", "xmp", "iframe", "noembed", "noframes")
}
"""For each element that holds no tags, the pattern of its content."""


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


FORMATTING = _names("a b big code em font i nobr s small strike strong tt u")
ROOTS = _names("body html")
"""A repeated one adds its attributes to the first."""
VOID = _names(
    "area base basefont bgsound br col embed frame hr image img input keygen link meta param "
    "source track wbr"
)
HEADINGS = _names("h1 h2 h3 h4 h5 h6")
BLOCKS = HEADINGS | _names(
    "address article aside blockquote center dd details dialog dir div dl dt fieldset figcaption "
    "figure footer form header hgroup hr li listing main menu nav ol p pre search section summary "
    "table ul xmp"
)
SECTIONS = _names("tbody thead tfoot")
ROWS = SECTIONS | _names("table tr")
TABLE_PARTS = SECTIONS | _names("caption colgroup td th tr")
MARKERS = _names("applet caption marquee object td template th")
# Elements of SVG and MathML go by both names, since their rules are not those of HTML's.
HOLD_HTML = frozenset(
    [f"svg {name}" for name in ("desc", "foreignobject", "title")]
    + [f"math {name}" for name in ("mi", "mn", "mo", "ms", "mtext")]
)
SCOPES = MARKERS | HOLD_HTML | {"math annotation-xml", "select", "table"}
SPECIAL = (BLOCKS | SCOPES | TABLE_PARTS | _names("button noscript")) - {"dialog"}
LEAVE_FOREIGN = HEADINGS | _names(
    "b big blockquote body br center code dd div dl dt em embed head hr i img li listing menu meta "
    "nobr ol p pre ruby s small span strike strong sub sup table tt u ul var"
)
# The parser may ignore these, or put them elsewhere than the text around them.
IGNORABLE = TABLE_PARTS | _names(
    "body col form frame frameset head html input script select style table template"
)
ITEMS = {"li": ("li",), "dd": ("dd", "dt"), "dt": ("dd", "dt")}
# A start tag that ends the current element if that is one of these, anywhere or within another.
FOLLOWS = {**dict.fromkeys(HEADINGS, HEADINGS), "option": {"option"}, "optgroup": {"option"}}
FOLLOWS_WITHIN = {
    **dict.fromkeys(("rb", "rp", "rt"), ("ruby", _names("rb rp rt"))),
    "optgroup": ("select", _names("option optgroup")),
}


def element_bytes(length: Count, attributes: Count) -> Count:
    """About how much memory the parser needs for an element, whose tag has that length."""
    return 200 + 150 * attributes + length


def count_attributes(tag: str) -> int:
    """With the name of the tag, which reads as one. Counting stops soon after the limit."""
    return len(ATTRIBUTE_NAME.split(tag, limits.MAX_ATTRIBUTES + 2)) // 2


# The lookahead only makes the search quicker.
_EMPTY_TAG = re.compile(
    rf"""(<(?=[a-z][^<]*/>)(?!(?:{"|".join(sorted(VOID))})[\s/])([a-z][\w:-]*+)"""
    r"""(?:[^<>"'/]++|"[^<"]*+"|'[^<']*+')*+)/>""".encode()
)


def spell_out_empty_tags(xhtml: bytes) -> bytes:
    """XML's `<script/>` is closed. To an HTML parser it is open, and swallows the page."""
    return _EMPTY_TAG.sub(rb"\1></\2>", xhtml)
