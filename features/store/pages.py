"""Writing pages and their history. A download whose text or links differ is a new version."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from sitevec.features.base.urls import canonical, host_of, spellings, url_key
from sitevec.features.groups import Terms
from sitevec.features.store.compression import decompress
from sitevec.features.store.database import Database, Row
from sitevec.features.store.history import Part, read
from sitevec.features.store.runs import current_recipe_id
from sitevec.features.store.vocabulary import Vocabulary

_CURRENT = "pages JOIN versions ON versions.id = version JOIN bodies ON bodies.id = body"
_END_REDIRECTS = "DELETE FROM redirects WHERE key IN (...)"
_NEW_BODY = (
    "INSERT INTO bodies (content_type, link_header, links, html, text)"
    " VALUES (?, ?, ?, ?, ?) RETURNING id"
)
_SET_VALIDATORS = "UPDATE pages SET etag = ?, modified = ?, checksum = ?, masked_checksum = ?"
_NEW_VERSION = (
    "INSERT INTO versions (page, since_run, change, url, title, language, fetched_at,"
    " digest, gist, outside, kept_length, stripped_length, recipe, body, vector,"
    " canonical) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id"
)


class Change(StrEnum):
    ADDED = "added"
    CHANGED = "changed"
    REMOVED = "removed"


class Checksums(NamedTuple):
    """A later download that has either of them is the same page."""

    exact: int
    masked: int | None  # apart from tokens


@dataclass(frozen=True, slots=True)
class Download:
    """A page as it arrived."""

    url: str
    body: bytes
    content_type: str
    fetched_at: float
    etag: str | None = None
    modified: str | None = None
    link: str = ""  # the header
    checksums: Checksums | None = None


@dataclass(slots=True)
class PageRecord:
    """A page ready to be stored. The costly parts are made here, outside the transaction."""

    key: int
    url: str
    title: str
    language: str | None
    groups: Mapping[str, Terms]
    content_hash: int
    kept_length: int
    stripped_length: int
    digest: int
    content_type: str
    html: bytes | None
    text: bytes
    links: bytes
    fetched_at: float
    etag: str | None
    modified: str | None
    link: str = ""  # the header
    checksums: Checksums | None = None
    comparison: bytes | None = None  # with its version before this run
    may_have_changed: bool = False  # by that comparison
    depth: int = 0
    network: int = 0
    feeds: Sequence[str] = ()
    outside: bool = False
    canonical: int | None = None  # the key of another URL that it names as its canonical one


class _Current(NamedTuple):
    version: int
    since_run: int
    change: str | None
    recipe: int
    digest: int
    content_hash: int
    has_html: bool
    outside: bool
    url: str
    title: str
    canonical: int | None
    vector: bytes
    links: bytes
    link: str


class PageWriter:
    """Records what one run learns about pages. Every method needs a write transaction."""

    def __init__(self, db: Database, run: int) -> None:
        self._db = db
        self._run = run
        self._recipe = current_recipe_id(db)
        self.vocabulary = Vocabulary(db)

    def save(self, records: Sequence[PageRecord]) -> None:
        """No two of them have the same key."""
        vectors = self.vocabulary.vectors([record.groups for record in records])
        keys = [record.key for record in records]
        self._db.among(_END_REDIRECTS, keys)
        known, new = self._current(keys), []
        for record, vector in zip(records, vectors, strict=True):
            if record.key in known:
                self._update(record, vector, known[record.key])
            else:
                new.append((record, vector))
        self._add(new)

    def confirm(self, depths: Mapping[int, int], checked_at: float) -> dict[int, list[str]]:
        """Note that these pages, by key, are as they were. Returns the feeds that they announce."""
        self._db.among(_END_REDIRECTS, depths)
        found = self._db.value_of_each(
            "UPDATE pages SET checked_at = ?, checked_run = ?, seen_run = ?, depth = ?,"
            " checks = checks + 1 WHERE key = ? RETURNING feeds",
            [(checked_at, self._run, self._run, depth, key) for key, depth in depths.items()],
        )
        return {key: (feeds or "").split() for key, feeds in zip(depths, found, strict=True)}

    def renew(self, downloads: Mapping[int, Download]) -> None:
        """Keep the validators of these downloads, by key, which brought the stored pages again."""
        rows = [(*_validators(download), key) for key, download in downloads.items()]
        self._db.execute_many(f"{_SET_VALIDATORS} WHERE key = ?", rows)

    def remove(self, key: int) -> None:
        version = self._db.value("DELETE FROM pages WHERE key = ? RETURNING version", key)
        if version is not None:
            self._retire(version)

    def redirect(self, key: int, target: str) -> None:
        sql = "INSERT INTO redirects VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET target = ?"
        self._db.execute(sql, key, target, target)

    def _current(self, keys: Iterable[int]) -> dict[int, _Current]:
        rows = self._db.among(
            "SELECT key, version, since_run, change, recipe, digest, gist, html IS NOT NULL,"
            " outside, url, title, canonical, vector, links, link_header"
            f" FROM {_CURRENT} WHERE key IN (...)",
            keys,
        )
        return {key: _Current(*row) for key, *row in rows}

    def _add(self, pages: Sequence[tuple[PageRecord, bytes]]) -> None:
        bodies = self._db.value_of_each(_NEW_BODY, [_body(record) for record, _ in pages])
        versions = [
            self._version(record, vector, Change.ADDED, body)
            for (record, vector), body in zip(pages, bodies, strict=True)
        ]
        ids, rows = self._db.value_of_each(_NEW_VERSION, versions), []
        for (record, _), version in zip(pages, ids, strict=True):
            row = record.key, version, *_validators(record), record.depth, record.network
            seen = record.fetched_at, record.fetched_at, self._run
            rows.append((*row, " ".join(record.feeds), *seen))
        self._db.execute_many(
            "INSERT INTO pages (key, version, etag, modified, checksum, masked_checksum, depth,"
            " network, feeds, first_at, checked_at, seen_run)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            rows,
        )

    def _update(self, record: PageRecord, vector: bytes, current: _Current) -> None:
        # Seeds of another site never take a page out of the exports.
        record.outside = record.outside and bool(current.outside)
        version = current.version
        if not self._is_stored(record, vector, current):
            # It counts as changed until the run ends, and the differences of all pages are known.
            change = Change.CHANGED if record.may_have_changed else None
            if current.since_run == self._run and current.change == Change.ADDED:
                change = Change.ADDED
            self._retire(current.version)
            body = self._db.value(_NEW_BODY, *_body(record))
            version = self._db.value(_NEW_VERSION, *self._version(record, vector, change, body))
            self._db.execute("DELETE FROM comparisons WHERE page = ?", record.key)
            if record.comparison:
                row = record.key, version, host_of(record.url), record.comparison
                self._db.execute("INSERT INTO comparisons VALUES (?, ?, ?, ?)", *row)
        self._db.execute(
            f"{_SET_VALIDATORS}, version = ?, depth = ?, checked_at = ?,"
            " checks = checks + 1, checked_run = ?, seen_run = ?, feeds = ? WHERE key = ?",
            *(*_validators(record), version, record.depth, record.fetched_at),
            *(self._run, self._run, " ".join(record.feeds), record.key),
        )

    def _is_stored(self, record: PageRecord, vector: bytes, current: _Current) -> bool:
        """Whether the current version says all that this download does."""
        is_alike = record.content_hash == current.content_hash and not record.comparison
        return (
            (record.digest == current.digest or is_alike)
            and (current.has_html or record.html is None)
            and (self._recipe, vector) == (current.recipe, current.vector)
            and (record.title, record.link) == (current.title, current.link)
            and (record.canonical, record.outside) == (current.canonical, current.outside)
            and canonical(record.url) == canonical(current.url)
            and decompress(record.links) == decompress(current.links)
        )

    def _retire(self, version: int) -> None:
        # A version that began in this very run was never part of a finished one.
        sql = "DELETE FROM versions WHERE id = ? AND since_run = ? RETURNING body, page"
        for body, page in self._db.rows(sql, version, self._run):
            in_use = "SELECT body FROM versions WHERE page = ?"
            delete = f"DELETE FROM bodies WHERE id = ? AND id NOT IN ({in_use})"
            self._db.execute(delete, body, page)
        self._db.execute("UPDATE versions SET until_run = ? WHERE id = ?", self._run, version)

    def _version(self, record: PageRecord, vector: bytes, change: Change | None, body: int) -> Row:
        return (
            *(record.key, self._run, change and change.value, record.url, record.title),
            *(record.language, record.fetched_at, record.digest, record.content_hash),
            *(int(record.outside), record.kept_length, record.stripped_length, self._recipe),
            *(body, vector, record.canonical),
        )


def _body(record: PageRecord) -> Row:
    return record.content_type, record.link, record.links, record.html, record.text


def _validators(page: Download | PageRecord) -> Row:
    return page.etag, page.modified, *(page.checksums or (None, None))


def page_count(db: Database) -> int:
    """How many rows an export would have."""
    return int(db.value("SELECT count(*) FROM versions WHERE until_run IS NULL AND outside = 0"))


def version_count(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM versions"))


def typed_keys(db: Database, url: str) -> list[int]:
    """The pages that a URL from a user may mean: it may lack its scheme, or have redirected."""
    keys: list[int] = []
    for spelling in spellings(url):
        target = db.value("SELECT target FROM redirects WHERE key = ?", url_key(spelling))
        keys += map(url_key, filter(None, (spelling, target)))
    return keys


def stored_links(db: Database, keys: Sequence[int]) -> Iterator[list[str]]:
    """The links that a crawl may follow from each of these stored pages."""
    blobs = db.mapping(f"SELECT key, links FROM {_CURRENT} WHERE key IN (...)", keys)
    return (decompress(blobs[key]).decode().splitlines() if key in blobs else [] for key in keys)


def stored_download(db: Database, key: int) -> Download | None:
    """A page as it last arrived; None if it is unknown or its HTML was not kept."""
    sql = f"SELECT url, html, content_type, fetched_at, etag, modified, link_header FROM {_CURRENT}"
    row = db.row(f"{sql} WHERE key = ? AND html IS NOT NULL", key)
    return Download(row[0], decompress(row[1]), *row[2:]) if row else None


def download_after(db: Database, key: int, run: int) -> Download | None:
    """A page as it stood after a run. Its body is empty if none was kept."""
    row = db.row(
        "SELECT url, versions.id, content_type, fetched_at FROM versions"
        " JOIN bodies ON bodies.id = body"
        " WHERE page = ? AND since_run <= ? AND coalesce(until_run > ?, TRUE)",
        *(key, run, run),
    )
    if row is None:
        return None
    url, version, content_type, fetched_at = row
    html = read(db, Part.HTML, [version]).get(version, b"")
    return Download(url, html, content_type, fetched_at)


def text_lengths(db: Database) -> list[tuple[int, int]]:
    """The stripped and the visible characters of each exported page that has any."""
    return db.rows(
        "SELECT stripped_length, kept_length + stripped_length FROM versions"
        " WHERE until_run IS NULL AND outside = 0 AND kept_length + stripped_length > 0"
    )
