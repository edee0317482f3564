"""Comparing a page with its stored version, outside the transaction that stores it."""

from contextlib import suppress
from dataclasses import dataclass, field

from sitevec.features.base.errors import LimitError
from sitevec.features.changes.differences import Comparison
from sitevec.features.changes.rules import Rules
from sitevec.features.extraction import Extraction, Features
from sitevec.features.groups import Terms
from sitevec.features.html.page import Page
from sitevec.features.store.changes import VersionRow, differing_version
from sitevec.features.store.database import Database
from sitevec.features.store.history import Part, read
from sitevec.features.store.pages import PageRecord
from sitevec.features.store.vectors import unpack
from sitevec.features.store.vocabulary import name_terms


@dataclass(frozen=True)
class Comparer:
    db: Database
    run: int
    rules: Rules = field(default_factory=Rules)

    def add_evidence(self, record: PageRecord, extraction: Extraction, features: Features) -> None:
        """Note how a page differs from what it was before this run, if it does."""
        hashes = record.digest, record.content_hash
        if self.run > 1 and (old := differing_version(self.db, record.key, self.run, *hashes)):
            comparison = self._compare(old, extraction, features)
            record.comparison = comparison.pack()
            record.may_have_changed = comparison.may_be_a_change

    def _compare(self, old: VersionRow, extraction: Extraction, features: Features) -> Comparison:
        # Its patterns take a while to compile, and most runs never need them.
        from sitevec.features.changes.versions import compare, compare_without_html

        for html in read(self.db, Part.HTML, [old.id]).values():
            with suppress(LimitError):
                return compare(Page(html, old.url, old.content_type), extraction, self.rules)
        text = read(self.db, Part.TEXT, [old.id]).get(old.id)
        before = old.title, None if text is None else text.decode(), self._groups(old.id)
        return compare_without_html(*before, features, extraction, self.rules)

    def _groups(self, version: int) -> dict[str, Terms]:
        ids, counts = unpack(read(self.db, Part.VECTOR, [version])[version])
        names = name_terms(self.db, ids)
        groups: dict[str, dict[str, int]] = {}
        for term_id, count in zip(ids.tolist(), counts.tolist(), strict=True):
            group, term = names[term_id]
            groups.setdefault(group, {})[term] = count
        return dict(groups)
