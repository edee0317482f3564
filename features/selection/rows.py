"""The keys of a page's row, which exports and `pages` share."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import repeat
from typing import Any, NamedTuple

from sitevec.features.base.urls import domain_of, host_of
from sitevec.features.store.snapshot import Snapshot


class Field(NamedTuple):
    type: Any  # as in the columns of a `Listing`
    values: Callable[[Snapshot], Iterable[Any]]  # one for each page


def iso_time(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def _originals(snapshot: Snapshot) -> Iterator[str | None]:
    done = 0
    for row, original in snapshot.copies():
        yield from repeat(None, row - done)
        yield snapshot.pages[original].url
        done = row + 1
    yield from repeat(None, len(snapshot.pages) - done)


ROW_FIELDS = {
    "url": Field(str, lambda s: (page.url for page in s.pages)),
    "title": Field(str, lambda s: (page.title for page in s.pages)),
    "domain": Field(str, lambda s: (domain_of(host_of(page.url)) for page in s.pages)),
    "language": Field(str, lambda s: (page.language for page in s.pages)),
    "fetched_at": Field(str, lambda s: (iso_time(page.fetched_at) for page in s.pages)),
    "last_seen": Field(str, lambda s: (iso_time(seen.at) for seen in s.sightings)),
    "relevance": Field(float, lambda s: (page.relevance for page in s.pages)),
    "duplicate_of": Field(str, _originals),
    "seed": Field(str, lambda s: (origin.seed for origin in s.origins)),
    "labels": Field(dict[str, str], lambda s: (dict(origin.labels) for origin in s.origins)),
}


def rows(snapshot: Snapshot, fields: Mapping[str, Field] = ROW_FIELDS) -> Iterator[dict[str, Any]]:
    for values in zip(*(field.values(snapshot) for field in fields.values()), strict=True):
        yield dict(zip(fields, values, strict=True))
