"""What a crawl asks about the pages that earlier runs stored."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sitevec.features.store.compression import decompress
from sitevec.features.store.database import Database, Row
from sitevec.features.store.pages import Checksums
from sitevec.features.store.vocabulary import name_terms, unpack

_KNOWN = (
    "SELECT key, url, depth, network,"
    " (SELECT relevance FROM ratings WHERE ratings.page = key ORDER BY ratings.id DESC LIMIT 1),"
    " checks, changes, first_at, checked_at FROM pages JOIN versions ON id = version"
    " WHERE outside = 0"
)
_OF_CURRENT_RECIPE = "recipe = (SELECT max(id) FROM recipes)"


class KnownPage(NamedTuple):
    key: int
    url: str
    depth: int
    network: int
    relevance: float | None
    checks: int
    changes: int
    first_at: float
    checked_at: float


def all_known(db: Database) -> Iterator[list[KnownPage]]:
    """The exported pages, a few thousand at a time."""
    last = -(2**63)
    while rows := db.rows(f"{_KNOWN} AND key > ? ORDER BY key LIMIT 5000", last):
        last = rows[-1][0]
        yield [KnownPage(*row) for row in rows]


def known_among(db: Database, keys: Iterable[int]) -> list[KnownPage]:
    return [KnownPage(*row) for row in db.among(f"{_KNOWN} AND key IN (...)", keys)]


def stored_keys(db: Database, keys: Iterable[int]) -> list[int]:
    return [key for (key,) in db.among("SELECT key FROM pages WHERE key IN (...)", keys)]


def validators(db: Database, keys: Iterable[int], *, needs_html: bool) -> list[Row]:
    """The key, ETag and Last-Modified of those pages for which a 304 would tell enough."""
    kept = "(SELECT html IS NOT NULL FROM bodies WHERE id = body)"
    sql = "SELECT key, etag, modified FROM pages JOIN versions ON id = version"
    usable = f"{_OF_CURRENT_RECIPE} AND {kept if needs_html else 'outside = 0'}"
    return db.among(f"{sql} WHERE {usable} AND key IN (...)", keys)


def drop_validators(db: Database) -> None:
    """Have every page downloaded in full when it is next checked."""
    db.execute("UPDATE pages SET etag = NULL, modified = NULL")


def checksums(db: Database, keys: Iterable[int]) -> dict[int, Checksums]:
    sql = "SELECT key, checksum, masked_checksum FROM pages JOIN versions ON id = version"
    usable = f"{_OF_CURRENT_RECIPE} AND checksum IS NOT NULL AND outside = 0"
    rows = db.among(f"{sql} WHERE {usable} AND key IN (...)", keys)
    return {key: Checksums(exact, masked) for key, exact, masked in rows}


def canonical_keys(db: Database, keys: Iterable[int]) -> dict[int, int]:
    """For those of the pages that name another URL as their canonical one, that URL's key."""
    sql = "SELECT key, canonical FROM pages JOIN versions ON id = version"
    return db.mapping(f"{sql} WHERE canonical IS NOT NULL AND key IN (...)", keys)


class StoredText(NamedTuple):
    key: int
    title: str
    length: int  # of the main text


def stored_texts(db: Database, keys: Iterable[int]) -> dict[int, StoredText]:
    sql = "SELECT key, title, kept_length FROM pages JOIN versions ON id = version"
    return {row[0]: StoredText(*row) for row in db.among(f"{sql} WHERE key IN (...)", keys)}


def stored_terms(db: Database, key: int) -> defaultdict[str, set[str]]:
    """A page's terms, by group."""
    vector = db.value("SELECT vector FROM pages JOIN versions ON id = version WHERE key = ?", key)
    terms = defaultdict(set)
    for group, term in name_terms(db, unpack(vector)[0].tolist() if vector else []).values():
        terms[group].add(term)
    return terms


def main_text(db: Database, key: int) -> str:
    """Empty if the store has none."""
    body = "SELECT body FROM pages JOIN versions ON versions.id = version WHERE key = ?"
    text = db.value(f"SELECT text FROM bodies WHERE id = ({body})", key)
    return decompress(text).decode() if text else ""
