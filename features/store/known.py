"""What a crawl asks about the pages that earlier runs stored."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sitevec.features.store.database import Database, Row

_KNOWN = (
    "SELECT key, url, depth, network,"
    " (SELECT relevance FROM ratings WHERE ratings.page = key ORDER BY ratings.id DESC LIMIT 1),"
    " checks, changes, first_at, checked_at FROM pages JOIN versions ON id = version"
    " WHERE outside = 0"
)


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
    usable = f"recipe = (SELECT max(id) FROM recipes) AND {kept if needs_html else 'outside = 0'}"
    return db.among(f"{sql} WHERE {usable} AND key IN (...)", keys)
