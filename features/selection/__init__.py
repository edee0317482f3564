"""Choosing pages, in the same way for exports and for every command that lists them."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields
from itertools import compress
from typing import Any, Self

from sitevec.features.base import checks
from sitevec.features.base.errors import InputError
from sitevec.features.store.database import Database
from sitevec.features.store.snapshot import Snapshot, read_snapshot


@dataclass(frozen=True)
class Selection:
    """The pages as of a run, narrowed by each of the other fields."""

    run: int | None = None
    match: str | None = None  # a regular expression, searched for in the URL
    min_relevance: float | None = None
    unique: bool = False  # whether one page stands for its copies and near-copies
    since: int | None = None  # only what this run or a later one downloaded or confirmed

    @classmethod
    def among(cls, options: Mapping[str, Any]) -> Self:
        """From the options of a command or a function, which may have others too."""
        return cls(**{f.name: options[f.name] for f in fields(cls) if f.name in options})

    def __post_init__(self) -> None:
        for name, check in _CHECKS.items():
            if (given := getattr(self, name)) is not None:
                object.__setattr__(self, name, check(name, given))


_CHECKS = {
    "run": checks.positive,
    "since": checks.positive,
    "match": checks.pattern,
    "min_relevance": checks.finite,
}


@contextmanager
def select(
    db: Database, selection: Selection, *, empty: bool = False, on_disk: bool = False
) -> Iterator[Snapshot]:
    """A snapshot of the chosen pages. It is an error to choose none, unless `empty` allows it."""
    with read_snapshot(db, selection.run, empty=empty, on_disk=on_disk) as snapshot:
        yield narrow(snapshot, selection, empty=empty)


def narrow(snapshot: Snapshot, selection: Selection, *, empty: bool = False) -> Snapshot:
    floor = selection.min_relevance
    if floor is not None and all(page.relevance is None for page in snapshot.pages):
        raise InputError("no page has a relevance: only a crawl with a topic or examples gives one")
    if (since := selection.since) is not None:
        if since > snapshot.run.id:
            raise InputError(f"since is {since}, but the pages are those of run {snapshot.run.id}")
        is_recent = (seen.run >= since for seen in snapshot.sightings)
        snapshot = snapshot.with_pages(compress(snapshot.pages, is_recent))
        if not (snapshot.pages or empty):
            raise InputError(f"no page was seen in run {since} or later")
    if selection.match is not None:
        matches = re.compile(selection.match).search
        snapshot = snapshot.where(lambda page: matches(page.url))
        if not (snapshot.pages or empty):
            raise InputError(f"no page has a URL that matches {selection.match!r}")
    if floor is not None:
        best = max((page.relevance or 0 for page in snapshot.pages), default=0)
        snapshot = snapshot.where(lambda p: p.relevance is not None and p.relevance >= floor)
        if not (snapshot.pages or empty):
            raise InputError(f"no page has a relevance of {floor:g}: the highest is {best:.3f}")
    if selection.unique:
        # It needs SciPy, which is slow to import.
        from sitevec.features.selection.duplicates import find_originals

        is_original = (row == original for row, original in enumerate(find_originals(snapshot)))
        snapshot = snapshot.with_pages(compress(snapshot.pages, is_original))
    return snapshot
