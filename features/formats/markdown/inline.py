"""A block's text with its links, code and emphasis, escaped so that nothing else is markup."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from string import punctuation
from urllib.parse import quote

from sitevec.features.formats.markdown.structure import JUMP, Style, TextRun

_SPECIAL = re.compile(r"[\\`*\[\]<~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)")
_OPENS_BLOCK = re.compile(r"^(?:(?=[-+#>=|:])|\d+(?=[.)](?:\s|\\?$)))", re.MULTILINE)
_SPECIAL_IN_URL = re.compile(r"[()]|&(?=#?\w+;)")
_MARGINS = re.compile(r"(\s*)(.*\S|)(\s*)", re.DOTALL)


def paragraph(runs: Sequence[TextRun]) -> str:
    text = "\\\n".join(filter(None, map(str.strip, _inline(runs).split("\n"))))
    return _OPENS_BLOCK.sub(r"\g<0>\\", text)


def line(blocks: Iterable[Sequence[TextRun]]) -> str:
    """Several blocks on one line, as in a table's cell."""
    runs = [run for block in blocks for run in (*block, TextRun(" "))]
    return " ".join(_inline(runs).split())


def heading(level: int, blocks: Iterable[Sequence[TextRun]]) -> str:
    text = line(
        [TextRun(text, style._replace(emphasis="")) for text, style in runs] for runs in blocks
    )
    closing = re.sub(r"#$", r"\\#", text)
    return text and f"{'#' * level} {closing}"


def _inline(runs: Sequence[TextRun]) -> str:
    groups = _emphasised(_merged(_without_jumps(_merged(runs))))
    pieces: list[tuple[str, list[TextRun]]] = []
    for index, (mark, group) in enumerate(groups):
        before = groups[index - 1] if index else None
        after = groups[index + 1] if index + 1 < len(groups) else None
        if mark and not _can_mark(before, group, after):
            mark = ""
        pieces.append((mark, group))
    kept = (TextRun(text, style._replace(emphasis=mark)) for mark, g in pieces for text, style in g)
    return "".join(_between(mark, _linked(g), mark) for mark, g in _emphasised(_merged(kept)))


def _merged(runs: Iterable[TextRun]) -> list[TextRun]:
    groups = groupby(runs, lambda run: run.style)
    return [TextRun("".join(run.text for run in group), style) for style, group in groups]


def _without_jumps(runs: Iterable[TextRun]) -> Iterable[TextRun]:
    """A jump within the page leads nowhere in Markdown. One with no words is a permalink's ¶."""
    for text, style in runs:
        if style.target != JUMP:
            yield TextRun(text, style)
        elif style.is_code or re.search(r"\w", text):
            yield TextRun(text, style._replace(target=""))
        else:
            yield TextRun("".join(filter(str.isspace, text)))


_Group = tuple[str, list[TextRun]]


def _emphasised(runs: Sequence[TextRun]) -> list[_Group]:
    return [(mark, list(group)) for mark, group in groupby(runs, lambda run: run.style.emphasis)]


def _can_mark(before: _Group | None, group: list[TextRun], after: _Group | None) -> bool:
    """CommonMark reads asterisks as emphasis only in some places, and as text in the others."""
    own = _linked(group)
    left = _linked(before[1])[-1:] if before and not own[:1].isspace() else " "
    right = _linked(after[1])[:1] if after and not own[-1:].isspace() else " "
    if not (own := own.strip()) or not (left and right):
        return False
    return all(
        outer.isspace() or (not (other and other[0]) and (inner.isalnum() or outer in punctuation))
        for outer, inner, other in ((left, own[0], before), (right, own[-1], after))
    )


def _linked(runs: Sequence[TextRun]) -> str:
    parts = [""]
    for target, group in groupby(runs, lambda run: run.style.target):
        text = "".join(_span(text, style) for text, style in _merged(map(_linkable, group)))
        if target:
            if parts[-1].endswith("!"):  # That would make an image of the link.
                parts[-1] = parts[-1][:-1] + "\\!"
            url = _SPECIAL_IN_URL.sub(r"\\\g<0>", quote(target, "%/:?#[]@!$&'()*+,;="))
            text = _between("[", text, f"]({url})")
        parts.append(text)
    return "".join(parts)


def _linkable(run: TextRun) -> TextRun:
    """Code cannot be escaped, and "]:" in a link at the start of a line defines a reference."""
    is_unsafe = run.style.target and "]:" in run.text
    return TextRun(run.text, run.style._replace(is_code=False)) if is_unsafe else run


def _span(text: str, style: Style) -> str:
    if not style.is_code:
        return _SPECIAL.sub(r"\\\g<0>", text)
    return "\n".join(map(_code, text.split("\n")))


def _code(text: str) -> str:
    fence = backticks(text, 1)
    space = " " if "`" in text else ""
    return _between(fence + space, text, space + fence)


def backticks(code: str, least: int) -> str:
    """More of them than the code has in a row."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", code))])


def _between(opening: str, text: str, closing: str) -> str:
    """White space at either end stays outside the marks."""
    left, middle, right = _MARGINS.fullmatch(text).groups()  # type: ignore[union-attr]
    return f"{left}{opening}{middle}{closing}{right}" if middle else text
