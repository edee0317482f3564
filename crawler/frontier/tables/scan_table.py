"""The `scanned` table: how far the scan of an archive has got, so that it can be resumed."""

from collections.abc import Iterable, Iterator

from sitevec.features.store.database import Database


def add(db: Database, source: int, captures: Iterable[str]) -> None:
    rows = [(source, capture) for capture in captures]
    with db.writing():
        db.execute_many("INSERT INTO scanned (source, capture) VALUES (?, ?)", rows)


def found(db: Database, source: int) -> Iterator[str]:
    with db.reading():
        for row in db.stream("SELECT capture FROM scanned WHERE source = ? ORDER BY id", source):
            yield row[0]


def clear(db: Database) -> None:
    db.execute("DELETE FROM scanned")
