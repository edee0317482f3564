"""Pages to features, and features to matrices. A plain library: no Scrapy, no network."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sitevec.features.base.errors import SitevecError
    from sitevec.features.extraction import extract
    from sitevec.features.matrix.vectorizer import PageVectorizer
    from sitevec.features.reader import open_store

__all__ = ["PageVectorizer", "SitevecError", "extract", "open_store"]

_HOMES = {
    "PageVectorizer": "matrix.vectorizer",
    "SitevecError": "base.errors",
    "extract": "extraction",
    "open_store": "reader",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that no one waits for SciPy or needs scikit-learn unasked.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
