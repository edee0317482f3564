"""History at little cost for pages whose noise differs on every visit.

Such a page keeps one version, which has the latest vector. Each run leaves a patch with the few
counts that it replaced, so the matrix of any earlier run can still be made.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate
from typing import Any

from sitevec.features.store.database import Database
from sitevec.features.store.vectors import pack, unpack

_ROW = ("title", "language", "outside", "recipe", "canonical")
_LATEST = ("url", "fetched_at", "digest", "vector", "gist", "kept_length", "stripped_length")


def fold(db: Database, run: int, earlier: int, version: int) -> bool:
    """Make one version of two that share a body. False if more than their noise differs."""
    sql = f"SELECT {', '.join(_LATEST + _ROW)} FROM versions WHERE id = ?"
    (old,), (new,) = db.rows(sql, earlier), db.rows(sql, version)
    if old[len(_LATEST) :] != new[len(_LATEST) :]:
        return False
    url, fetched_at, digest, vector = old[:4]
    then, now = _counts(vector), _counts(new[3])
    counts = _encoded({term: then.get(term, 0) for term, _ in then.items() ^ now.items()})
    patch = earlier, run, None if url == new[0] else url, fetched_at, digest, counts
    db.execute("INSERT INTO patches VALUES (?, ?, ?, ?, ?, ?)", *patch)
    db.execute("DELETE FROM versions WHERE id = ?", version)
    assignments = ", ".join(f"{column} = ?" for column in _LATEST)
    sql = f"UPDATE versions SET until_run = NULL, {assignments} WHERE id = ?"
    db.execute(sql, *new[: len(_LATEST)], earlier)
    return True


def vectors_after(db: Database, run: int, vectors: Mapping[int, bytes]) -> dict[int, bytes]:
    """The vectors of some versions, by their ids, as they were after a run."""
    sql = "SELECT version, counts FROM patches WHERE run > ? AND counts IS NOT NULL"
    patched: dict[int, dict[int, int]] = {}
    for version, blob in db.among(f"{sql} AND version IN (...) ORDER BY run DESC", vectors, run):
        if version not in patched:
            patched[version] = _counts(vectors[version])
        patched[version] |= _decoded(blob)
    return {**vectors, **{version: _packed(counts) for version, counts in patched.items()}}


def downloads_after(db: Database, run: int, versions: Iterable[int]) -> dict[int, dict[str, Any]]:
    """The `fetched_at`, `digest` and `url` after a run, of the versions in which they moved on."""
    found: dict[int, dict[str, Any]] = {}
    sql = "SELECT version, url, fetched_at, digest FROM patches WHERE run > ? AND version IN (...)"
    for version, url, fetched_at, digest in db.among(f"{sql} ORDER BY run DESC", versions, run):
        found.setdefault(version, {}).update(fetched_at=fetched_at, digest=digest)
        found[version] |= {"url": url} if url else {}
    return found


def all_patches(db: Database) -> Iterator[bytes]:
    """As vectors. They have the terms that versions had only in earlier runs."""
    rows = db.stream("SELECT counts FROM patches WHERE counts IS NOT NULL")
    return (_packed(_decoded(blob)) for (blob,) in rows)


def _counts(vector: bytes) -> dict[int, int]:
    ids, counts = unpack(vector)
    return dict(zip(ids.tolist(), counts.tolist(), strict=True))


def _packed(counts: dict[int, int]) -> bytes:
    ids = [term for term, count in counts.items() if count]
    return pack(ids, [counts[term] for term in ids])


def _encoded(counts: dict[int, int]) -> bytes:
    """The step to each term's id, and its count, as LEB128. A patch is too short to compress."""
    blob, last = bytearray(), 0
    for term in sorted(counts):
        for number in (term - last, counts[term]):
            while number > 127:
                blob.append(number & 127 | 128)
                number >>= 7
            blob.append(number)
        last = term
    return bytes(blob)


def _decoded(blob: bytes) -> dict[int, int]:
    numbers, number, shift = [], 0, 0
    for byte in blob:
        number, shift = number | (byte & 127) << shift, shift + 7
        if byte < 128:
            numbers.append(number)
            number = shift = 0
    return dict(zip(accumulate(numbers[::2]), numbers[1::2], strict=False))
