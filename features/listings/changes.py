"""What a run changed: across a site, on each page, and if asked for, in their noise."""

from collections.abc import Iterable, Iterator

from sitevec.features.changes.records import PageChange, RunChanges, SiteChange
from sitevec.features.changes.settlement import Passage
from sitevec.features.listings import Listing, Record
from sitevec.features.store.database import Database
from sitevec.features.store.runs import find_run

_COLUMNS = {
    "url": str,
    "change": str,
    "title": str,
    "gained": dict,
    "lost": dict,
    "diff": [{"before": str, "after": str}],
    "pages": int,
}


def has_news(db: Database, run: int) -> bool:
    """Whether a run found anything that is worth a notification."""
    changes = RunChanges(db, run)
    return any(each.is_news for each in changes.of_sites()) or any(changes.of_pages(terms=False))


def list_changes(db: Database, run: int | None = None, noise: bool = False) -> Listing:
    changes = RunChanges(db, find_run(db, run).id)
    return listing_of(changes.of_sites(), changes.of_pages(noise=noise), noise)


def listing_of(sites: Iterable[SiteChange], pages: Iterable[PageChange], noise: bool) -> Listing:
    """Only a site's record has `pages`. With `noise`, all have a `reason`."""

    def records() -> Iterator[Record]:
        for site in sites:
            record = _record(PageChange(site.home, "site", site.sentence, [site.note[1:]]))
            yield record | {"pages": site.pages} | ({"reason": None} if noise else {})
        for page in pages:
            yield _record(page) | ({"reason": page.reason} if noise else {})

    return Listing(_COLUMNS | ({"reason": str} if noise else {}), records())


def _record(change: PageChange) -> Record:
    keys = "url", "change", "title", "gained", "lost"
    return {key: getattr(change, key) for key in keys} | {"diff": _diff(change.passages)}


def _diff(passages: list[Passage]) -> list[Record] | None:
    return [{"before": before, "after": after} for before, after in passages] or None
