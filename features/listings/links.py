"""The link graph."""

from collections.abc import Iterator
from functools import lru_cache

from sitevec.features.listings import Listing, Record
from sitevec.features.selection import Selection, narrow
from sitevec.features.store.database import Database
from sitevec.features.store.snapshot import Snapshot, read_snapshot
from sitevec.features.store.urls import Redirects

CACHED_URLS = 2**16  # Pages come in the order of their URLs, so their links repeat soon.


def list_links(db: Database, selection: Selection) -> Listing:
    """The links of the chosen pages, wherever they lead."""
    with read_snapshot(db, selection.run, empty=True) as snapshot:
        stored = {page.key: page.url for page in snapshot.pages}
        sources = narrow(snapshot, selection, empty=True)
        return Listing({"source": str, "target": str}, _edges(sources, stored))


def _edges(sources: Snapshot, stored: dict[int, str]) -> Iterator[Record]:
    redirects = Redirects(sources.db)

    @lru_cache(CACHED_URLS)
    def target_of(link: str) -> tuple[int, str]:
        chain = redirects.chain(link)
        # A page is spelt as in its row, so that the graph can be joined with the rows.
        return next(((key, stored[key]) for key in chain if key in stored), [*chain.items()][-1])

    for page, links in zip(sources.pages, sources.links(), strict=True):
        for target in dict(map(target_of, links)).values():
            yield {"source": page.url, "target": target}
