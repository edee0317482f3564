"""How alike two texts are, by their words, numbers and signs as they are written.

The words of `tokens` are a page's terms, which leave out numbers and signs. Here those count.
"""

import re
from collections import Counter

SIMILAR = 0.5
"""The `similarity` from which one text is taken for an edit of the other."""
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3000-\u9fff\uff00-\uffef"
_PUNCTUATION = r"!-/:-@\[-`{-~«»\u2010-\u205e"
# Not \w, which would cut a word at each combining mark.
TOKEN = re.compile(rf"\d+(?:[.,:]\d+)*|[^\s\d{_UNSPACED}{_PUNCTUATION}]+|\S")


def words_and_numbers(text: str) -> list[str]:
    """In scripts without spaces, each character is a word."""
    return [token for token in TOKEN.findall(text.lower()) if token[0].isalnum()]


def word_count(text: str) -> int:
    return sum(token[0].isalpha() for token in TOKEN.findall(text))


def bag(text: str) -> Counter[str]:
    """A text's words. If it has none, its signs, with all numbers alike."""
    tokens = TOKEN.findall(text.lower())
    words = Counter(token for token in tokens if token[0].isalpha())
    return words or Counter("0" if token[0].isdigit() else token for token in tokens)


def similarity(a: Counter[str], b: Counter[str]) -> float:
    """Mostly the share of the shorter text that the longer has, so that adding to it is an edit."""
    shared, sizes = (a & b).total(), sorted([a.total(), b.total()])
    return shared / (0.75 * sizes[0] + 0.25 * sizes[1]) if shared else 0.0
