"""The global vocabulary: it only grows, and a term's id never changes."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import filterfalse

from sitevec.features.base.urls import fingerprint
from sitevec.features.groups import Terms
from sitevec.features.store.database import Database
from sitevec.features.store.vectors import pack

_CACHE_BYTES = 96 * 2**20
_ENTRY_BYTES = 130
_IDS_BY_KEY = "SELECT key, id FROM terms WHERE key IN (...)"


class Vocabulary:
    """Turns groups into vectors. Needs a write transaction, and `clear_cache` after a rollback."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._ids: defaultdict[str, dict[str, int]] = defaultdict(dict)
        self._cached_bytes = 0

    def vectors(self, pages: Sequence[Mapping[str, Terms]]) -> list[bytes]:
        if self._cached_bytes > _CACHE_BYTES:
            self.clear_cache()
        self._learn(pages)
        return [self._vector(groups) for groups in pages]

    def clear_cache(self) -> None:
        self._ids.clear()
        self._cached_bytes = 0

    def _learn(self, pages: Sequence[Mapping[str, Terms]]) -> None:
        """Give every term an id, with one query and one insert for all the pages."""
        unknown: dict[tuple[str, str], None] = {}
        for groups in pages:
            for group, terms in groups.items():
                for term in filterfalse(self._ids[group].__contains__, terms):
                    unknown[group, term] = None
        if not unknown:
            return
        keys = [term_key(group, term) for group, term in unknown]
        stored = self._db.mapping(_IDS_BY_KEY, keys)
        next_id = term_count(self._db)
        new: list[tuple[int, int, str, str]] = []
        for key, (group, term) in zip(keys, unknown, strict=True):
            if key not in stored:
                stored[key] = next_id + len(new)
                new.append((stored[key], key, group, term))
            self._ids[group][term] = stored[key]
            self._cached_bytes += _ENTRY_BYTES + len(term)
        self._db.execute_many("INSERT INTO terms (id, key, grp, term) VALUES (?, ?, ?, ?)", new)

    def _vector(self, groups: Mapping[str, Terms]) -> bytes:
        ids: list[int] = []
        counts: list[int] = []
        for group, terms in groups.items():
            ids += map(self._ids[group].__getitem__, terms)
            counts += terms.values()
        return pack(ids, counts)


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
