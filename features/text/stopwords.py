"""Function words, by language."""


def stop_words(language: str | None) -> frozenset[str]:
    return frozenset({"a", "an", "and", "the", "of", "to", "in", "is", "it", "for", "on", "with"})
