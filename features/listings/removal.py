"""The pages that `remove` chooses, and erasing them."""

from dataclasses import replace

from sitevec.features.base.errors import InputError, StoreError
from sitevec.features.listings import Listing
from sitevec.features.selection import Selection, select
from sitevec.features.store.database import Database
from sitevec.features.store.postings import update_index
from sitevec.features.store.removal import MatchedPage, erase, has_removed, matching_pages
from sitevec.features.store.runs import take_run_lock

_COLUMNS = {"url": str, "title": str, "versions": int}


def remove_pages(db: Database, selection: Selection, yes: bool) -> Listing:
    """List the chosen pages, and with `yes` erase them. It makes its own transaction."""
    # An empty pattern, as from an unset variable, would choose every page.
    if not selection.match:
        raise InputError("say which pages to remove: --match REGEX")
    if yes:
        take_run_lock(db)
    with db.writing() if yes else db.reading():
        pages = _chosen(db, selection, selection.match)
        if yes and pages:
            erase(db, {page.key for page in pages}, selection.match)
    # Even if nothing matched: an earlier try may have been killed after its commit.
    if yes and has_removed(db):
        try:
            db.purge()
        except StoreError as error:
            unfinished = "the pages are erased, but their bytes stay until this is run again"
            raise StoreError(f"{unfinished}: {error}") from None
        update_index(db)
    return Listing(_COLUMNS, [dict(zip(_COLUMNS, page, strict=False)) for page in pages])


def _chosen(db: Database, selection: Selection, pattern: str) -> list[MatchedPage]:
    pages = matching_pages(db, pattern)
    if replace(selection, match=None) == Selection():
        return pages
    with select(db, selection, empty=True) as snapshot:
        keys = {page.key for page in snapshot.pages}
    return [page for page in pages if page.key in keys]
