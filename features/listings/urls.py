"""The link graph, and the URLs of a run: how each ended, and which pages link to it."""

import re
from array import array
from bisect import insort
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import lru_cache

from sitevec.features.base.errors import InputError
from sitevec.features.listings import Listing, Record
from sitevec.features.selection import Selection, narrow, select
from sitevec.features.store.database import Database
from sitevec.features.store.runs import find_run
from sitevec.features.store.snapshot import Snapshot, read_snapshot
from sitevec.features.store.urls import MetURL, Redirects, has_urls, met_urls

CACHED_URLS = 2**16  # Pages come in the order of their URLs, so their links repeat soon.

_COLUMNS = {"url": str, "outcome": str, "cause": str, "redirects_to": str, "linked_from": [str]}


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


def list_urls(db: Database, selection: Selection, failed: bool = False) -> Listing:
    """`match` applies to the listed URLs. The other choices keep some pages and their links."""
    run = find_run(db, selection.run)
    if not has_urls(db, run):
        raise InputError(f"the URLs of run {run.id} were not kept: `status` has their counts")
    matches = re.compile(selection.match or "").search
    met = {each.key: each for each in met_urls(db, run, failed) if matches(each.url)}
    with select(db, replace(selection, match=None), empty=True) as snapshot:
        referrers = _referrers(snapshot, met) if met else {}
        if replace(selection, run=None, match=None) != Selection():
            chosen = {page.key for page in snapshot.pages}
            met = {
                key: each
                for key, each in met.items()
                if key in (chosen if each.outcome == "page" else referrers)
            }
        return Listing(_COLUMNS, _records(snapshot, met.values(), referrers))


def _referrers(snapshot: Snapshot, keys: Collection[int]) -> "dict[int, array[int]]":
    """The rows of the pages that link to each URL, or to one that redirects to it."""
    redirects = Redirects(snapshot.db, snapshot.run)

    @lru_cache(CACHED_URLS)
    def reached_by(link: str) -> list[int]:
        return [key for key in redirects.chain(link) if key in keys]

    referrers: dict[int, array[int]] = defaultdict(lambda: array("i"))
    for row, links in enumerate(snapshot.links()):
        for key in set().union(*map(reached_by, links)):
            referrers[key].append(row)
    return referrers


def _records(
    snapshot: Snapshot, met: Collection[MetURL], referrers: "dict[int, array[int]]"
) -> Iterator[Record]:
    pages = snapshot.pages
    for *values, key, found_on, _ in sorted(met):
        linked_from = [pages[row].url for row in referrers.get(key, ())]
        if found_on:
            insort(linked_from, found_on)
        yield dict(zip(_COLUMNS, (*values, linked_from), strict=True))
