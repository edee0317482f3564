"""A PDF has only lines on pages. Their sizes and the gaps between them tell its paragraphs."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

_BULLET = re.compile(r"[•◦▪‣●■\uf0b7\uf0a7] ?")
_SENTENCE_END = re.compile(r"[.!?:。！？][\"'”’)]?$")
_UNSPACED = re.compile(r"[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
_HYPHENATED = re.compile(r"(?<!\w)(\w*)[\x02\ufffe](\w*)")
_PAGE_NUMBER = re.compile(r"\W*(?:\d+|[ivx]+)\W*")
_MIN_REPEATS = 3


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
