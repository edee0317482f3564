"""Words in every script, and words with their digits, such as `log4j` and `CVE-2024-3094`.

ASCII is folded and cut at the speed of `bytes.translate`. Only the chunks that hold something
else go through Unicode's rules, and short ones are cached.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import filterfalse
from operator import add

from sitevec.features.base.limits import MAX_WORD_LENGTH

Split = Callable[[str], list[str]]
"""A way to cut text into words."""

_FOLD_ASCII = bytes(b if b > 127 or chr(b).isalpha() else ord(" ") for b in range(256)).lower()

_UNSPACED = {
    "H": ("CJK", "IDEOGRAPHIC", "BOPOMOFO", "YI "),
    "G": ("HIRAGANA",),
    "K": ("KATAKANA",),
    "T": ("THAI", "LAO", "KHMER", "MYANMAR", "TAI ", "NEW TAI", "JAVANESE", "BALINESE"),
}
# A run of katakana is a loan word, so it stays whole.
_RUN = re.compile(r"(?P<word>L[LM]*|K[KM]*)|H[HM]*|G[GM]*|T[TM]*")
_LETTER = re.compile(r".M{0,8}")
# Normalisation sorts a letter's marks in quadratic time, and no word has this many.
_TOO_MANY_MARKS = re.compile(r"[\W\uff9e\uff9f]{32,}")
# Folding İ leaves a second dot on the i.
_DOTTED_I = re.compile(r"(i\W*?)\u0307")
# Marks that most writers leave out: the vowels of Hebrew, Arabic and Syriac, and Cyrillic's stress.
_OPTIONAL_MARK = re.compile(
    "[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0610-\u061a\u064b-\u0652\u0656-\u065f"
    "\u0670\u06d6-\u06dc\u06df-\u06e8\u06ea-\u06ed\u0711\u0730-\u074a]"
    "|(?<=[аеиоуыэюяєі])\u0301"
)
# Part of the spelling, as in Ukrainian's м'ясо and Hebrew's צה"ל.
_INNER_APOSTROPHE = re.compile(
    '[\'`‘’ʼ"׳״](?:(?<=(?i:[бвгґджзклмнпрстфхцчшщ])[^"])(?=(?i:[еєёіїюя]))'
    "|(?<=[\u05b0-\u05bd\u05c1\u05c2א-ת].)(?=[א-ת]))"
)

# Digits join Latin, Greek and Cyrillic letters. In other scripts, what touches a number is a word.
_SIGN = "[0-9A-Za-z\xc0-\xd6\xd8-\xf6\xf8-\u02af\u0300-\u036f\u0386\u0388-\u052f\u1e00-\u1fff]"
_PART = rf"{_SIGN}++(?:(?<=\d)\.(?=\d){_SIGN}++)*+"
_CHAIN = re.compile(rf"{_PART}(?:-{_PART})*+")
_LETTERS = re.compile(r"[^0-9.]+")
# Subscripts count, as in B₁₂. Superscripts do not, since most are footnote marks.
_VARIANT = re.compile(r"[^\D0-9]|[₀-₉Ａ-Ｚａ-ｚ．－\u2010\u2011\xad\xb5]")

has_digit = re.compile("[0-9]").search


def words(text: str) -> list[str]:
    """The NFKC-normalised, case-folded runs of letters, in order, with their combining marks.

    Scripts that are written without spaces give overlapping pairs of characters.
    """
    found: list[str] = []
    for chunk in chunks(text):
        if not chunk.isascii():
            found += _split(chunk)
        elif len(chunk) <= MAX_WORD_LENGTH:
            found.append(chunk)
    return found


def count_words(text: str, stop: frozenset[str] = frozenset()) -> dict[str, int]:
    """`Counter(words(text))` less the `stop` words, with each distinct chunk looked at once."""
    counts = dict(Counter(filterfalse(stop.__contains__, chunks(text))))
    unusual = [] if text.isascii() else list(filterfalse(str.isascii, counts))
    if max(map(len, counts), default=0) > MAX_WORD_LENGTH:
        unusual += (chunk for chunk in counts if len(chunk) > MAX_WORD_LENGTH and chunk.isascii())
    for chunk, count in [(chunk, counts.pop(chunk)) for chunk in unusual]:
        for word in _split(chunk):
            if word not in stop:
                counts[word] = counts.get(word, 0) + count
    return counts


def chunks(text: str) -> list[str]:
    """A quick first cut. The `words` of a text are those of its chunks."""
    utf8 = text.encode(errors="replace")
    if 0xD0 in utf8 or 0xD1 in utf8 or 0xD7 in utf8:  # These begin Cyrillic and Hebrew letters.
        utf8 = _INNER_APOSTROPHE.sub("", text).encode(errors="replace")
    return utf8.translate(_FOLD_ASCII).decode().split()


class _Translation(dict[int, str]):
    """A table for `str.translate` that computes each entry on first use."""

    def __init__(self, rule: Callable[[str], str]) -> None:
        self._rule = rule

    def __missing__(self, code: int) -> str:
        self[code] = self._rule(chr(code))
        return self[code]


def _visible(character: str) -> str:
    """Drops the format characters inside a word: soft hyphens, joiners, the tatweel."""
    if character in "\N{ZERO WIDTH SPACE}™℠":  # NFKC would glue "tm" to the word before.
        return " "
    is_format = (
        unicodedata.category(character) == "Cf"
        or character in "\N{ARABIC TATWEEL}\N{COMBINING GRAPHEME JOINER}"
        or "VARIATION SELECTOR" in unicodedata.name(character, "")
    )
    return "" if is_format else character


def _kind(character: str) -> str:
    """M for a mark, a key of _UNSPACED or L for a letter, and a space for anything else."""
    if unicodedata.category(character).startswith("M"):
        return "M"
    if not character.isalpha():
        return " "
    name = unicodedata.name(character, "")
    return next((kind for kind, names in _UNSPACED.items() if name.startswith(names)), "L")


_VISIBLE = _Translation(_visible)
_KINDS = _Translation(_kind)


def is_ideograph(text: str) -> bool:
    return text.translate(_KINDS) == "H"


def _fold(chunk: str) -> str:
    chunk = _TOO_MANY_MARKS.sub(" ", chunk.translate(_VISIBLE))
    folded = unicodedata.normalize("NFKD", chunk).casefold().replace("l·l", "ll")  # Catalan.
    if "\u0307" in folded:
        folded = _DOTTED_I.sub(r"\1", folded)
    # Arabic's ٱ is an alef with such a mark.
    return unicodedata.normalize("NFKC", _OPTIONAL_MARK.sub("", folded).replace("ٱ", "ا"))


def _segment(chunk: str) -> Sequence[str]:
    text = _fold(chunk)
    kinds = text.translate(_KINDS)
    found = []
    for run in _RUN.finditer(kinds):
        start, end = run.span()
        letters: Sequence[str] = text[start:end]
        if run["word"]:
            if len(letters) <= MAX_WORD_LENGTH:
                found.append(text[start:end])
            continue
        if "M" in run[0]:
            letters = [text[m.start() : m.end()] for m in _LETTER.finditer(kinds, start, end)]
        found += map(add, letters, letters[1:]) if len(letters) > 1 else letters
    return tuple(found)


_segment_short = lru_cache(maxsize=2**16)(_segment)


def _split(chunk: str) -> Sequence[str]:
    return _segment_short(chunk) if len(chunk) <= 20 else _segment(chunk)


def words_with_digits(text: str) -> list[str]:
    """As `words`. A name with hyphens gives its parts, and then itself up to its last digit."""
    text = _VARIANT.sub(_plain, text)
    found, end = [], 0
    for chain in _CHAIN.finditer(text):
        if has_digit(chain[0]):
            found += words(text[end : chain.start()])
            found += (term for term in _terms(chain[0]) if 0 < len(term) <= MAX_WORD_LENGTH)
            end = chain.end()
    return found + words(text[end:])


def _plain(match: re.Match[str]) -> str:
    if (digit := unicodedata.digit(match[0], None)) is not None:
        return str(digit)
    return unicodedata.normalize("NFKC", match[0]).replace("\u2010", "-").replace("\xad", "")


def _terms(chain: str) -> Iterator[str]:
    # A run that is too long for `words` stays too long, so that the whole part is left out.
    parts = [_LETTERS.sub(lambda m: "".join(words(m[0])) or m[0], p) for p in chain.split("-")]
    yield from parts
    if last := max(place for place, part in enumerate(parts) if has_digit(part)):
        yield "-".join(parts[: last + 1])
