"""What the reader found in a PDF, as HTML."""

import re
from collections.abc import Iterator
from html import escape
from itertools import groupby
from typing import Any
from urllib.parse import unquote, urlsplit

from sitevec.features.base.errors import PdfError
from sitevec.features.formats.pdf.paragraphs import (
    Line,
    Paragraph,
    paragraphs,
    split_margins,
    usual_size,
)

_CONTROL = re.compile(r"[\0\x01\x03-\x08\x0e-\x1f\x7f-\x9f]")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬆ": "st"})
# What programs put for a title that nobody gave.
_NO_TITLE = re.compile(
    r"^(?:untitled|unknown|(?:document|slide|presentation) ?\d*$|microsoft |powerpoint |\W*$)"
    r"|\.(?:docx?|dvi|html?|indd|od[pt]|pdf|pptx?|ps|qx[dp]|rtf|tex|txt|xlsx?)$",
    re.IGNORECASE,
)
_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d)")
_HEADING_SIZE, _MAX_HEADING = 1.15, 200  # times the usual size; characters
_MIN_TEXT_BESIDE_IMAGES = 15  # characters a page. A scanner may stamp a few on each.

Link = tuple[str, str]  # a URL and its text


def write_html(document: dict[str, Any], url: str) -> str:
    """Running heads and page numbers are hidden, which puts them in `boilerplate`."""
    pages = document["pages"]
    lines = [[Line(_clean(text), *place) for text, *place in page["lines"]] for page in pages]
    lines, margins = split_margins([[line for line in page if line.text] for page in lines])
    length = sum(len(line.text) for page in lines for line in page)
    images = sum(page["has_image"] for page in pages)
    if not length or (images == len(pages) and length < _MIN_TEXT_BESIDE_IMAGES * images):
        raise PdfError("scanned or empty PDF, with no text")

    found, size = list(paragraphs(lines)), usual_size(lines)
    sizes = sorted({each.size for each in found if _is_heading(each, size)}, reverse=True)
    opening = (each for each in found if each.page == found[0].page and _is_heading(each, size))
    headline = max(opening, key=lambda each: each.size, default=None)
    info = {key: _clean(value) for key, value in document["info"].items()}
    if _NO_TITLE.search(title := info.get("Title", "")):
        name = unquote(urlsplit(url).path.rpartition("/")[2])
        title = headline.text if headline else _clean(re.sub(r"(?i)\.pdf$", "", name))

    links = {n: [(to, _clean(text)) for to, text in page["links"]] for n, page in enumerate(pages)}
    parts = [f"<title>{escape(title)}</title>", *_meta(info), "<body>"]
    for is_list, group in groupby(found, lambda each: each.is_item):
        parts += ["<ul>"] * is_list
        for each in group:
            tag = "li" if is_list else "h1" if each is headline else "p"
            if tag == "p" and _is_heading(each, size):
                tag = f"h{min(2 + sizes.index(each.size), 6)}"
            parts.append(f"<{tag}>{_linked(each.text, links[each.page])}</{tag}>")
        parts += ["</ul>"] * is_list
    parts += (f"<p hidden>{escape(text)}</p>" for text in margins)
    parts += (_anchor(to, "") for rest in links.values() for to, _ in rest)
    return "\n".join(parts)


def _clean(text: str) -> str:
    return " ".join(_CONTROL.sub(" ", text).translate(_LIGATURES).split())


def _is_heading(paragraph: Paragraph, usual: float) -> bool:
    is_short = 1 < len(paragraph.text) <= _MAX_HEADING
    return is_short and paragraph.size >= _HEADING_SIZE * usual and not paragraph.is_item


def _meta(info: dict[str, str]) -> Iterator[str]:
    values = {"author": info.get("Author"), "description": info.get("Subject")}
    for name, key in (("dcterms.created", "CreationDate"), ("dcterms.modified", "ModDate")):
        if date := _DATE.match(info.get(key, "")):
            values[name] = "-".join(date.groups())
    return (f'<meta name={name} content="{escape(each)}">' for name, each in values.items() if each)


def _linked(text: str, links: list[Link]) -> str:
    """The text with those of its page's links that it holds, which are taken off the list."""
    parts: list[str] = []
    for link in list(links):
        before, anchor, after = text.partition(link[1]) if link[1] else (text, "", "")
        if anchor:
            parts += escape(before), _anchor(*link)
            text = after
            links.remove(link)
    return "".join([*parts, escape(text)])


def _anchor(url: str, text: str) -> str:
    return f'<a href="{escape(url)}">{escape(text)}</a>'
