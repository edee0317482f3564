"""What a run added, changed and removed."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from sitevec.features.base.errors import LimitError
from sitevec.features.changes.rules import Rules
from sitevec.features.extraction import Extraction
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.html.page import Page
from sitevec.features.store.compression import decompress
from sitevec.features.store.database import Database
from sitevec.features.store.pages import Change
from sitevec.features.store.patches import vectors_after
from sitevec.features.store.vectors import unpack
from sitevec.features.store.verdicts import judging, packed_diff
from sitevec.features.store.vocabulary import name_terms

TermsByGroup = dict[str, list[str]]
Passage = dict[str, str | None]  # `before` and `after`

_SUCCESSOR = "SELECT 1 FROM versions w WHERE w.page = v.page AND w.since_run = v.until_run"
_REMOVED = f"v.outside = 0 AND v.until_run IS NOT NULL AND NOT EXISTS ({_SUCCESSOR})"
_LABELLED = "v.outside = 0 AND v.change IS NOT NULL"
_SIDES = (
    "FROM versions JOIN bodies ON bodies.id = body WHERE page = ? AND ? IN (since_run, until_run)"
)


@dataclass(frozen=True)
class PageChange:
    url: str
    change: Change
    title: str
    gained: TermsByGroup
    lost: TermsByGroup
    diff: list[Passage] | None = None  # None if there is no passage to show
    groups: list[str] = field(default_factory=list)  # that changed, and whose every change counts
    lacks_html: bool = False  # so that at most the main text was compared

    def record(self) -> dict[str, Any]:
        """As it is written in JSON."""
        keys = "url", "change", "title", "gained", "lost", "diff"
        return {key: getattr(self, key) for key in keys}


def change_counts(db: Database) -> dict[int, Counter[Change]]:
    """How many pages each run added, changed and removed.

    Until a run ends, pages whose differences will turn out to be their site's count as changed.
    """
    counts: dict[int, Counter[Change]] = defaultdict(Counter)
    for run, change, pages in db.rows(
        f"SELECT since_run, change, count(*) FROM versions v WHERE {_LABELLED} GROUP BY 1, 2"
        f" UNION ALL SELECT until_run, 'removed', count(*) FROM versions v WHERE {_REMOVED}"
        " GROUP BY 1"
    ):
        counts[run][Change(change)] = pages
    return counts


def page_changes(
    db: Database, run: int, *, only: Change | None = None, terms: bool = True
) -> Iterator[PageChange]:
    """A run's differences from before it, by URL. Needs a read transaction.

    An unfinished run is judged by the pages that it has fetched so far. Without `terms`, which
    take the most time, `gained` and `lost` are empty.
    """
    found = db.rows(
        f"SELECT url, change, title, page FROM versions v WHERE since_run = ? AND {_LABELLED}"
        " UNION ALL SELECT url, 'removed', title, page FROM versions v"
        f" WHERE until_run = ? AND {_REMOVED}",
        *(run, run),
    )
    unsettled = _unsettled(db, run) if only in (None, Change.CHANGED) else {}
    for url, change, title, page in sorted(each for each in found if only in (None, each[1])):
        is_changed = change == Change.CHANGED
        if is_changed and page in unsettled and not unsettled[page]:
            continue
        gained, lost = _terms(db, page, run) if terms else ({}, {})
        listed = PageChange(url, Change(change), title, gained, lost)
        yield replace(listed, **_diff(db, page, run, unsettled.get(page))) if is_changed else listed


def _unsettled(db: Database, run: int) -> dict[int, bytes | None]:
    if not db.rows("SELECT 1 FROM comparisons WHERE ? = (SELECT max(id) FROM runs) LIMIT 1", run):
        return {}
    with judging(db, run) as judge:
        return {verdict.page: verdict.diff for verdict in judge.verdicts()}


def _diff(db: Database, page: int, run: int, blob: bytes | None) -> dict[str, Any]:
    sides = db.rows(f"SELECT html IS NULL, diff {_SIDES} ORDER BY since_run", page, run)
    lacks_html = any(lacks for lacks, _ in sides)
    blob = blob or sides[-1][1] or (None if lacks_html else _compare_bodies(db, page, run))
    found = json.loads(decompress(blob)) if blob else {"passages": [], "groups": []}
    passages = [{"before": before, "after": after} for before, after in found["passages"]]
    return {"diff": passages or None, "groups": found["groups"], "lacks_html": lacks_html}


def _compare_bodies(db: Database, page: int, run: int) -> bytes | None:
    """Format 1 kept no passages."""
    from sitevec.features.changes.versions import compare

    rows = db.rows(f"SELECT html, url, content_type {_SIDES} ORDER BY since_run", page, run)
    try:
        pages = [Page(decompress(html), url, content_type) for html, url, content_type in rows]
        new = Extraction(pages[-1], Recipe())
        new.run()
        return packed_diff(compare(pages[0], new, Rules()).differences, [])
    except LimitError:
        return None


def _terms(db: Database, page: int, run: int) -> tuple[TermsByGroup, TermsByGroup]:
    """Those gained and those lost."""
    before, after = (_term_ids(db, page, end, run) for end in ("until_run", "since_run"))
    return _named(db, after - before), _named(db, before - after)


def _term_ids(db: Database, page: int, end: str, run: int) -> set[int]:
    found: dict[int, bytes] = dict(
        db.rows(f"SELECT id, vector FROM versions WHERE page = ? AND {end} = ?", page, run)
    )
    vectors = vectors_after(db, run, found).values()
    return {term for vector in vectors for term in unpack(vector)[0].tolist()}


def _named(db: Database, ids: set[int]) -> TermsByGroup:
    terms: TermsByGroup = {}
    for group, term in sorted(name_terms(db, ids).values()):
        terms.setdefault(group, []).append(term)
    return terms
