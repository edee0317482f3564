"""Erasing pages. It takes one transaction, so this module alone changes other packages' tables."""

import json
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sitevec.features.base.urls import url_key
from sitevec.features.store.compression import decompress
from sitevec.features.store.database import Database
from sitevec.features.store.history import Part, read, read_all
from sitevec.features.store.known import stored_keys
from sitevec.features.store.removed import add_removed
from sitevec.features.store.runs import RunState, find_run
from sitevec.features.store.urls import Redirects
from sitevec.features.store.vectors import unpack
from sitevec.features.store.vocabulary import name_terms, term_count, term_key

# Tables with rows for a page, and for any URL, each with the column that holds its key.
_OF_PAGES = (
    ("pages", "key"),
    ("versions", "page"),
    ("ratings", "page"),
    ("origins", "page"),
    ("comparisons", "page"),
    ("waiting_items", "page"),
    ("site_changes", "example"),
)
_OF_URLS = (
    ("accepted", "key"),
    ("frontier", "key"),
    ("set_aside", "key"),
    ("page_hashes", "key"),
    ("quarantine", "key"),
    ("prospects", "key"),
    ("redirects", "key"),
    ("site_members", "key"),
    ("site_links", "key"),
    ("site_links", "referrer"),
)
# Work in progress that mixes many pages, and that is done again when it is needed.
_REDONE = ("probes", "reextracted", "scanned", "topic_lessons", "topic_leads")
_MESSAGES = (("tallies", "example"), ("holds", "cause"), ("schedule_history", "detail"))
_FOR_RESUMING = ("seeds", "landings", "robots")
_URL = re.compile(r"https?://\S+")
_TERMS_AT_ONCE = 10_000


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
    _delete(db, _OF_PAGES, keys)
    for table in _REDONE:
        db.execute(f"DELETE FROM {table}")
    _erase_urls(db, keys, links, pattern)
    _erase_items(db, keys)
    _erase_unused_terms(db)
    if find_run(db, None).state is not RunState.UNFINISHED:
        for table in _FOR_RESUMING:
            db.execute(f"DELETE FROM {table}")
        childless = {*keys, *(seed for (seed,) in seeds)}
        childless -= {seed for (seed,) in db.rows("SELECT DISTINCT seed FROM origins")}
        db.among("DELETE FROM labels WHERE seed IN (...)", childless)
    add_removed(db, keys, pattern)


def _delete(db: Database, tables: Iterable[tuple[str, str]], keys: set[int]) -> None:
    for table, column in tables:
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


def _erase_urls(db: Database, pages: set[int], links: set[str], pattern: str) -> None:
    """Their own, and those that only they linked to, that redirect to them, or that match."""
    reached_by, matches = lru_cache(2**18)(Redirects(db).chain), re.compile(pattern).search
    keys: set[int] = set().union(*map(reached_by, links))
    for others in read_all(db, Part.LINKS):
        keys.difference_update(*map(reached_by, others.decode().splitlines()))
    keys -= {key for (key,) in db.rows("SELECT key FROM frontier WHERE depth = 0")}
    keys |= {key for key, url in db.stream("SELECT key, url FROM frontier") if matches(url)}
    targets = db.stream("SELECT key, target FROM redirects")
    keys |= {key for key, target in targets if url_key(target) in pages}
    # The key of a sitemap is the inverse of its URL's.
    keys = (keys - set(stored_keys(db, keys))) | pages | {~key for key in pages}
    _delete(db, _OF_URLS, keys)
    queued = "SELECT count(*) FROM frontier WHERE host = name AND state = 0"
    db.execute(f"UPDATE hosts SET queued = ({queued}) WHERE queued > 0")

    # Messages may have cut a URL short, so the pattern is tried as well.
    for table, column in _MESSAGES:
        for (text,) in db.rows(f"SELECT DISTINCT {column} FROM {table}"):
            if any(matches(url) or url_key(url) in keys for url in _URL.findall(text or "")):
                sql = f"UPDATE {table} SET {column} = ? WHERE {column} = ?"
                db.execute(sql, _URL.sub("[removed]", text), text)


def _erase_items(db: Database, pages: set[int]) -> None:
    """Of those that wait for a feed. One that a pipeline left without a URL may be any page's."""
    rows = db.stream("SELECT id, item FROM outbox")
    urls = ((row, json.loads(decompress(item)).get("url")) for row, item in rows)
    erased = [row for row, url in urls if not isinstance(url, str) or url_key(url) in pages]
    db.among("DELETE FROM outbox WHERE id IN (...)", erased)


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
