"""The best pages for some words."""

from dataclasses import asdict

from sitevec.features.analysis.search import search
from sitevec.features.base import checks
from sitevec.features.base.errors import InputError
from sitevec.features.listings import Listing
from sitevec.features.selection import Selection, select
from sitevec.features.store.database import Database


def list_hits(db: Database, selection: Selection, words: str, top: int) -> Listing:
    if not isinstance(words, str) or not words.strip():
        raise InputError(f"give the words to search for as text, not {words!r}")
    top = checks.positive("top", top)
    with select(db, selection, empty=True) as snapshot:
        hits = search(snapshot, words, top)
    return Listing({"url": str, "title": str, "score": float, "snippet": str}, map(asdict, hits))
