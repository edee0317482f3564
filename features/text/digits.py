"""Words with their digits: `log4j`, `H5N1`, `404`, `3.11` and `CVE-2024-3094`."""

import re
import unicodedata
from collections.abc import Iterator

from sitevec.features.base.limits import MAX_WORD_LENGTH
from sitevec.features.text.tokens import words

# Digits join Latin, Greek and Cyrillic letters. In other scripts, what touches a number is a word.
_SIGN = "[0-9A-Za-z\xc0-\xd6\xd8-\xf6\xf8-\u02af\u0300-\u036f\u0386\u0388-\u052f\u1e00-\u1fff]"
_PART = rf"{_SIGN}++(?:(?<=\d)\.(?=\d){_SIGN}++)*+"
_CHAIN = re.compile(rf"{_PART}(?:-{_PART})*+")
_LETTERS = re.compile(r"[^0-9.]+")
# Subscripts count, as in B₁₂. Superscripts do not, since most are footnote marks.
_VARIANT = re.compile(r"[^\D0-9]|[₀-₉Ａ-Ｚａ-ｚ．－\u2010\u2011\xad\xb5]")

has_digit = re.compile("[0-9]").search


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
