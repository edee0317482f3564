"""What the reader found in a PDF, as HTML: its lines are joined into paragraphs and headings."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby, pairwise
from statistics import median
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from sitevec.features.base.errors import PdfError

_BULLET = re.compile(r"[•◦▪‣●■\uf0b7\uf0a7] ?")
_SENTENCE_END = re.compile(r"[.!?:。！？][\"'”’)]?$")
_UNSPACED = re.compile(r"[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
_HYPHENATED = re.compile(r"(?<!\w)(\w*)[\x02\ufffe](\w*)")
_PAGE_NUMBER = re.compile(r"\W*(?:\d+|[ivx]+)\W*")
_MIN_REPEATS = 3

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

_Anchor = tuple[str, str]  # a URL and its text


class Line(NamedTuple):
    text: str
    size: float
    top: float
    bottom: float


class Paragraph(NamedTuple):
    text: str
    size: float
    page: int  # on which it begins
    is_item: bool = False


def split_margins(pages: Sequence[Sequence[Line]]) -> tuple[list[list[Line]], list[str]]:
    """Each page without its running head, foot and number, and the texts of those."""

    def marks(line: Line) -> tuple[str, int]:
        return re.sub(r"[\d\s]+", "", line.text), round(line.top)

    edges = [
        {min(page, key=lambda each: each.top), max(page, key=lambda each: each.top)}
        if page
        else set()
        for page in pages
    ]
    repeats = Counter(marks(line) for edge in edges for line in edge)
    margins = [
        {
            line
            for line in edge
            if len(page) > 2
            and (repeats[marks(line)] >= _MIN_REPEATS or _PAGE_NUMBER.fullmatch(line.text))
        }
        for page, edge in zip(pages, edges, strict=True)
    ]
    pairs = list(zip(pages, margins, strict=True))
    texts = [line.text for page, margin in pairs for line in page if line in margin]
    return [[line for line in page if line not in margin] for page, margin in pairs], texts


def usual_size(pages: Sequence[Sequence[Line]]) -> float:
    sizes: Counter[float] = Counter()
    for page in pages:
        for line in page:
            sizes[line.size] += len(line.text)
    return max(sizes, key=sizes.__getitem__)


def paragraphs(pages: Sequence[Sequence[Line]]) -> Iterator[Paragraph]:
    lines = [(number, line) for number, page in enumerate(pages) for line in page]
    whole = " ".join(line.text for _, line in lines).lower()
    compounds = set(re.findall(r"(?<!\w)\w++-\w+", whole))
    pitch = _usual_pitch(pages)
    groups: list[tuple[int, list[Line]]] = []
    for number, line in lines:
        if groups and _continues(groups[-1][1][-1], line, pitch):
            groups[-1][1].append(line)
        else:
            groups.append((number, [line]))
    for number, group in groups:
        text = _unhyphenated(_joined(group), compounds)
        bullet = _BULLET.match(text)
        yield Paragraph(
            text[bullet.end() :] if bullet else text, group[0].size, number, bool(bullet)
        )


def _usual_pitch(pages: Sequence[Sequence[Line]]) -> float:
    """The step from line to line within a sentence, in font sizes."""
    steps = [
        (above.bottom - below.top) / above.size
        for page in pages
        for above, below in pairwise(page)
        if above.size and above.bottom > below.top and not _SENTENCE_END.search(above.text)
    ]
    return min(median(steps), 2.5) if len(steps) > 2 else 1.3


def _continues(above: Line, below: Line, pitch: float) -> bool:
    if abs(above.size - below.size) > 0.1 * above.size or _BULLET.match(below.text):
        return False
    step, has_ended = above.bottom - below.top, _SENTENCE_END.search(above.text)
    if step < -above.size:  # a new column or page
        return not has_ended and not below.text[0].isupper()
    is_short = len(above.text) < (0.75 if has_ended else 0.4) * min(len(below.text), 80)
    return step <= 1.2 * pitch * above.size and not (is_short and step > above.size / 2)


def _joined(lines: Sequence[Line]) -> str:
    parts = [lines[0].text]
    for line in lines[1:]:
        end = parts[-1][-2:]
        is_one_word = _UNSPACED.match(end[-1]) and _UNSPACED.match(line.text)
        if end[0].isalpha() and end[-1] in "-\xad":
            parts[-1] = parts[-1][:-1] + "\x02"
        elif not is_one_word and end[-1] not in "\x02\ufffe":
            parts.append(" ")
        parts.append(line.text)
    return "".join(parts)


def _unhyphenated(text: str, compounds: set[str]) -> str:
    """A hyphen at a line's end stays if a name goes on, or the document has it elsewhere."""

    def mend(match: re.Match[str]) -> str:
        left, right = match.groups()
        is_name = not (left[-1:].isalpha() and right[:1].isalpha()) or right.istitle()
        return (
            f"{left}-{right}" if is_name or f"{left}-{right}".lower() in compounds else left + right
        )

    return re.sub("[\x02\ufffe]", "", _HYPHENATED.sub(mend, text))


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


def _linked(text: str, links: list[_Anchor]) -> str:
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
