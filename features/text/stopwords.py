"""Function words, by language."""

from functools import cache, lru_cache
from importlib.resources import files

from sitevec.features.text.tokens import words

_PACKAGE = "sitevec.features.text.stoplists"
# Closely related languages, which share most of their function words.
_SHARED = {"nb": "no", "nn": "no", "bs": "hr", "ms": "id"}


@cache
def listed_languages() -> tuple[str, ...]:
    """The languages that have a stop list of their own."""
    names = (file.name for file in files(_PACKAGE).iterdir())
    return tuple(sorted(name.removesuffix(".txt") for name in names if name.endswith(".txt")))


def stop_list_of(language: str | None) -> str | None:
    """The listed language whose function words an ISO 639 code has."""
    code = _SHARED.get(language or "", language)
    return code if code in listed_languages() else None


@lru_cache(maxsize=256)
def stop_words(language: str | None) -> frozenset[str]:
    """The stop list for an ISO 639 code; English where the language is unknown or has none."""
    name = stop_list_of(language) or "en"
    return frozenset(words(files(_PACKAGE).joinpath(f"{name}.txt").read_text(encoding="utf-8")))
