"""What a run added, changed and removed."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from sitevec.features.store.database import Database
from sitevec.features.store.pages import Change
from sitevec.features.store.vectors import unpack
from sitevec.features.store.vocabulary import name_terms

TermsByGroup = dict[str, list[str]]

_SUCCESSOR = "SELECT 1 FROM versions w WHERE w.page = v.page AND w.since_run = v.until_run"
_REMOVED = f"v.outside = 0 AND v.until_run IS NOT NULL AND NOT EXISTS ({_SUCCESSOR})"
_LABELLED = "v.outside = 0 AND v.change IS NOT NULL"


@dataclass(frozen=True)
class PageChange:
    url: str
    change: Change
    title: str
    gained: TermsByGroup
    lost: TermsByGroup


def change_counts(db: Database) -> dict[int, Counter[Change]]:
    """How many pages each run added, changed and removed."""
    counts: dict[int, Counter[Change]] = defaultdict(Counter)
    for run, change, pages in db.rows(
        f"SELECT since_run, change, count(*) FROM versions v WHERE {_LABELLED} GROUP BY 1, 2"
        f" UNION ALL SELECT until_run, 'removed', count(*) FROM versions v WHERE {_REMOVED}"
        " GROUP BY 1"
    ):
        counts[run][Change(change)] = pages
    return counts


def page_changes(db: Database, run: int) -> Iterator[PageChange]:
    """A run's differences from before it, by URL. Needs a read transaction."""
    found = db.rows(
        f"SELECT url, change, title, page FROM versions v WHERE since_run = ? AND {_LABELLED}"
        " UNION ALL SELECT url, 'removed', title, page FROM versions v"
        f" WHERE until_run = ? AND {_REMOVED}",
        *(run, run),
    )
    for url, change, title, page in sorted(found):
        before, after = (_term_ids(db, page, end, run) for end in ("until_run", "since_run"))
        gained, lost = _named(db, after - before), _named(db, before - after)
        yield PageChange(url, Change(change), title, gained, lost)


def _term_ids(db: Database, page: int, end: str, run: int) -> set[int]:
    vector = db.value(f"SELECT vector FROM versions WHERE page = ? AND {end} = ?", page, run)
    return set(unpack(vector)[0].tolist()) if vector else set()


def _named(db: Database, ids: set[int]) -> TermsByGroup:
    terms: TermsByGroup = {}
    for group, term in sorted(name_terms(db, ids).values()):
        terms.setdefault(group, []).append(term)
    return terms
