"""A `PageVectorizer` that release 1 pickled looks for its recipe's class under this name."""

from sitevec.features.extraction.recipe import Recipe

__all__ = ["Recipe"]
