"""Dropping old runs, erasing pages from every run, and keeping erased pages out of later ones.

The view `erasable` says where the tables of all packages can hold something of a page.
"""

import json
import re
from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sitevec.features.base import checks
from sitevec.features.base.urls import fingerprint, url_key
from sitevec.features.store.compression import decompress
from sitevec.features.store.database import Database, Row
from sitevec.features.store.history import Part, read, read_all
from sitevec.features.store.known import stored_keys
from sitevec.features.store.origins import erase_lines, forget_lines, forget_origins
from sitevec.features.store.postings import drop_forgotten
from sitevec.features.store.ratings import forget_ratings
from sitevec.features.store.runs import RunState, find_run
from sitevec.features.store.urls import Redirects, met_urls, start_keys
from sitevec.features.store.vocabulary import name_terms, term_count, term_key, unpack

_URL = re.compile(r"https?://\S+")
_TERMS_AT_ONCE = 10_000


def add_removed(db: Database, keys: Iterable[int], pattern: str) -> None:
    rows = [(key, fingerprint(pattern)) for key in keys]
    db.execute_many("INSERT INTO removed VALUES (?, ?) ON CONFLICT (key) DO NOTHING", rows)


def removed_among(db: Database, keys: Iterable[int]) -> set[int]:
    return {key for (key,) in db.among("SELECT key FROM removed WHERE key IN (...)", keys)}


def has_removed(db: Database) -> bool:
    return bool(db.rows("SELECT 1 FROM removed LIMIT 1"))


def lift(db: Database, pattern: str | None) -> int:
    """Let crawls store removed pages again, by default all. Returns how many.

    Their URLs are not kept, so a pattern finds those that it removed, and those that it matches
    among the URLs of the latest run.
    """
    with db.writing():
        if pattern is None:
            return db.execute("DELETE FROM removed")
        matches = re.compile(checks.pattern("match", pattern)).search
        met = [each.key for each in met_urls(db, find_run(db, None)) if matches(each.url)]
        matched = db.among("DELETE FROM removed WHERE key IN (...) RETURNING key", met)
        same = db.execute("DELETE FROM removed WHERE pattern = ?", fingerprint(pattern))
        return len(matched) + same


def forget_runs(db: Database, keep: int) -> tuple[int, int]:
    """Keep the latest `keep` runs. Returns how many runs and page versions were dropped."""
    with db.writing():
        oldest = find_run(db, None).id - keep + 1
        # What the oldest kept run replaced stays, so that its changes can still be listed.
        versions = db.execute("DELETE FROM versions WHERE until_run < ?", oldest)
        unused = "SELECT id FROM bodies EXCEPT SELECT body FROM versions"
        db.execute(f"DELETE FROM bodies WHERE id IN ({unused})")
        drop_forgotten(db)
        forget_ratings(db, oldest)
        forget_origins(db, oldest)
        db.execute("DELETE FROM tallies WHERE run < ?", oldest)
        db.execute("DELETE FROM earlier_urls WHERE until_run <= ?", oldest)
        db.execute("DELETE FROM absences WHERE until_run <= ?", oldest)
        db.execute("DELETE FROM set_aside WHERE run < ?", oldest)
        db.execute("DELETE FROM site_changes WHERE run < ?", oldest)
        runs = db.execute("DELETE FROM runs WHERE id < ?", oldest)
        forget_lines(db)
    return runs, versions


class Erasable(StrEnum):
    """What a column holds, or else what a whole table is for."""

    PAGE_KEY = "page_key"  # the row goes with that page
    URL_KEY = "url_key"  # the row goes with that URL, which need not be a page
    URL = "url"  # if it matches, the URL in the row's `key` is erased
    TARGET = "target"  # likewise, if it is an erased page's
    MESSAGE = "message"  # text, in which erased URLs are blanked out
    ITEM = "item"  # compressed JSON with a `url`, in a row with an `id`
    REDONE = "redone"  # work in progress that mixes many pages, and is done again if needed
    FOR_RESUMING = "for_resuming"  # emptied unless the run is unfinished

    def places(self, db: Database) -> list[Row]:
        """The table and column of each."""
        return db.rows("SELECT table_name, column_name FROM erasable WHERE kind = ?", self.value)


class MatchedPage(NamedTuple):
    url: str
    title: str
    versions: int
    key: int


def matching_pages(db: Database, pattern: str) -> list[MatchedPage]:
    """Those of any run, by URL. One that was only ever set aside has no version."""
    matches = re.compile(pattern).search
    keys = {key for key, url in db.stream("SELECT page, url FROM versions") if matches(url)}
    pages: dict[int, MatchedPage] = {}
    sql = "SELECT page, url, title FROM versions WHERE page IN (...) ORDER BY since_run"
    for key, url, title in db.among(sql, keys):
        pages[key] = MatchedPage(url, title, pages[key].versions + 1 if key in pages else 1, key)
    for key, url, title in db.stream("SELECT key, url, title FROM set_aside"):
        if matches(url):
            pages.setdefault(key, MatchedPage(url, title, 0, key))
    return sorted(pages.values())


