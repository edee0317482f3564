"""The store as it stood after one run: its pages in URL order, and their vectors."""

import re
from bisect import bisect
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from sitevec.features.base.batches import batched
from sitevec.features.base.errors import InputError
from sitevec.features.base.scratch import DiskList, Scratch, sorted_on_disk
from sitevec.features.base.urls import fingerprint, spellings
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.groups import check_groups
from sitevec.features.store.database import Database, Row
from sitevec.features.store.history import Part, read
from sitevec.features.store.origins import Origin, origins_after
from sitevec.features.store.pages import typed_keys
from sitevec.features.store.ratings import ratings_after, topic_after
from sitevec.features.store.runs import Run, find_run, newest_recipe, stored_recipe
from sitevec.features.store.sightings import Sighting, sightings
from sitevec.features.store.vocabulary import term_count, unpack

# SciPy is slow to import, and neither a crawl's summary nor most listings need a matrix.
if TYPE_CHECKING:
    from scipy.sparse import csr_array

BATCH_ROWS = 500

# The same versions as `runs.STANDING`, with all their columns.
_STANDING = "FROM versions WHERE since_run <= ? AND coalesce(until_run > ?, TRUE) AND outside = 0"
_PAGES = "SELECT url, title, language, fetched_at, id, digest, page"
_WITH_BODY = "FROM versions JOIN bodies ON bodies.id = body WHERE versions.id IN (...)"

# Copies are worked out on disk, in these tables.
_COPY_TABLES = """
CREATE TABLE page (row INTEGER PRIMARY KEY, key, version, digest, url_length);
CREATE TABLE claim (key, canonical);
CREATE TABLE same_text (row INTEGER PRIMARY KEY, canonical);
CREATE TABLE named (row INTEGER PRIMARY KEY, canonical);
CREATE TABLE first (digest INTEGER PRIMARY KEY, row);
"""
_CLAIMS = """
SELECT page.row, other.row, page.version, other.version FROM claim
JOIN page ON page.key = claim.key JOIN page other ON other.key = claim.canonical
"""
# A canonical page that names another in turn does not count.
_CHOOSE_FIRSTS = """
INSERT INTO named SELECT * FROM same_text WHERE canonical NOT IN (SELECT row FROM same_text);
INSERT OR IGNORE INTO first SELECT digest, row FROM page
ORDER BY digest, row IN (SELECT row FROM named), url_length, row;
"""
# From a page to the first with its bytes, to the page that this one names, to the first again.
_COPIES = """
SELECT page.row, coalesce(last.row, first.row) AS original FROM page
CROSS JOIN first ON first.digest = page.digest
LEFT JOIN named ON named.row = first.row
LEFT JOIN page target ON target.row = named.canonical
LEFT JOIN first last ON last.digest = target.digest
WHERE original != page.row ORDER BY page.row
"""


class StoredPage(NamedTuple):
    url: str
    title: str
    language: str | None
    fetched_at: float
    version: int
    digest: int
    key: int
    relevance: float | None


