"""Comparing a page with its stored version, outside the transaction that stores it."""

from contextlib import suppress
from dataclasses import dataclass, field

from sitevec.features.base.errors import LimitError
from sitevec.features.changes.rules import Rules
from sitevec.features.extraction import Extraction, Features
from sitevec.features.groups import Terms
from sitevec.features.html.page import Page
from sitevec.features.store.compression import decompress
from sitevec.features.store.database import Database
from sitevec.features.store.pages import PageRecord
from sitevec.features.store.vectors import unpack
from sitevec.features.store.vocabulary import name_terms

# A version of another recipe has no HTML, and its text and terms cannot be compared.
_EARLIER = (
    "SELECT versions.id, url, title, content_type, html, text FROM versions"
    " JOIN bodies ON bodies.id = body WHERE page = ? AND since_run < ?"
    " AND coalesce(until_run = ?, TRUE) AND digest <> ? AND gist <> ?"
    " AND recipe = (SELECT max(id) FROM recipes)"
)


@dataclass(frozen=True)
class Comparer:
    db: Database
    run: int
    rules: Rules = field(default_factory=Rules)

    def add_evidence(self, record: PageRecord, extraction: Extraction, features: Features) -> None:
        """Note how a page differs from what it was before this run, if it does."""
        same = record.digest, record.content_hash
        row = self.run > 1 and self.db.row(_EARLIER, record.key, self.run, self.run, *same)
        if not row:
            return
        # Its patterns take a while to compile, and most runs never need them.
        from sitevec.features.changes.versions import compare, compare_text

        version, url, title, content_type, html, text = row
        if html is not None:
            with suppress(LimitError):
                old = Page(decompress(html), url, content_type)
                record.evidence = compare(old, extraction, self.rules)
                return
        if text is not None:
            before = Features(url, title, None, decompress(text).decode(), self._groups(version))
            record.evidence = compare_text(before, features, extraction, self.rules)

    def _groups(self, version: int) -> dict[str, Terms]:
        ids, counts = unpack(self.db.value("SELECT vector FROM versions WHERE id = ?", version))
        names = name_terms(self.db, ids)
        groups: dict[str, dict[str, int]] = {}
        for term_id, count in zip(ids.tolist(), counts.tolist(), strict=True):
            group, term = names[term_id]
            groups.setdefault(group, {})[term] = count
        return dict(groups)
