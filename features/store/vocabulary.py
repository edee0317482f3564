"""The global vocabulary: it only grows, and a term's id never changes."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from sitevec.features.base.urls import fingerprint
from sitevec.features.groups import Terms
from sitevec.features.store.database import Database
from sitevec.features.store.vectors import pack

_CACHE_BYTES = 96 * 2**20
_ENTRY_BYTES = 130
_IDS_BY_KEY = "SELECT key, id FROM terms WHERE key IN (...)"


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