def erase(db: Database, keys: set[int], pattern: str) -> None:
    """Needs the run lock and a write transaction. The bytes stay in the files until `db.purge`."""
    seeds = db.among("SELECT seed FROM origins WHERE page IN (...)", keys)
    links = _delete_bodies(db, keys)
    _delete(db, Erasable.PAGE_KEY, keys)
    for table, _ in Erasable.REDONE.places(db):
        db.execute(f"DELETE FROM {table}")
    urls = _erase_urls(db, keys, links, pattern)
    _erase_items(db, keys)
    _erase_unused_terms(db)
    childless = {*urls, *(seed for (seed,) in seeds)}
    childless -= {seed for (seed,) in db.rows("SELECT DISTINCT seed FROM origins")}
    erase_lines(db, childless, re.compile(pattern).search)
    if find_run(db, None).state is not RunState.UNFINISHED:
        for table, _ in Erasable.FOR_RESUMING.places(db):
            db.execute(f"DELETE FROM {table}")
        db.among("DELETE FROM labels WHERE seed IN (...)", childless)
    add_removed(db, keys, pattern)


def _delete(db: Database, kind: Erasable, keys: set[int]) -> None:
    for table, column in kind.places(db):
        db.among(f"DELETE FROM {table} WHERE {column} IN (...)", keys)


def _delete_bodies(db: Database, pages: set[int]) -> set[str]:
    """Returns the links that they held."""
    versions = db.among("SELECT id FROM versions WHERE page IN (...)", pages)
    links = read(db, Part.LINKS, (version for (version,) in versions)).values()
    # A body that no version uses any more may be an earlier one of these pages.
    bodies = {body for (body,) in db.stream("SELECT id FROM bodies")}
    bodies -= {b for b, page in db.stream("SELECT body, page FROM versions") if page not in pages}
    db.among("DELETE FROM bodies WHERE id IN (...)", bodies)
    return {link for each in links for link in each.decode().splitlines()}


def _erase_urls(db: Database, pages: set[int], links: set[str], pattern: str) -> set[int]:
    """Their own, and those that only they linked to, that redirect to them, or that match.

    Returns their keys.
    """
    reached_by, matches = lru_cache(2**18)(Redirects(db).chain), re.compile(pattern).search
    keys: set[int] = set().union(*map(reached_by, links))
    for others in read_all(db, Part.LINKS):
        keys.difference_update(*map(reached_by, others.decode().splitlines()))
    keys -= start_keys(db)
    keys |= {key for key, url in _keyed(db, Erasable.URL) if matches(url)}
    keys |= {key for key, target in _keyed(db, Erasable.TARGET) if url_key(target) in pages}
    # The key of a sitemap is the inverse of its URL's.
    keys = (keys - set(stored_keys(db, keys))) | pages | {~key for key in pages}
    _delete(db, Erasable.URL_KEY, keys)
    for (url,) in db.rows("SELECT DISTINCT found_on FROM earlier_urls WHERE found_on <> ''"):
        if url_key(url) in keys:
            db.execute("UPDATE earlier_urls SET found_on = '' WHERE found_on = ?", url)

    # Messages may have cut a URL short, so the pattern is tried as well.
    for table, column in Erasable.MESSAGE.places(db):
        for (text,) in db.rows(f"SELECT DISTINCT {column} FROM {table}"):
            if any(matches(url) or url_key(url) in keys for url in _URL.findall(text or "")):
                sql = f"UPDATE {table} SET {column} = ? WHERE {column} = ?"
                db.execute(sql, _URL.sub("[removed]", text), text)
    return keys


def _keyed(db: Database, kind: Erasable) -> Iterator[Row]:
    for table, column in kind.places(db):
        yield from db.stream(f"SELECT key, {column} FROM {table} WHERE {column} <> ''")


def _erase_items(db: Database, pages: set[int]) -> None:
    """Of those that wait for a feed. One that a pipeline left without a URL may be any page's."""
    for table, column in Erasable.ITEM.places(db):
        rows = db.stream(f"SELECT id, {column} FROM {table}")
        urls = ((row, json.loads(decompress(item)).get("url")) for row, item in rows)
        erased = [row for row, url in urls if not isinstance(url, str) or url_key(url) in pages]
        db.among(f"DELETE FROM {table} WHERE id IN (...)", erased)


def _erase_unused_terms(db: Database) -> None:
    """Ids and columns stay. A term that was unused before may be from a forgotten version."""
    is_used = np.zeros(term_count(db), bool)
    for vector in read_all(db, Part.VECTOR):
        is_used[unpack(vector, len(is_used))[0]] = True
    unused = np.flatnonzero(~is_used)
    for start in range(0, len(unused), _TERMS_AT_ONCE):
        rows = [
            (term_key(group, blank), blank, term)
            for term, (group, text) in name_terms(
                db, unused[start : start + _TERMS_AT_ONCE]
            ).items()
            if text != (blank := f"[removed {term}]")
        ]
        # The key changes too, so that the same word gets a new id if a later page has it.
        db.execute_many("UPDATE terms SET key = ?, term = ? WHERE id = ?", rows)
