"""What a run found changed on many pages of a host, which is told once."""

from collections.abc import Iterable
from typing import NamedTuple

from sitevec.features.changes.evidence import Note, Subject
from sitevec.features.store.database import Database


class SiteChange(NamedTuple):
    host: str
    note: Note
    pages: int
    example: int  # the key of one of them


def save_site_changes(db: Database, run: int, changes: Iterable[SiteChange]) -> None:
    sql = "INSERT INTO site_changes (run, host, subject, old, new, pages, example)"
    for host, (subject, *texts), pages, example in changes:
        row = run, host, subject.value, *texts, pages, example
        db.execute(f"{sql} VALUES (?, ?, ?, ?, ?, ?, ?)", *row)


def site_changes(db: Database, run: int) -> list[SiteChange]:
    """New scripts from other domains come first."""
    sql = "SELECT host, subject, old, new, pages, example FROM site_changes WHERE run = ?"
    found = (
        SiteChange(host, Note(Subject(subject), old, new), pages, example)
        for host, subject, old, new, pages, example in db.rows(f"{sql} ORDER BY id", run)
    )
    order = list(Subject)
    return sorted(found, key=lambda c: (order.index(c.note.subject), not c.note.after, -c.pages))
