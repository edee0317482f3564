"""The inverted index: for each term, the pages that have it and how often.

It is written in *segments* of some thousand pages, which never change. It is only a cache of the
vectors. `versions` says which pages there are, and the vector of one that no segment has is read
instead, so an index that lags behind makes a search slower and never wrong. It has the terms
of all groups, since picking out those of titles and main texts would double the time to write it.

A segment names a version by its *stamp*, which is its id together with the run that made it. SQLite
may use a deleted version's id again, but only ended runs are indexed, so never in the same run.
"""

import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sitevec.features.base.batches import batched
from sitevec.features.base.errors import StoreError
from sitevec.features.store.compression import compress, decompress
from sitevec.features.store.database import Database
from sitevec.features.store.history import Part, read
from sitevec.features.store.runs import STANDING, current_recipe_id, last_ended_run
from sitevec.features.store.vocabulary import counts_of, unpack

logger = logging.getLogger(__name__)

Numbers = NDArray[np.int64]
Postings = NDArray[np.uint32]  # three rows: terms, rising; their pages' places, rising; the counts

_FEWEST_PAGES = 2000  # Fewer are scanned in a moment, so they wait for more.
# These two bound the memory that it takes to write a segment.
_SEGMENT_PAGES, _SEGMENT_BYTES = 2**14, 2**23
_BLOCK_POSTINGS = 2**12
_LEAST_CURRENT = 0.7  # A segment is written anew when no more than this share of it is current.
_IDS = 2**36  # A stamp is run * _IDS + id.
_CELL = np.dtype("<u4")

_BLOCK = (
    "SELECT postings FROM posting_blocks WHERE segment = ? AND last_term >= ?"
    " ORDER BY last_term LIMIT 1"
)


class _Segment(NamedTuple):
    id: int
    stamps: Numbers
    lengths: Numbers
    languages: NDArray[np.object_]


class Corpus:
    """The pages that stood after a run, or only those with the given versions, in no set order.

    Needs a read transaction.
    """

    def __init__(self, db: Database, run: int, recipe: int, only: Sequence[int] | None) -> None:
        stamps = _standing(db, run, recipe)
        if only is not None:
            stamps = stamps[np.isin(stamps % _IDS, only)]
        segments = _segments(db)
        self._db = db
        self._wanted = {segment.id: _among(segment.stamps, stamps) for segment in segments}
        self._unindexed = _unindexed(stamps, segments)
        parts = [[array[self._wanted[number]] for array in arrays] for number, *arrays in segments]
        parts.append(_arrays(self._unindexed, *_describe(db, self._unindexed)))
        stamps, lengths, languages = map(np.concatenate, zip(*parts, strict=True))
        self.versions: Numbers = stamps % _IDS
        self.lengths: Numbers = lengths  # of the title and the main text, in characters
        self.languages: list[str | None] = languages.tolist()

    def counts(self, terms: Sequence[int]) -> NDArray[np.float32]:
        """A row for each page and a column for each term."""
        parts = [self._indexed_counts(segment, terms) for segment in self._wanted]
        for vectors in _vectors(self._db, self._unindexed):
            parts.append(counts_of(vectors, terms))
        return np.concatenate([np.empty((0, len(terms))), *parts], dtype=np.float32)

    def _indexed_counts(self, segment: int, terms: Sequence[int]) -> Numbers:
        is_wanted = self._wanted[segment]
        table = np.zeros((len(is_wanted), len(terms)), np.int64)
        asked = [(segment, term) for term in terms] if is_wanted.any() else []
        for column, block in enumerate(self._db.value_of_each(_BLOCK, asked)):
            if block is not None:
                places, counts = _postings_in(block, terms[column])
                table[places, column] = counts
        return table[is_wanted]


def update_index(db: Database) -> None:
    """For whoever holds the run lock, once its work is committed. Nothing is lost if this fails."""
    try:
        write_segments(db)
    except StoreError as error:
        logger.warning("%s; `search` is slower until a run has completed its index", error)


def write_segments(db: Database) -> None:
    """Index the current pages of the runs that have ended.

    Outside a transaction each segment commits by itself, so a killed process keeps what it did.
    """
    current, segments = _standing(db, last_ended_run(db), current_recipe_id(db)), []
    for segment in _segments(db):
        if _among(segment.stamps, current).mean() > _LEAST_CURRENT:
            segments.append(segment)
        else:
            _drop_segment(db, segment.id)
    waiting = _unindexed(current, segments)
    while len(waiting) >= _FEWEST_PAGES:
        waiting = waiting[_add_segment(db, waiting[:_SEGMENT_PAGES]) :]


def clear_index(db: Database) -> None:
    """For the transaction that changes vectors."""
    db.execute("DELETE FROM posting_blocks")
    db.execute("DELETE FROM segments")


def drop_forgotten(db: Database) -> None:
    """For the transaction that deletes versions: no segment keeps the words of one."""
    stored = _stamps(db, "FROM versions")
    for segment in _segments(db):
        if not _among(segment.stamps, stored).all():
            _drop_segment(db, segment.id)


