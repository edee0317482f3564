"""The steps of the migration to format 3 that SQL cannot take."""

import json
from collections.abc import Iterator
from itertools import accumulate

from sitevec.features.base.urls import canonical, fingerprint, url_key
from sitevec.features.store.compression import compress, decompress
from sitevec.features.store.database import Database
from sitevec.features.store.history import Part, delta, read_all
from sitevec.features.store.pages import PageWriter
from sitevec.features.store.removal import Erasable, has_removed
from sitevec.features.store.runs import find_run
from sitevec.features.store.sightings import work_out_sightings
from sitevec.features.store.vocabulary import pack, unpack

_SHARED = (
    "page, title, language, gist, outside, kept_length, stripped_length, recipe, body, canonical"
)
# The columns with a URL's key, besides those in `erasable`.
_OTHER_KEYS = (("labels", "seed"), ("removed", "key"), ("seeds", "key"), ("topic_leads", "key"))
_REFERENCES = (("frontier", "source"), ("origins", "seed"), ("versions", "canonical"))


def upgrade_to_format_3(db: Database) -> None:
    for (version,) in db.rows("SELECT DISTINCT version FROM patches ORDER BY version"):
        _split_version(db, version)
    db.execute("DROP TABLE patches")
    _convert_comparisons(db)
    work_out_sightings(db)
    _rekey_carets(db)
    if db.rows("SELECT 1 FROM versions LIMIT 1"):
        # Extraction and comparison take a while to import, and a new store needs neither.
        from sitevec.features.upgrades.format_1 import fill_gaps

        fill_gaps(db)


def _split_version(db: Database, version: int) -> None:
    """Make a version of each patch, which holds what its run replaced. They share the one body."""
    sql = "SELECT since_run, url, vector, change, diff FROM versions WHERE id = ?"
    [(first_run, url, vector, change, diff)] = db.rows(sql, version)
    sql = "SELECT run, url, fetched_at, digest, counts FROM patches WHERE version = ?"
    ids, numbers = unpack(vector)
    counts, later = dict(zip(ids.tolist(), numbers.tolist(), strict=True)), version
    patches = db.rows(f"{sql} ORDER BY run DESC", version)
    for place, (run, old_url, fetched_at, digest, replaced) in enumerate(patches, 1):
        url = old_url or url
        counts.update(_replaced_counts(replaced or b""))
        terms = [term for term, count in counts.items() if count]
        base, vector = vector, pack(terms, map(counts.__getitem__, terms))
        sql = "UPDATE versions SET since_run = ?, change = NULL, diff = NULL WHERE id = ?"
        db.execute(sql, run, later)
        later = db.value(
            "INSERT INTO versions (since_run, until_run, change, diff, url, fetched_at, digest,"
            f" vector, {_SHARED}) SELECT ?, ?, ?, ?, ?, ?, ?, ?, {_SHARED} FROM versions"
            " WHERE id = ? RETURNING id",
            *(first_run, run, change, diff, url, fetched_at, digest),
            *(delta(vector, later, base) if place % 32 else vector, version),
        )


def _replaced_counts(blob: bytes) -> Iterator[tuple[int, int]]:
    """A patch has, as LEB128, the step to each term's id and then that term's count."""
    numbers, number, shift = [], 0, 0
    for byte in blob:
        number, shift = number | (byte & 127) << shift, shift + 7
        if byte < 128:
            numbers.append(number)
            number = shift = 0
    return zip(accumulate(numbers[::2]), numbers[1::2], strict=True)


def _convert_comparisons(db: Database) -> None:
    """Those of an unfinished run, so that it resumes with all that it had found."""
    for page, blob in db.rows("SELECT page, evidence FROM comparisons"):
        found = json.loads(decompress(blob))
        del found["frame"]
        sql = "UPDATE comparisons SET evidence = ? WHERE page = ?"
        db.execute(sql, compress(json.dumps(found).encode()), page)


def _rekey_carets(db: Database) -> None:
    """Under an older ada-url, a ^ in a path stayed unescaped in the URL's key."""
    columns = [*Erasable.PAGE_KEY.places(db), *Erasable.URL_KEY.places(db), *_OTHER_KEYS]
    for url in _urls_with_carets(db):
        old = fingerprint(canonical(url.replace("^", "\0")).replace("\0", "^"))
        if old == (new := url_key(url)):
            continue
        if db.rows("SELECT 1 FROM versions WHERE page = ?", new):
            # It is stored under both keys. Past runs stay as they were, and the next drops one.
            PageWriter(db, find_run(db, None).id + 1).remove(old)
            continue
        for table, column in columns:
            is_free = f"NOT EXISTS (SELECT 1 FROM {table} WHERE {column} = ?)"
            sql = f"UPDATE {table} SET {column} = ? WHERE {column} = ? AND {is_free}"
            db.execute(sql, new, old, new)
        for table, column in _REFERENCES:
            db.execute(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", new, old)


def _urls_with_carets(db: Database) -> list[str]:
    tables = ("versions", "frontier", "labels")
    selects = (f"SELECT url FROM {table} WHERE url LIKE '%^%'" for table in tables)
    urls = {url for (url,) in db.rows(" UNION ".join(selects))}
    # The URL of an erased page is left only in other pages' links.
    for links in read_all(db, Part.LINKS) if has_removed(db) else ():
        urls.update(link for link in links.decode().splitlines() if "^" in link)
    return sorted(urls)
