"""What became of each line of a run's list."""

from collections import Counter
from collections.abc import Iterator
from enum import StrEnum
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from sitevec.features.base.errors import InputError
from sitevec.features.base.urls import twins, url_key, walk_redirects
from sitevec.features.listings import Listing, Record
from sitevec.features.selection.parts import own_parts
from sitevec.features.selection.rows import iso_time
from sitevec.features.store import causes
from sitevec.features.store.database import Database
from sitevec.features.store.origins import (
    ERASED,
    SeedLine,
    last_run_with_list,
    origins_after,
    read_lines,
)
from sitevec.features.store.runs import Run, RunState, find_run
from sitevec.features.store.snapshot import read_snapshot
from sitevec.features.store.urls import MetURL, Result, met_url

_COLUMNS = {
    "line": int,
    "cell": str,
    "seed": str,
    "url": str,
    "outcome": str,
    "cause": str,
    "pages": int,
    "last_seen": str,
    "labels": dict,
}


class SeedOutcome(StrEnum):
    """A cell with several addresses gets the first of these that any of them has."""

    STORED = "stored"
    SAME_SITE = "same_site"
    PENDING = "pending"
    FAILED = "failed"
    INVALID = "invalid"


class _Account(NamedTuple):
    seed: str | None
    url: str | None
    outcome: SeedOutcome
    cause: str | None
    pages: int = 0
    last_seen: str | None = None


def list_seeds(db: Database, run: int | None = None, failed: bool = False) -> Listing:
    """By default of the latest run that had a list."""
    found = find_run(db, last_run_with_list(db) if run is None else run)
    if not (lines := read_lines(db, found.id)):
        raise InputError(f"run {found.id} had no list of seeds, or none that was kept")
    records = _Ledger(db, found, lines).records()
    return Listing(_COLUMNS, (r for r in records if not failed or r["outcome"] == "failed"))


class _Ledger:
    def __init__(self, db: Database, run: Run, lines: list[SeedLine]) -> None:
        self._db = db
        self._run = run
        self._lines = lines
        self._first = {url_key(each.seed): each for each in reversed(lines) if each.seed}
        # Both by the seed's key.
        self._pages: Counter[int] = Counter()
        self._last_seen: dict[int, float] = {}
        with read_snapshot(db, run.id, empty=True, on_disk=True) as whole:
            snapshot = own_parts(whole)
            for (seed, _), seen in zip(snapshot.origins, snapshot.sightings, strict=True):
                if seed:
                    self._pages[key := url_key(seed)] += seen.run == run.id
                    self._last_seen[key] = max(seen.at, self._last_seen.get(key, 0))

    def records(self) -> Iterator[Record]:
        order = list(SeedOutcome)
        for number, group in groupby(self._lines, attrgetter("line")):
            lines = list(group)
            accounts = sorted(map(self._account, lines), key=lambda a: order.index(a.outcome))
            best, *others = accounts
            remarks = [f"{each.seed}: {each.cause or each.outcome}" for each in others]
            yield {
                "line": number,
                "cell": lines[0].cell,
                **best._asdict(),
                "outcome": best.outcome.value,
                "cause": "; ".join(filter(None, [best.cause, *remarks])) or None,
                "pages": sum(each.pages for each in accounts),
                "labels": dict(lines[0].labels),
            }

    def _account(self, line: SeedLine) -> _Account:
        if line.seed is None:
            if line.cell == ERASED:
                return _Account(None, None, SeedOutcome.FAILED, causes.REMOVED.text)
            why = "not an http or https URL" if line.cell else "empty cell"
            return _Account(None, None, SeedOutcome.INVALID, why)
        key, chain = url_key(line.seed), self._chain(line.seed)
        end = chain[-1] if chain else None
        url = end and (end.redirects_to or end.url)
        is_page = end is not None and end.outcome == Result.PAGE
        cause = None if end is None or is_page else end.cause
        pages, seen = self._pages[key], self._last_seen.get(key)
        if end and is_page and not pages:
            [(owner, _)] = origins_after(self._db, self._run.id, [end.key])
            key = url_key(owner) if owner and url_key(owner) in self._first else key
        last_seen = iso_time(seen) if (seen := self._last_seen.get(key, seen)) else None
        if (pages or is_page) and (first := self._first[key]) is not line:
            why = f"same site as line {first.line}"
            return _Account(line.seed, url, SeedOutcome.SAME_SITE, why, 0, last_seen)
        if pages or is_page:
            outcome = SeedOutcome.STORED
        elif self._is_pending(line, end):
            outcome = SeedOutcome.PENDING
        else:
            outcome, cause = SeedOutcome.FAILED, cause or _why_no_page(end)
        return _Account(line.seed, url, outcome, cause, pages, last_seen)

    def _chain(self, url: str) -> list[MetURL]:
        """How a URL ended in the run, and then each that its redirects led to."""

        def hop(key: int) -> tuple[MetURL, int | None] | None:
            if (met := met_url(self._db, self._run, key)) is None:
                return None
            return met, url_key(met.redirects_to) if met.redirects_to else None

        return list(walk_redirects(url_key(url), hop))

    def _is_pending(self, line: SeedLine, end: MetURL | None) -> bool:
        """Whether the run has yet to fetch it, or ended before its turn."""
        is_over = self._run.state is RunState.FINISHED
        if end is None or end.outcome == "sitemap":
            return not is_over
        others = twins(line.seed) if line.seed and line.has_twins and not is_over else []
        ends = [end, *(met for url in others for met in self._chain(url)[-1:])]
        return not all(each.has_ended for each in ends)


def _why_no_page(end: MetURL | None) -> str:
    if end is None or end.outcome == Result.REDIRECT:
        return causes.REMOVED.text  # Nothing else takes a URL out of a run.
    return "none of its entries gave a page"
