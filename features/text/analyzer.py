"""Text to counted terms."""

from collections import Counter
from dataclasses import dataclass

from sitevec.features.text.stopwords import stop_words
from sitevec.features.text.tokens import words


@dataclass(frozen=True)
class Analyzer:
    extra_stop_words: frozenset[str] = frozenset()
    stem: bool = False

    def terms(self, text: str, language: str | None) -> dict[str, int]:
        stop = stop_words(language) | self.extra_stop_words
        return {word: n for word, n in Counter(words(text)).items() if word not in stop}
