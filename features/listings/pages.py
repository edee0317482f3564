"""Pages with their text."""

import logging
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from sitevec.features.base import checks
from sitevec.features.base.errors import InputError
from sitevec.features.extraction import METADATA_KEYS, VIEWS
from sitevec.features.listings import Listing
from sitevec.features.page.document import Page
from sitevec.features.page.encoding import decode
from sitevec.features.selection import Selection, select
from sitevec.features.selection.rows import ROW_FIELDS, Field, rows
from sitevec.features.store.database import Database
from sitevec.features.store.snapshot import Snapshot
from sitevec.features.store.vocabulary import name_terms

logger = logging.getLogger(__name__)

T = TypeVar("T")


def _html(snapshot: Snapshot) -> Iterator[str | None]:
    for page, html in zip(snapshot.pages, snapshot.html(), strict=True):
        yield decode(*html, page.url) if html else None


def _view(name: str, kind: Any) -> Field:
    def values(snapshot: Snapshot) -> Iterator[Any]:
        stored = zip(snapshot.pages, snapshot.html(), snapshot.link_headers(), strict=True)
        for page, html, link in stored:
            yield html and VIEWS[name](Page(html[0], page.url, html[1], link), snapshot.recipe)

    return Field(kind, lambda snapshot: _if_kept(name, values(snapshot)))


def _groups(snapshot: Snapshot) -> Iterator[dict[str, dict[str, int]]]:
    for batch in snapshot.batches():
        names = name_terms(snapshot.db, np.unique(batch.indices))
        terms, counts = batch.indices.tolist(), batch.data.astype(int).tolist()
        for start, stop in pairwise(batch.indptr):
            groups: dict[str, dict[str, int]] = {group: {} for group in snapshot.groups}
            for term, count in zip(terms[start:stop], counts[start:stop], strict=True):
                group, text = names[term]
                groups[group][text] = count
            yield groups


def _if_kept(name: str, values: Iterable[T | None]) -> Iterator[T | None]:
    missing = 0
    for value in values:
        missing += value is None
        yield value
    if missing:
        logger.warning("%d of the pages have no %s: SITEVEC_KEEP_HTML was off", missing, name)


FIELDS = {
    **ROW_FIELDS,
    "text": Field(str, lambda snapshot: _if_kept("text", snapshot.texts())),
    "markdown": _view("markdown", str),
    "metadata": _view("metadata", dict.fromkeys(METADATA_KEYS, str)),
    "groups": Field(dict, _groups),
    "html": Field(str, lambda snapshot: _if_kept("html", _html(snapshot))),
}


def list_pages(db: Database, selection: Selection, fields: Iterable[str] | None = None) -> Listing:
    names = (*ROW_FIELDS, "text") if fields is None else checks.names("fields", fields)
    for name in names:
        if name not in FIELDS:
            raise InputError(f"there is no field {name!r}: choose among {', '.join(FIELDS)}")
    chosen = {name: FIELDS[name] for name in names}
    with select(db, selection, empty=True) as snapshot:
        columns = {name: _column_type(field, snapshot) for name, field in chosen.items()}
        return Listing(columns, rows(snapshot, chosen))


def _column_type(field: Field, snapshot: Snapshot) -> Any:
    """A `dict[str, str]` has few keys, such as a spreadsheet's headings, so they are gathered."""
    if field.type == dict[str, str]:
        return {key: str for value in field.values(snapshot) for key in value or ()}
    return field.type
