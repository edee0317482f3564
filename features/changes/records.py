"""What a run added, changed and removed, what changed across a site, and what it took for noise."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from sitevec.features.base.urls import origin_of
from sitevec.features.changes.differences import Note, Reason, Subject
from sitevec.features.changes.settlement import Diff, Judge, Passage
from sitevec.features.store import changes
from sitevec.features.store.changes import Touched, VersionRow
from sitevec.features.store.database import Database, Row
from sitevec.features.store.history import Part, read
from sitevec.features.store.pages import Change
from sitevec.features.store.vocabulary import name_terms, unpack

TermsByGroup = dict[str, list[str]]

NOISE = "noise"
"""In place of a change, for differences that were muted."""

_NAMES = {
    Subject.SCRIPT_HOST: "a script from {}",
    Subject.SCRIPT: "the script {}",
    Subject.LINK: "a link to {}",
}
_SHOWN_LENGTH = 200


@dataclass
class PageChange:
    url: str
    change: str  # a `Change`, or `NOISE`
    title: str
    passages: list[Passage] = field(default_factory=list)
    reason: str | None = None  # for noise
    groups: list[str] = field(default_factory=list)  # that changed, and whose every change counts
    lacks_html: bool = False  # so that at most the main text was compared
    gained: TermsByGroup = field(default_factory=dict)
    lost: TermsByGroup = field(default_factory=dict)


class SiteChange(NamedTuple):
    host: str
    note: Note
    pages: int
    example: str  # the URL of one of them

    @property
    def home(self) -> str:
        return f"{origin_of(self.example)}/"

    @property
    def is_news(self) -> bool:
        """New content and scripts from new domains are worth a notification. Menus are not."""
        subject, _, after = self.note
        return subject is Subject.CONTENT or (subject is Subject.SCRIPT_HOST and bool(after))

    @property
    def sentence(self) -> str:
        subject, *texts = self.note
        name = _NAMES.get(subject, "“{}”").format
        before, after = (
            text and name(text[:_SHOWN_LENGTH] + " …" * (len(text) > _SHOWN_LENGTH))
            for text in texts
        )
        if before and after:
            event = f"{before} became {after} on"
        else:
            event = f"{after} was added on" if after else f"{before} was removed from"
        return f"{event} {self.pages:,} page{'s' * (self.pages != 1)} of {self.host}"


class RunChanges:
    """Needs a read transaction. An unfinished run is judged by the pages that it has so far."""

    def __init__(self, db: Database, run: int) -> None:
        self._db = db
        self._run = run

    def of_sites(self) -> list[SiteChange]:
        """New scripts from other domains come first."""
        rows = changes.saved_site_changes(self._db, self._run) or self._unsettled[1]
        urls = changes.urls_after(self._db, self._run, {row[-1] for row in rows})
        found = (
            SiteChange(host, Note(Subject(subject), old, new), pages, urls[example])
            for host, subject, old, new, pages, example in rows
        )
        rank = list(Subject).index
        return sorted(found, key=lambda c: (rank(c.note.subject), not c.note.after, -c.pages))

    def of_pages(
        self, *, only: str | None = None, noise: bool = False, terms: bool = True
    ) -> Iterator[PageChange]:
        """By URL. `noise` adds a record for each page and reason, and `only=NOISE` gives those of
        the pages that did not change. Without `terms`, `gained` and `lost` are empty.
        """
        wanted = {only} if only else {*Change, *[NOISE] * noise}
        for touched in changes.touched_pages(self._db, self._run, NOISE in wanted):
            is_compared = touched.change in (Change.CHANGED, None)
            if wanted & ({Change.CHANGED, NOISE} if is_compared else {touched.change}):
                old, new = changes.versions_around(self._db, touched.page, self._run)
                for record in self._records(touched, old, new, noise):
                    if record.change in wanted:
                        # For noise, the terms are given only where no passage says what differed.
                        if terms and record.reason in (None, Reason.MARKUP):
                            record.gained, record.lost = self._terms(old, new)
                        yield record

    def _records(
        self,
        touched: Touched,
        old: VersionRow | None,
        new: VersionRow | None,
        is_whole: bool,
    ) -> Iterator[PageChange]:
        """What was muted on a page that changed is told only if `is_whole`."""
        url, change, title, page = touched
        diff = self._unsettled[0].get(page)
        if change in (Change.ADDED, Change.REMOVED) or not (old and new):
            yield PageChange(url, str(change), title)
            return
        is_changed = diff.is_change if diff else change is not None
        lacks_html = not (old.has_html and new.has_html)
        diff = diff or (Diff.unpack(new.diff) if new.diff else Diff())
        if is_changed:
            shown = list(filter(any, diff.passages))
            yield PageChange(url, Change.CHANGED, title, shown, None, diff.groups, lacks_html)
        if not is_changed or is_whole:
            for reason, passages in sorted(diff.muted.items()):
                yield PageChange(url, NOISE, title, passages, reason)

    @cached_property
    def _unsettled(self) -> tuple[dict[int, Diff], list[Row]]:
        """Of a run that has not ended: the verdict on each page, and its site-wide changes."""
        if not changes.has_comparisons(self._db, self._run):
            return {}, []
        judge = Judge(self._db, self._run)
        return {page: diff for page, _, diff in judge.verdicts()}, list(judge.site_changes())

    def _terms(
        self, old: VersionRow | None, new: VersionRow | None
    ) -> tuple[TermsByGroup, TermsByGroup]:
        """Those gained and those lost."""
        vectors = read(self._db, Part.VECTOR, (each.id for each in (old, new) if each))
        before, after = (
            set(unpack(vectors[each.id])[0].tolist()) if each else set() for each in (old, new)
        )
        return self._named(after - before), self._named(before - after)

    def _named(self, ids: set[int]) -> TermsByGroup:
        terms: TermsByGroup = {}
        for group, term in sorted(name_terms(self._db, ids).values()):
            terms.setdefault(group, []).append(term)
        return terms
