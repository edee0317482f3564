"""What the HTML standard says of tags: how they are written, and their kinds."""

import re

_SPACE = r"\t\n\f\r "
_KEY = rf"[^{_SPACE}/>][^{_SPACE}/>=]*+"
_VALUE = rf"""(?:[{_SPACE}]*+=[{_SPACE}]*+(?:"[^"]*+"?|'[^']*+'?|[^{_SPACE}>]*+))?+"""
_TAG = rf"([a-zA-Z][^{_SPACE}/>]*+)((?:[{_SPACE}/]*+{_KEY}{_VALUE})*+)([{_SPACE}/]*+)>?"
_COMMENT = r"!--(?:-?>|.*?(?:--!?>|\Z))"
_RAW_TEXT = ("script", "style", "textarea", "title", "xmp", "iframe", "noembed", "noframes")

ATTRIBUTE_NAME = re.compile(f"({_KEY}){_VALUE}")
START_TAG = re.compile(f"<{_TAG}".encode())
TOKEN = re.compile(rf"<(?:(/?){_TAG}|{_COMMENT}|[!?/][^>]*+>?)", re.DOTALL)
END_OF_RAW_TEXT = {
    name: re.compile(rf"</{name}[{_SPACE}/>]", re.IGNORECASE | re.ASCII) for name in _RAW_TEXT
}
NOT_MARKUP = re.compile(
    rf"<(?:{_COMMENT}|({'|'.join(_RAW_TEXT)})[\s/>].*?(?=</\1[\s/>]|\Z))".encode(),
    re.DOTALL | re.IGNORECASE,
)
END_TAG_IN_VALUE = re.compile(rb"""=\s*+(?:"(?:[^"<]++|<(?!/))*+|'(?:[^'<]++|<(?!/))*+)</""")


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


FORMATTING = _names("a b big code em font i nobr s small strike strong tt u")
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
HOLD_HTML = _names("annotation-xml desc foreignobject mi mn mo ms mtext title")
SCOPES = MARKERS | HOLD_HTML | _names("select table")
SPECIAL = BLOCKS | SCOPES | TABLE_PARTS | _names("button noscript")
LEAVE_FOREIGN = (BLOCKS | FORMATTING | _names("br img span sub sup var")) - {"a"}
ITEMS = {"li": ("li",), "dd": ("dd", "dt"), "dt": ("dd", "dt")}
# A start tag that ends the current element if that is one of these.
FOLLOWS = {
    **dict.fromkeys(HEADINGS, HEADINGS),
    **dict.fromkeys(("rb", "rp", "rt"), _names("rb rp rt")),
    "option": _names("option"),
    "optgroup": _names("option optgroup"),
}


def element_bytes(attributes: str, count: int) -> int:
    """About how much memory the parser needs for an element."""
    return 200 + 150 * count + len(attributes)


# The first test only makes the search quicker.
_EMPTY_TAG = re.compile(
    rf"""(<(?=[a-z][^<]*/>)(?!(?:{"|".join(sorted(VOID))})[\s/])([a-z][\w:-]*+)"""
    r"""(?:[^<>"'/]++|"[^<"]*+"|'[^<']*+')*+)/>""".encode()
)


def spell_out_empty_tags(xhtml: bytes) -> bytes:
    """XML's `<script/>` is closed. To an HTML parser it is open, and swallows the page."""
    return _EMPTY_TAG.sub(rb"\1></\2>", xhtml)
