"""Reading and shrinking what a version holds: its vector, links, HTML and main text.

A page's current version is stored whole. When a run replaces it, each of these is stored again as a
*delta*: compressed with the next version's as the dictionary, so that only what differs takes room.
Deltas point forward in time, so old versions can be dropped without touching the others.
"""

from collections.abc import Iterable, Iterator
from enum import StrEnum

from sitevec.features.base.batches import batched
from sitevec.features.base.errors import StoreError
from sitevec.features.base.urls import fingerprint
from sitevec.features.store.compression import compress_against, decompress
from sitevec.features.store.database import Database

# A delta is this byte, with which no vector and no Zstandard frame begins, then the id of the
# version that it was compressed against, then a Zstandard frame.
_MARK = b"\0"
_HEAD = 9
# A delta is read through all later ones up to a whole version, so one in so many stays whole.
_WHOLE_EVERY = 32

# Versions with and without HTML are never chained, since `reextract` rewrites only the former.
_SUCCESSIONS = (
    "SELECT old.id, old.body, new.id, new.body FROM versions old"
    " JOIN versions new ON new.page = old.page AND new.since_run = old.until_run"
    " JOIN bodies a ON a.id = old.body JOIN bodies b ON b.id = new.body"
    " WHERE (a.html IS NULL) = (b.html IS NULL)"
)


class Part(StrEnum):
    """The values are the names of columns."""

    VECTOR = "vector"
    LINKS = "links"
    HTML = "html"
    TEXT = "text"


def read(db: Database, part: Part, versions: Iterable[int]) -> dict[int, bytes]:
    """That part of each version, uncompressed. A version that did not keep it is left out."""
    blobs = _stored(db, part, versions)
    wanted, latest = list(blobs), blobs
    while bases := {base for blob in latest.values() if (base := _base(blob))} - blobs.keys():
        latest = _stored(db, part, bases)
        if latest.keys() != bases:
            raise StoreError("the store is damaged: a page's history has a gap; restore a backup")
        blobs |= latest
    return {version: _restored(part, version, blobs) for version in wanted}


def read_all(db: Database, part: Part) -> Iterator[bytes]:
    """Of every version, the earliest runs first."""
    rows = db.stream("SELECT id FROM versions ORDER BY since_run, id")
    for versions in batched((version for (version,) in rows), 500):
        found = read(db, part, versions)
        yield from (found[version] for version in versions if version in found)


def shrink(db: Database, run: int | None = None, parts: Iterable[Part] = Part) -> None:
    """Turn the versions that a run replaced, or that any did, into deltas."""
    which, given = ("", ()) if run is None else ("AND old.until_run = ?", (run,))
    # The oldest go first, while the versions after them are still whole and quick to read.
    successions = db.rows(f"{_SUCCESSIONS} {which} ORDER BY old.since_run, old.id", *given)
    for old, old_body, new, new_body in successions:
        if fingerprint(str(old)) % _WHOLE_EVERY == 0:
            continue
        # In formats 1 and 2, versions that differed only in their noise share one body.
        for part in (p for p in parts if p is Part.VECTOR or old_body != new_body):
            if len(pair := read(db, part, (old, new))) == 2:
                table, row = ("versions", old) if part is Part.VECTOR else ("bodies", old_body)
                blob = delta(pair[old], new, pair[new])
                db.execute(f"UPDATE {table} SET {part} = ? WHERE id = ?", blob, row)
        db.repack("versions", old)
        db.repack("bodies", old_body)


def delta(data: bytes, base_version: int, base: bytes) -> bytes:
    return _MARK + base_version.to_bytes(_HEAD - 1) + compress_against(data, base)


def _stored(db: Database, part: Part, versions: Iterable[int]) -> dict[int, bytes]:
    tables = "versions" if part is Part.VECTOR else "versions JOIN bodies ON bodies.id = body"
    sql = f"SELECT versions.id, {part} FROM {tables} WHERE {part} IS NOT NULL"
    return db.mapping(f"{sql} AND versions.id IN (...)", versions)


def _base(blob: bytes) -> int:
    """The version that a delta was compressed against, or 0 for a blob that is whole."""
    return int.from_bytes(blob[1:_HEAD]) if isinstance(blob, bytes) and blob[:1] == _MARK else 0


def _restored(part: Part, version: int, blobs: dict[int, bytes]) -> bytes:
    deltas: list[bytes] = []
    blob = blobs[version]
    # No chain is longer than that, unless damage has made a loop of it.
    while (base := _base(blob)) and len(deltas) < len(blobs):
        deltas.append(blob[_HEAD:])
        blob = blobs[base]
    data = blob if part is Part.VECTOR else decompress(blob)
    for each in reversed(deltas):
        data = decompress(each, data)
    return data