@dataclass(frozen=True)
class Snapshot:
    """Row `i` of whatever it returns is `pages[i]`, and a column's number is its term's id."""

    db: Database
    run: Run
    recipe: Recipe
    pages: Sequence[StoredPage]

    def copies(self) -> Iterator[tuple[int, int]]:
        """The row of each copy, rising, with its original's.

        That is its canonical page if the main text is the same, else the shortest URL of its bytes.
        """

        def text_hashes(versions: set[int]) -> dict[int, int]:
            texts = read(self.db, Part.TEXT, versions)
            return {version: fingerprint(texts.get(version, b"")) for version in versions}

        pages = ((page.key, page.version, page.digest, len(page.url)) for page in self.pages)
        sql = f"SELECT page, canonical {_STANDING} AND canonical IS NOT NULL AND kept_length > 0"
        return find_copies(pages, self.db.stream(sql, self.run.id, self.run.id), text_hashes)

    @property
    def origins(self) -> Iterator[Origin]:
        """Each page's seed and labels."""
        for keys in batched((page.key for page in self.pages), BATCH_ROWS):
            yield from origins_after(self.db, self.run.id, keys)

    @property
    def sightings(self) -> Iterator[Sighting]:
        """When each page was last downloaded or confirmed."""
        for pages in batched(self.pages, BATCH_ROWS):
            yield from sightings(self.db, self.run.id, {p.key: p.fetched_at for p in pages})

    @cached_property
    def width(self) -> int:
        """How many terms the vocabulary held."""
        db, run = self.db, self.run.id
        # A `reextract` that is under way, or was stopped, has added terms that no page has yet.
        if run == find_run(db, None).id and not db.rows("SELECT 1 FROM reextracted LIMIT 1"):
            return term_count(db)
        # Extracting its pages again may have given them terms that came later.
        versions = (version for (version,) in db.stream(f"SELECT id {_STANDING}", run, run))
        batches = (read(db, Part.VECTOR, batch) for batch in batched(versions, BATCH_ROWS))
        vectors = (blob for batch in batches for blob in batch.values())
        in_use = (int(last) + 1 for blob in vectors for last in unpack(blob)[0][-1:])
        return max(int(db.value("SELECT terms FROM runs WHERE id = ?", run) or 0), *in_use, 0)

    @cached_property
    def groups(self) -> tuple[str, ...]:
        return self.recipe.group_names

    @cached_property
    def term_groups(self) -> NDArray[np.int16]:
        """Each term's place in `groups`; -1 for a group that the recipe no longer has."""
        places = {group: place for place, group in enumerate(self.groups)}
        rows = self.db.stream("SELECT grp FROM terms WHERE id < ? ORDER BY id", self.width)
        return np.fromiter((places.get(group, -1) for (group,) in rows), np.int16)

    def where(self, test: Callable[[StoredPage], object]) -> Self:
        """The same snapshot, with only the pages that pass."""
        return self.with_pages(filter(test, self.pages))

    def with_pages(self, pages: Iterable[StoredPage]) -> Self:
        """The same snapshot with some of its pages, in any order; on disk if its own are."""
        on_disk = isinstance(self.pages, DiskList)
        return replace(self, pages=DiskList(pages, StoredPage._make) if on_disk else list(pages))

    def places(self, groups: Collection[str]) -> list[int]:
        """Where the named groups stand in `groups`."""
        check_groups(groups, self.groups)
        return [self.groups.index(group) for group in groups]

    def counts(self, groups: Collection[str], rows: Sequence[int] | None = None) -> "csr_array":
        """The raw counts of some groups. The columns of the other groups are empty."""
        from scipy.sparse import vstack

        wanted = np.isin(self.term_groups, self.places(groups))
        parts = []
        for batch in self.batches(rows):
            batch.data *= wanted[batch.indices]
            batch.eliminate_zeros()
            parts.append(batch.copy())  # a copy lets go of the room that the zeros took
        return vstack(parts, format="csr")

    def batches(self, rows: Sequence[int] | None = None) -> Iterator["csr_array"]:
        """The raw counts of all groups, `BATCH_ROWS` rows at a time."""
        from scipy.sparse import csr_array

        for vectors in batched(self._read(Part.VECTOR, rows), BATCH_ROWS):
            ids, counts = zip(*(unpack(each or b"", self.width) for each in vectors), strict=True)
            ends = np.cumsum([0, *map(len, ids)], dtype=np.int32)
            data = np.concatenate(counts, dtype=np.float32)
            indices = np.concatenate(ids, dtype=np.int32)
            yield csr_array((data, indices, ends), shape=(len(ids), self.width))

    def links(self, rows: Sequence[int] | None = None) -> Iterator[list[str]]:
        """The links that a crawl may follow from each page."""
        return ((links or b"").decode().splitlines() for links in self._read(Part.LINKS, rows))

    def html(self, rows: Sequence[int] | None = None) -> Iterator[tuple[bytes, str] | None]:
        """Each page's bytes and content type; None where no HTML was kept."""
        for versions in self._versions(rows, 20):
            found = read(self.db, Part.HTML, versions)
            types = self.db.mapping(f"SELECT versions.id, content_type {_WITH_BODY}", versions)
            yield from ((found[each], types[each]) if each in found else None for each in versions)

    def link_headers(self) -> Iterator[str]:
        for versions in self._versions(None, 500):
            found = self.db.mapping(f"SELECT versions.id, link_header {_WITH_BODY}", versions)
            yield from (found[each] for each in versions)

    def texts(self, rows: Sequence[int] | None = None) -> Iterator[str | None]:
        """Each page's main text; None where neither it nor the HTML was kept."""
        return (None if text is None else text.decode() for text in self._read(Part.TEXT, rows, 50))

    def row_of(self, url: str) -> int:
        """The row of a URL that a user typed, perhaps without a scheme or before a redirect."""
        if not (meant := spellings(url)):
            raise InputError(f"{url!r} is not an http(s) URL")
        rows = {page.key: row for row, page in enumerate(self.pages)}
        for key in typed_keys(self.db, url):
            if key in rows:
                return rows[key]
        nearest = _nearest(meant[0], [page.url for page in self.pages])
        raise InputError(f"{self.db.name} has no page {url}; the nearest is {nearest}")

    def _read(
        self, part: Part, rows: Sequence[int] | None, at_once: int = BATCH_ROWS
    ) -> Iterator[bytes | None]:
        for versions in self._versions(rows, at_once):
            yield from map(read(self.db, part, versions).get, versions)

    def _versions(self, rows: Sequence[int] | None, at_once: int) -> Iterator[Sequence[int]]:
        pages = self.pages if rows is None else map(self.pages.__getitem__, rows)
        return batched((page.version for page in pages), at_once)


