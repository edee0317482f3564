"""Dropping old runs. The current pages and every term id stay."""

from sitevec.features.store.database import Database
from sitevec.features.store.origins import forget_origins
from sitevec.features.store.ratings import forget_ratings
from sitevec.features.store.runs import find_run


def forget_runs(db: Database, keep: int) -> tuple[int, int]:
    """Keep the latest `keep` runs. Returns how many runs and page versions were dropped."""
    with db.writing():
        oldest = find_run(db, None).id - keep + 1
        # What the oldest kept run replaced stays, so that its changes can still be listed.
        versions = db.execute("DELETE FROM versions WHERE until_run < ?", oldest)
        unused = "SELECT id FROM bodies EXCEPT SELECT body FROM versions"
        db.execute(f"DELETE FROM bodies WHERE id IN ({unused})")
        forget_ratings(db, oldest)
        forget_origins(db, oldest)
        db.execute("DELETE FROM tallies WHERE run < ?", oldest)
        db.execute("DELETE FROM earlier_urls WHERE until_run <= ?", oldest)
        db.execute("DELETE FROM set_aside WHERE run < ?", oldest)
        db.execute("DELETE FROM site_changes WHERE run < ?", oldest)
        runs = db.execute("DELETE FROM runs WHERE id < ?", oldest)
    return runs, versions
