"""Taking back what the current run has stored, when it turns out not to be the site's own."""

from collections.abc import Iterable

from sitevec.features.store.database import Database
from sitevec.features.store.pages import Change

_OF_THIS_RUN = "FROM versions WHERE since_run = ? AND page IN (...)"


def added_among(db: Database, run: int, keys: Iterable[int]) -> set[int]:
    """Those of the pages that were not in the store before this run."""
    sql = f"SELECT page, change {_OF_THIS_RUN}"
    return {page for page, change in db.among(sql, keys, run) if change == Change.ADDED}


def undo(db: Database, run: int, keys: Iterable[int]) -> list[int]:
    """Put pages back as they were before this run. Returns those that had changed."""
    rows = db.among(f"SELECT page, id, body {_OF_THIS_RUN}", keys, run)
    for page, version, body in rows:
        db.execute("DELETE FROM versions WHERE id = ?", version)
        in_use = "SELECT body FROM versions WHERE page = ?"
        db.execute(f"DELETE FROM bodies WHERE id = ? AND id NOT IN ({in_use})", body, page)
        sql = "UPDATE versions SET until_run = NULL WHERE page = ? AND until_run = ? RETURNING id"
        if (earlier := db.value(sql, page, run)) is None:
            db.execute("DELETE FROM pages WHERE key = ?", page)
        else:
            # With the validators of the reply that is taken back, a 304 would confirm it.
            sql = "UPDATE pages SET version = ?, etag = NULL, modified = NULL WHERE key = ?"
            db.execute(sql, earlier, page)
    return [page for page, _, _ in rows]
