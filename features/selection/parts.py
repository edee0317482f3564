"""Keeping a seed that is one stall of a marketplace, or the like, to its own pages."""

from functools import lru_cache

from sitevec.features.base.folders import is_in_part, part_of
from sitevec.features.store.changes import urls_after
from sitevec.features.store.origins import has_several_seeds
from sitevec.features.store.snapshot import Snapshot
from sitevec.features.store.urls import Redirects


def own_parts(snapshot: Snapshot) -> Snapshot:
    """Without the pages that a stall led to outside its folder.

    A lone seed only says where to start, so it keeps all. So does a sitemap or feed.
    """
    db, run = snapshot.db, snapshot.run
    if not has_several_seeds(db, run.id):
        return snapshot
    redirects = Redirects(db, run)

    @lru_cache(2**12)
    def stall_of(seed: str) -> str | None:
        key, landing = redirects.chain(seed).popitem()
        part = part_of(seed, landing)
        return part if part.count("/") > 1 and urls_after(db, run.id, [key]) else None

    stalls = (origin.seed and stall_of(origin.seed) for origin in snapshot.origins)
    pairs = zip(snapshot.pages, stalls, strict=True)
    return snapshot.with_pages(
        page for page, stall in pairs if not stall or is_in_part(page.url, stall)
    )