def _standing(db: Database, run: int, recipe: int) -> Numbers:
    return _stamps(db, f"{STANDING} AND recipe = ?", run, run, recipe)


def _stamps(db: Database, versions: str, *parameters: int) -> Numbers:
    """Rising. `versions` is a FROM clause."""
    sql = f"SELECT {db.joined(f'since_run * {_IDS} + id')} {versions}"
    return np.sort(np.fromstring(db.value(sql, *parameters) or "", np.int64, sep=","))


def _among(stamps: Numbers, rising: Numbers) -> NDArray[np.bool_]:
    return rising.searchsorted(stamps, "right") > rising.searchsorted(stamps)


def _unindexed(stamps: Numbers, segments: Iterable[_Segment]) -> list[int]:
    indexed = np.sort(np.concatenate([stamps[:0], *(segment.stamps for segment in segments)]))
    return [*stamps[~_among(stamps, indexed)].tolist()]


def _describe(db: Database, stamps: list[int]) -> tuple[list[int], list[str | None]]:
    """The length and the language of each."""
    sql = "SELECT id, kept_length + length(title), language FROM versions WHERE id IN (...)"
    versions = [stamp % _IDS for stamp in stamps]
    rows = {row[0]: row for row in db.among(sql, versions)}
    return [rows[each][1] for each in versions], [rows[each][2] for each in versions]


def _vectors(db: Database, stamps: list[int]) -> Iterator[list[bytes]]:
    for versions in batched((stamp % _IDS for stamp in stamps), 500):
        yield [*map(read(db, Part.VECTOR, versions).__getitem__, versions)]


def _arrays(stamps: list[int], lengths: list[int], languages: list[str | None]) -> list[Any]:
    return [np.array(stamps, np.int64), np.array(lengths, np.int64), np.array(languages, object)]


def _segments(db: Database) -> list[_Segment]:
    rows = db.rows("SELECT id, pages FROM segments")
    return [_Segment(number, *_arrays(*json.loads(decompress(pages)))) for number, pages in rows]


def _drop_segment(db: Database, segment: int) -> None:
    with db.writing(alone=False):
        db.execute("DELETE FROM posting_blocks WHERE segment = ?", segment)
        db.execute("DELETE FROM segments WHERE id = ?", segment)


def _add_segment(db: Database, stamps: list[int]) -> int:
    """Of as many of the first pages as fit. Returns how many."""
    vectors: list[bytes] = []
    for some in _vectors(db, stamps):
        vectors += some
        if sum(map(len, vectors)) > _SEGMENT_BYTES:
            break
    stamps, blocks = stamps[: len(vectors)], list(_blocks(_invert(vectors)))
    pages = compress(json.dumps([stamps, *_describe(db, stamps)]).encode())
    with db.writing(alone=False):
        segment = db.value("INSERT INTO segments (pages) VALUES (?) RETURNING id", pages)
        rows = [(segment, *block) for block in blocks]
        db.execute_many("INSERT INTO posting_blocks VALUES (?, ?, ?)", rows)
    return len(stamps)


def _invert(vectors: list[bytes]) -> Postings:
    ids, counts = zip(*map(unpack, vectors), strict=True)
    places = np.arange(len(ids), dtype=_CELL).repeat([len(each) for each in ids])
    # Sorting each term together with its position is several times as fast as `argsort`.
    pairs = np.concatenate(ids, dtype="<u8") << 32 | np.arange(len(places), dtype=_CELL)
    pairs.sort()
    order, terms = pairs.view(_CELL).reshape(-1, 2).T
    return np.stack([terms, places[order], np.concatenate(counts, dtype=_CELL)[order]])


def _blocks(postings: Postings) -> Iterator[tuple[int, bytes]]:
    """Each with its last term. No term's postings are split between two."""
    terms = postings[0]
    cuts = {*terms.searchsorted(terms[::_BLOCK_POSTINGS]).tolist(), len(terms)}
    for start, stop in pairwise(sorted(cuts)):
        # Small numbers compress well, the more so with their high bytes, all zero, side by side.
        block = postings[:, start:stop].astype(_CELL)
        block[:2, 1:] = np.diff(block[:2])
        np.copyto(block[1], postings[1, start:stop], where=block[0] > 0)
        planes = block.view(np.uint8).reshape(3, -1, _CELL.itemsize).swapaxes(1, 2)
        yield int(terms[stop - 1]), compress(planes.tobytes())


def _postings_in(block: bytes, term: int) -> tuple[NDArray[np.uint64], NDArray[np.uint32]]:
    """The places in their segment of the pages that have a term, and its count in each."""
    planes = np.frombuffer(decompress(block), np.uint8).reshape(3, _CELL.itemsize, -1)
    term_steps, place_steps, counts = (np.stack([*rows], 1).view(_CELL)[:, 0] for rows in planes)
    is_term = term_steps.cumsum() == term
    return place_steps[is_term].cumsum(), counts[is_term]
