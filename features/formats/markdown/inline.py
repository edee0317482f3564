"""A block's text with its links and styles, escaped so that nothing else is markup."""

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
_SCRIPTS = {
    "sup": dict(zip("0123456789+-−=()n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ⁿ", strict=True)),
    "sub": dict(zip("0123456789+-−=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎", strict=True)),
}
_BESIDE_TILDES = {"", *" \n.,;:!?()"}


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
    runs = _merged(_without_jumps(_merged(map(_with_plain_scripts, _merged(runs)))))
    by_striking = groupby((run for run in runs if run.text), lambda run: run.style.is_struck)
    parts = [(is_struck, _styled(list(group))) for is_struck, group in by_striking]
    texts = ["", *(text for _, text in parts), ""]
    return "".join(
        _struck(before, text, after) if is_struck else text
        for (is_struck, text), before, after in zip(parts, texts, texts[2:], strict=False)
    )


def _struck(before: str, text: str, after: str) -> str:
    """Tildes are not read as marks everywhere. Since the meaning hangs on it, HTML stands in."""
    left = " " if text[0].isspace() else before[-1:]
    right = " " if text[-1].isspace() else after[:1]
    marks = ("~~", "~~") if {left, right} <= _BESIDE_TILDES else ("<del>", "</del>")
    return _between(marks[0], text, marks[1])


def script_characters(text: str, tag: str) -> str | None:
    """The text in Unicode's raised ("sup") or lowered ("sub") characters, if it has them all."""
    table = _SCRIPTS[tag]
    is_possible = all(each in table or each.isspace() for each in text)
    return "".join(table.get(each, each) for each in text) if is_possible else None


def _with_plain_scripts(run: TextRun) -> TextRun:
    """HTML is left for what plain text cannot say. A sign such as ® or † needs neither."""
    text, style = run
    if len(style.scripts) != 1:
        return run
    plain = script_characters(text, style.scripts[0])
    if plain is None and any(map(str.isalnum, text)):
        return run
    return TextRun(plain or text, style._replace(scripts=()))


def _styled(runs: Sequence[TextRun]) -> str:
    groups = _emphasised(runs)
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
            yield TextRun("".join(filter(str.isspace, text)), Style(is_struck=style.is_struck))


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
    if style.is_code:
        text = "\n".join(map(_code, text.split("\n")))
    else:
        text = _SPECIAL.sub(r"\\\g<0>", text)
    for tag in reversed(style.scripts):
        text = _between(f"<{tag}>", text, f"</{tag}>")
    return text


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
