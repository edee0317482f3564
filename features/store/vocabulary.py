"""The vocabulary, in which a term's id never changes, and vectors of those ids as bytes."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sitevec.features.base.errors import StoreError
from sitevec.features.base.urls import fingerprint
from sitevec.features.groups import Terms
from sitevec.features.store.database import Database

_ID = np.dtype("<u4")
_COUNT = {width: np.dtype(f"<u{width}") for width in (1, 2, 4)}

_CACHE_BYTES = 96 * 2**20
_ENTRY_BYTES = 130
_IDS_BY_KEY = "SELECT key, id FROM terms WHERE key IN (...)"


def pack(ids: ArrayLike, counts: Iterable[int]) -> bytes:
    term_ids = np.asarray(ids, _ID)
    term_counts = np.minimum(np.fromiter(counts, np.int64), 2**32 - 1)
    order = term_ids.argsort()
    largest = term_counts.max(initial=0)
    width = 1 if largest < 2**8 else 2 if largest < 2**16 else 4
    narrow = term_counts[order].astype(_COUNT[width])
    return bytes([width]) + term_ids[order].tobytes() + narrow.tobytes()


def unpack(
    blob: bytes, terms: int = 2**32
) -> tuple[NDArray[np.uint32], NDArray[np.unsignedinteger]]:
    """The term ids and their counts, as read-only views of the blob. Ids are under `terms`."""
    width = blob[0] if blob and isinstance(blob, bytes) else 0
    if width in _COUNT and not (len(blob) - 1) % (_ID.itemsize + width):
        size = (len(blob) - 1) // (_ID.itemsize + width)
        ids = np.frombuffer(blob, _ID, size, 1)
        # SciPy does not check its indices, and would crash on one that is too high.
        if not size or ids.max() < terms:
            return ids, np.frombuffer(blob, _COUNT[width], size, 1 + ids.nbytes)
    raise StoreError("the store is damaged: a page's vector cannot be read; restore a backup")


def counts_of(blobs: Sequence[bytes], terms: Sequence[int]) -> NDArray[np.int64]:
    """A row for each vector and a column for each term, by one binary search in all at once."""
    data = b"".join([*blobs, bytes(2 * _ID.itemsize)])
    number_at = np.ndarray(len(data) - _ID.itemsize, _ID, data, strides=(1,))  # at every byte
    lengths = np.array([len(blob) for blob in blobs], np.int64)[:, None]
    starts = lengths.cumsum()[:, None] - lengths + 1
    widths = np.frombuffer(data, np.uint8)[starts - 1].astype(np.int64)
    sizes = (lengths - 1) // (_ID.itemsize + widths)
    wanted, low, high = np.array(terms, np.int64), np.zeros((len(blobs), len(terms)), int), sizes
    for _ in range(int(sizes.max(initial=0)).bit_length()):
        middle = (low + high) // 2
        is_before = (middle < high) & (number_at[starts + _ID.itemsize * middle] < wanted)
        low, high = np.where(is_before, middle + 1, low), np.where(is_before, high, middle)
    is_found = (low < sizes) & (number_at[starts + _ID.itemsize * low] == wanted)
    counts = number_at[starts + _ID.itemsize * sizes + widths * low] & (256**widths - 1)
    return np.where(is_found, counts, 0)


class _GroupIds(dict[str, int]):
    """The cached ids of one group's terms.

    A term that is not cached is noted in `unknown`, and gets a negative number for now: -1 for the
    first such term, -2 for the second. `Vocabulary.vectors` then puts the real ids in their places.
    """

    def __init__(self, group: str, unknown: dict[tuple[str, str], int]) -> None:
        self._group, self._unknown = group, unknown

    def __missing__(self, term: str) -> int:
        return self._unknown.setdefault((self._group, term), ~len(self._unknown))


class Vocabulary:
    """Turns groups into vectors. Needs a write transaction, and `clear_cache` after a rollback."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._ids: dict[str, _GroupIds] = {}
        self._unknown: dict[tuple[str, str], int] = {}
        self._cached_bytes = 0

    def vectors(self, pages: Sequence[Mapping[str, Terms]]) -> list[bytes]:
        if self._cached_bytes > _CACHE_BYTES:
            self.clear_cache()
        self._unknown.clear()
        found = list(map(self._look_up, pages))
        learned = np.array(self._learn(), np.int64)
        vectors = []
        for groups, ids in zip(pages, found, strict=True):
            missing = ids < 0
            ids[missing] = learned[~ids[missing]]
            vectors.append(pack(ids, chain(*(terms.values() for terms in groups.values()))))
        return vectors

    def clear_cache(self) -> None:
        self._ids.clear()
        self._cached_bytes = 0

    def _look_up(self, groups: Mapping[str, Terms]) -> NDArray[np.int64]:
        for group in groups.keys() - self._ids.keys():
            self._ids[group] = _GroupIds(group, self._unknown)
        ids = (map(self._ids[group].__getitem__, terms) for group, terms in groups.items())
        return np.fromiter(chain(*ids), np.int64)

    def _learn(self) -> list[int]:
        """The ids of the unknown terms, with one query and one insert for all the pages."""
        if not self._unknown:
            return []
        keys = [term_key(group, term) for group, term in self._unknown]
        stored = self._db.mapping(_IDS_BY_KEY, keys)
        new: dict[int, tuple[int, str, str]] = {}
        for key, (group, term) in zip(keys, self._unknown, strict=True):
            if key not in stored:
                new.setdefault(key, (key, group, term))
        stored |= self._db.append_missing("terms", "key, grp, term", list(new.values()))
        for key, (group, term) in zip(keys, self._unknown, strict=True):
            self._ids[group][term] = stored[key]
            self._cached_bytes += _ENTRY_BYTES + len(term)
        return [stored[key] for key in keys]


def term_key(group: str, term: str) -> int:
    """Terms are indexed by a hash: URLs would make a large index, and overflow PostgreSQL's."""
    return fingerprint(f"{group} {term}")


def term_count(db: Database) -> int:
    return int(db.value("SELECT coalesce(max(id), -1) + 1 FROM terms"))


def name_terms(db: Database, ids: Iterable[int]) -> dict[int, tuple[str, str]]:
    """The group and text of each term id."""
    rows = db.among("SELECT id, grp, term FROM terms WHERE id IN (...)", map(int, ids))
    return {term_id: (group, term) for term_id, group, term in rows}


def terms_by_group(db: Database) -> dict[str, int]:
    return dict(sorted(db.rows("SELECT grp, count(*) FROM terms GROUP BY grp")))


def term_texts(db: Database, ids: Iterable[int]) -> list[str]:
    """In the order of their ids."""
    rows = db.among("SELECT term FROM terms WHERE id IN (...) ORDER BY id", ids)
    return [text for (text,) in rows]


def term_ids(db: Database, names: Iterable[tuple[str, str]]) -> list[int | None]:
    """The id of each group and text."""
    keys = [term_key(group, text) for group, text in names]
    return list(map(db.mapping(_IDS_BY_KEY, keys).get, keys))


def pairs_with(db: Database, letter: str, groups: Iterable[str]) -> list[tuple[int, str]]:
    """The id and group of each term that is this letter and one more. It scans all terms."""
    sql = "SELECT id, grp FROM terms WHERE (term LIKE ? OR term LIKE ?) AND grp IN (...)"
    return list(db.among(sql, groups, f"{letter}_", f"_{letter}"))
