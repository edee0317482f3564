"""The pages that a run added, changed and removed."""

from sitevec.features.listings import Listing
from sitevec.features.store.changes import PageChange, page_changes
from sitevec.features.store.database import Database
from sitevec.features.store.runs import find_run

COLUMNS = {
    "url": str,
    "change": str,
    "title": str,
    "gained": dict,
    "lost": dict,
    "diff": [{"before": str, "after": str}],
}


def has_news(db: Database, run: int) -> bool:
    """Whether a run found anything that is worth a notification."""
    return any(page_changes(db, run, terms=False))


def list_changes(db: Database, run: int | None = None) -> Listing:
    return Listing(COLUMNS, map(PageChange.record, page_changes(db, find_run(db, run).id)))
