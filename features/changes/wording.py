"""Whether a text says something, and so may be news wherever on the page it stands."""

import re

from sitevec.features.page.lexicon import PRICE
from sitevec.features.text.similarity import word_count

_CLOCK = re.compile(r"(?<![\d:.])[0-2]?\d(?:[:h.][0-5]\d(?![\d:])| ?(?:[ap]\.?m\b|Uhr|[時时点시]))")
_RANGE = re.compile(r"(?<![\d:./-])\d\d? ?[-–] ?\d\d?(?![\d:./-])")
_STATEMENT_WORDS = 4


def is_statement(text: str) -> bool:
    """Whether it says something, unlike a label or a heading in a menu."""
    return word_count(text) >= _STATEMENT_WORDS or has_figures(text)


def has_figures(text: str) -> bool:
    """Whether it gives a price or hours."""
    return bool(PRICE.search(text) or _CLOCK.search(text) or _RANGE.search(text))