@contextmanager
def read_snapshot(
    db: Database, run: int | None = None, *, empty: bool = False, on_disk: bool = False
) -> Iterator[Snapshot]:
    """The store after a run, by default the latest. A live crawl does not disturb it.

    It is an error that it holds no pages, unless `empty` allows it. With `on_disk` the list
    of pages takes no memory, and is slower to read.
    """
    with db.reading():
        found = find_run(db, run)
        yield snapshot_of(db, found, newest_recipe(db, found.id, empty=empty), on_disk=on_disk)


def snapshot_of(
    db: Database, run: Run, recipe: int, only: Iterable[int] | None = None, *, on_disk: bool = False
) -> Snapshot:
    """Of all the pages, or only those with the given versions. Needs a read transaction."""
    if only is None:
        rows = db.stream(f"{_PAGES} {_STANDING} AND recipe = ?", run.id, run.id, recipe)
    else:
        rows = iter(db.among(f"{_PAGES} FROM versions WHERE id IN (...)", only))
    pages = _in_order(_rated(db, run.id, rows), on_disk)
    return Snapshot(db, run, stored_recipe(db, recipe) or Recipe(), pages)


def versions_matching(db: Database, run: int, pattern: str) -> list[int]:
    """Those whose URL it finds, of the pages after a run. Far quicker than a whole snapshot."""
    matches, rows = re.compile(pattern).search, db.rows(f"SELECT id, url {_STANDING}", run, run)
    return [version for version, url in rows if matches(url)]


def _rated(db: Database, run: int, pages: Iterable[Row]) -> Iterator[StoredPage]:
    topic = topic_after(db, run)
    for rows in batched(pages, BATCH_ROWS):
        ratings = {} if topic is None else ratings_after(db, run, topic, (row[-1] for row in rows))
        yield from (StoredPage._make((*row, ratings.get(row[-1]))) for row in rows)


def _in_order(pages: Iterable[StoredPage], on_disk: bool) -> Sequence[StoredPage]:
    """By URL. They are sorted here, because the order of a database follows its locale."""
    if on_disk:
        return DiskList(sorted_on_disk(pages, 1), StoredPage._make)
    return sorted(pages)


def find_copies(
    pages: Iterable[Row],
    claims: Iterable[Row],
    text_hashes: Callable[[set[int]], dict[int, int]],
) -> Iterator[tuple[int, int]]:
    """The row of each copy, rising, with that of its original.

    `pages` are the key, version, digest and URL's length of each row, and `claims` pair a page's
    key with that of the page it calls canonical. `text_hashes` maps versions to their main texts.
    """
    scratch = Scratch()
    scratch.execute(_COPY_TABLES)
    scratch.fill("page", ((row, *page) for row, page in enumerate(pages)))
    if scratch.fill("claim", claims):
        scratch.execute("CREATE INDEX page_by_key ON page (key)")
        for pairs in batched(scratch.stream(_CLAIMS), 250):
            texts = text_hashes({version for pair in pairs for version in pair[2:]})
            scratch.fill("same_text", (p[:2] for p in pairs if texts[p[2]] == texts[p[3]]))
    scratch.execute(_CHOOSE_FIRSTS)
    return scratch.stream(_COPIES)


def _nearest(url: str, urls: list[str]) -> str:
    """The closest spelling among a URL's neighbours in the sorted list."""
    places = [bisect(urls, spelling) for spelling in spellings(url.partition("://")[2])]
    around = [near for place in places for near in urls[max(place - 50, 0) : place + 50]]
    return get_close_matches(url[:200], around, n=1, cutoff=0)[0]
