"""Text to counted terms: words, less the stop words, stemmed if asked."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from sitevec.features.base.errors import import_extra
from sitevec.features.text.stopwords import stop_words
from sitevec.features.text.tokens import count_words, words


@dataclass(frozen=True)
class Analyzer:
    """Only these settings decide the terms; what happens to be installed never does."""

    extra_stop_words: frozenset[str] = frozenset()
    stem: bool = False

    def __post_init__(self) -> None:
        if self.stem:
            _stemmer("en")  # A missing extra is reported now, not on every page.

    def terms(self, text: str, language: str | None) -> dict[str, int]:
        """How often each term occurs. Text in an unknown language is taken for English."""
        counts = count_words(text, _all_stop_words(language, self.extra_stop_words))
        stemmer = _stemmer(language or "en") if self.stem else None
        if stemmer is None:
            return counts
        stems: dict[str, int] = {}
        for word, count in counts.items():
            stem = stemmer(word) or word
            stems[stem] = stems.get(stem, 0) + count
        return stems


@lru_cache(maxsize=256)
def _all_stop_words(language: str | None, extra: frozenset[str]) -> frozenset[str]:
    return stop_words(language).union(words(" ".join(extra)))


@lru_cache(maxsize=256)
def _stemmer(language: str) -> Callable[[str], str] | None:
    """Snowball's stemmer for the language, if there is one."""
    snowball = import_extra("Stemmer", "stem", "Stemming")
    with suppress(KeyError):
        return snowball.Stemmer("no" if language in ("nb", "nn") else language).stemWord  # type: ignore[no-any-return]
    return None
