"""Text to counted terms: words, less the stop words, stemmed if asked."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from sitevec.features.base.errors import import_extra
from sitevec.features.text.spelling import respell
from sitevec.features.text.stopwords import stop_words
from sitevec.features.text.tokens import Split, count_words, has_digit, words, words_with_digits


@dataclass(frozen=True)
class Analyzer:
    """Only these settings decide the terms; what happens to be installed never does."""

    extra_stop_words: frozenset[str] = frozenset()
    stem: bool = False
    digits: bool = False

    def __post_init__(self) -> None:
        if self.stem:
            _stemmer("en")  # A missing extra is reported now, not on every page.

    @property
    def words(self) -> Split:
        return words_with_digits if self.digits else words

    def terms(self, text: str, language: str | None) -> dict[str, int]:
        """How often each term occurs. Text in an unknown language is taken for English."""
        stop = _all_stop_words(language, self.extra_stop_words, self.words)
        text = respell(text, language)
        if self.digits:
            counts = dict(Counter(word for word in self.words(text) if word not in stop))
        else:
            counts = count_words(text, stop)
        stemmer = _stemmer(language or "en") if self.stem else None
        if stemmer is None:
            return counts
        stems: dict[str, int] = {}
        for word, count in counts.items():
            stem = word if self.digits and has_digit(word) else stemmer(word) or word
            stems[stem] = stems.get(stem, 0) + count
        return stems


@lru_cache(maxsize=256)
def _all_stop_words(language: str | None, extra: frozenset[str], split: Split) -> frozenset[str]:
    return stop_words(language).union(split(respell(" ".join(extra), language)))


@lru_cache(maxsize=256)
def _stemmer(language: str) -> Callable[[str], str] | None:
    """Snowball's stemmer for the language, if there is one."""
    snowball = import_extra("Stemmer", "stem", "Stemming")
    with suppress(KeyError):
        return snowball.Stemmer("no" if language in ("nb", "nn") else language).stemWord  # type: ignore[no-any-return]
    return None
