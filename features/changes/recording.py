"""Making a page's record, and comparing it with its stored version, outside any transaction."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from sitevec.features.base.errors import LimitError
from sitevec.features.base.urls import fingerprint, url_key
from sitevec.features.changes.checksums import masked_markup
from sitevec.features.changes.differences import Comparison
from sitevec.features.changes.rules import Rules
from sitevec.features.extraction import Extraction, Features
from sitevec.features.groups import BODY_GROUPS, Terms
from sitevec.features.page.document import Page, canonical_key
from sitevec.features.store.changes import VersionRow, differing_version
from sitevec.features.store.compression import compress, decompress
from sitevec.features.store.database import Database
from sitevec.features.store.history import Part, read
from sitevec.features.store.pages import Download, PageRecord
from sitevec.features.store.vocabulary import name_terms, unpack


def page_record(
    download: Download,
    extraction: Extraction,
    features: Features,
    links: Iterable[str],
    keep_html: bool = True,
) -> PageRecord:
    return PageRecord(
        key=url_key(download.url),
        url=download.url,
        title=features.title,
        language=features.language,
        groups=features.groups,
        content_hash=content_hash(extraction),
        kept_length=len(features.text),
        stripped_length=extraction.stripped_length,
        digest=fingerprint(download.body),
        content_type=download.content_type,
        html=compress(download.body) if keep_html else None,
        text=compress(features.text.encode()),
        links=compress("\n".join(links).encode()),
        fetched_at=download.fetched_at,
        etag=download.etag,
        modified=download.modified,
        link=download.link,
        checksums=download.checksums,
        canonical=canonical_key(extraction.page),
    )


def content_hash(extraction: Extraction) -> int:
    """A hash of all that a comparison reads. Downloads that share it differ only in markup."""
    page = extraction.page
    parts = [page.title, *(extraction.layout.texts if extraction.layout else ())]
    parts += *extraction.links.targets, str(extraction.verdicts and extraction.verdicts.kept)
    for name, terms in extraction.groups.items():
        if name not in (*BODY_GROUPS, "hyperlink"):
            parts += *terms, str(list(terms.values()))
    return fingerprint("\0".join(parts))


@dataclass(frozen=True)
class Comparer:
    db: Database
    run: int
    rules: Rules = field(default_factory=Rules)

    def add_comparison(
        self, record: PageRecord, extraction: Extraction, features: Features
    ) -> None:
        """Note how a page differs from what it was before this run, if it does."""
        old = self.run > 1 and differing_version(self.db, record.key, self.run, record.digest)
        if old and old.content_hash != record.content_hash:
            comparison = self._compare(old, extraction, features)
            record.comparison = comparison.pack()
            record.may_have_changed = comparison.may_be_a_change
        elif old and self._has_other_markup(old, record):
            record.comparison = Comparison().pack()

    def _has_other_markup(self, old: VersionRow, record: PageRecord) -> bool:
        """Metadata and Markdown are read from the stored HTML, so only its tokens may be stale."""
        html = read(self.db, Part.HTML, [old.id]).get(old.id)
        if html is None or record.html is None:
            return False
        before = masked_markup(html, old.content_type, old.url)
        return before != masked_markup(decompress(record.html), record.content_type, record.url)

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
