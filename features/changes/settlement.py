"""Beginning and finishing runs. As one ends, its differences are judged, host by host.

All are counted before any is judged, so the order of the crawl does not matter. How often a place
has differed on earlier visits is no evidence: a notice that is new every day is news every day.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby, islice
from operator import itemgetter
from typing import NamedTuple, Self

from sitevec.features.base.scratch import Scratch
from sitevec.features.base.urls import fingerprint, host_of
from sitevec.features.changes.alignment import excerpts
from sitevec.features.changes.differences import (
    REFORMATTED,
    Comparison,
    Difference,
    Note,
    Reason,
    Standing,
    Subject,
)
from sitevec.features.changes.wording import is_statement
from sitevec.features.store import changes, history
from sitevec.features.store.changes import comparisons, rechecked_urls
from sitevec.features.store.compression import compress, decompress
from sitevec.features.store.database import Database, Row
from sitevec.features.store.runs import RunState, end_run, latest_run, new_run
from sitevec.features.store.urls import keep_urls

_SEVERAL_PAGES, _MANY_PAGES = 3, 5
_CONTEXT, _MUTED_CONTEXT = 300, 60  # characters that are kept on each side of what changed
_MOST_MUTED = 100  # passages for each reason. Both versions' HTML has the rest.
_MOST_MINOR = 5  # site-wide changes to scripts, to links and to labels, for one host and run
_CHECKED = 0  # the key under which a host's pages are counted

Passage = tuple[str | None, str | None]  # before and after


@dataclass
class Diff:
    """The verdict on one page's differences, as its version keeps it."""

    passages: list[Passage] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)  # that changed, and whose every change counts
    muted: dict[str, list[Passage]] = field(default_factory=dict)  # by reason

    @property
    def is_change(self) -> bool:
        return bool(self.passages or self.groups)

    def add(self, difference: Difference, reason: Reason | None) -> None:
        if reason is None:
            self.passages.append(excerpts(difference.before, difference.after, _CONTEXT))
        elif len(muted := self.muted.setdefault(reason, [])) < _MOST_MUTED:
            muted.append(excerpts(difference.before, difference.after, _MUTED_CONTEXT))

    def pack(self) -> bytes:
        return compress(json.dumps(vars(self), ensure_ascii=False).encode())

    @classmethod
    def unpack(cls, blob: bytes) -> Self:
        return cls(**json.loads(decompress(blob)))


class PageVerdict(NamedTuple):
    page: int
    version: int
    diff: Diff


class Judge:
    """It only reads the store. Its counts are on disk, so memory does not grow with the site."""

    def __init__(self, db: Database, run: int) -> None:
        self._db = db
        self._scratch = scratch = Scratch()
        scratch.execute(
            "CREATE TABLE shared (host, key, pages, PRIMARY KEY (host, key)) WITHOUT ROWID;"
            "CREATE TABLE told (host, subject, old, new, pages, example, key,"
            " PRIMARY KEY (host, subject, key)) WITHOUT ROWID"
        )
        count = "INSERT INTO shared VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET pages = pages + 1"
        for _, _, host, blob in comparisons(db):
            scratch.execute_many(count, ((host, key) for key in _keys(Comparison.unpack(blob))))
        scratch.execute_many(count, ((host_of(url), _CHECKED) for url in rechecked_urls(db, run)))

    def verdicts(self) -> Iterator[PageVerdict]:
        shared = "SELECT key, pages FROM shared WHERE host = ? AND key IN"
        shared += " (SELECT value FROM json_each(?))"
        tell = "INSERT INTO told VALUES (?, ?, ?, ?, 1, ?, ?)"
        tell += " ON CONFLICT DO UPDATE SET pages = pages + 1"
        for page, version, host, blob in comparisons(self._db):
            comparison = Comparison.unpack(blob)
            keys = json.dumps([_CHECKED, *_keys(comparison)])
            counts = _HostCounts(defaultdict(int, self._scratch.stream(shared, host, keys)))
            diff, notes = counts.judge(comparison)
            told = ((host, *note, page, key) for key, note in notes.items())
            self._scratch.execute_many(tell, told)
            yield PageVerdict(page, version, diff)

    def site_changes(self) -> Iterator[Row]:
        """The host, subject, both texts, pages and an example of each. Call `verdicts` first."""
        sql = "SELECT host, subject, old, new, pages, example FROM told"
        rows = self._scratch.stream(f"{sql} ORDER BY host, subject, pages DESC, old, new")
        for (_, subject), alike in groupby(rows, itemgetter(0, 1)):
            is_major = subject in (Subject.SCRIPT_HOST, Subject.CONTENT)
            yield from islice(alike, None if is_major else _MOST_MINOR)


def _keys(comparison: Comparison) -> set[int]:
    """All of a page's hashes that are counted over its host."""
    keys = {note.key for note in comparison.notes}
    for each in comparison.differences:
        keys.update(each.edits, [each.place], _link_keys(each))
    return keys - {_CHECKED}


def _link_keys(difference: Difference) -> list[int]:
    texts = (difference.before, difference.after) if difference.is_link else ()
    return [fingerprint(f"link {text}") for text in texts if text]


@dataclass(frozen=True)
class _HostCounts:
    pages_with: Mapping[int, int]  # each key

    @property
    def most_pages(self) -> float:
        return max(_MANY_PAGES, self.pages_with[_CHECKED] / 2)

    @property
    def some_pages(self) -> float:
        return max(_SEVERAL_PAGES, self.pages_with[_CHECKED] / 10)

    def judge(self, comparison: Comparison) -> tuple[Diff, dict[int, Note]]:
        """A page's verdict, and what it has to tell of its site, by the key that joins the like."""
        diff = Diff(groups=comparison.groups)
        # One page is enough for a script from another domain, since that is how skimmers come.
        notes = {
            note.key: note
            for note in comparison.notes
            if note.subject is Subject.SCRIPT_HOST or self.pages_with[note.key] >= self.some_pages
        }
        unmuted = [each for each in comparison.differences if not each.reason]
        # What makes up most of a page is its subject, however widely it changes.
        size = sum(each.size for each in unmuted if each.standing is Standing.CONTENT)
        is_rewritten, rotating = 2 * size > comparison.content, self._rotating_places(unmuted)
        for each in comparison.differences:
            reason = each.reason
            if not reason and not (is_rewritten and each.standing is Standing.CONTENT):
                if self._is_site_wide(each, each.place in rotating):
                    reason, key = Reason.SITE_WIDE, fingerprint(str(sorted(set(each.edits))))
                    notes[key] = Note.of(_subject(each), each.before, each.after)
                elif each.place in rotating:
                    reason = Reason.ROTATION
            diff.add(each, reason)
        if not (diff.is_change or diff.muted):
            diff.muted[Reason.MARKUP] = []
        return diff, notes

    def _is_site_wide(self, difference: Difference, may_rotate: bool) -> bool:
        if difference.standing is Standing.FACT or not difference.edits:
            return False
        needs_most = may_rotate or difference.standing is Standing.CONTENT
        needed = self.most_pages if needs_most else self.some_pages
        needed = _SEVERAL_PAGES if difference.edits == [REFORMATTED] else needed
        return all(self.pages_with[key] >= needed for key in difference.edits)

    def _rotating_places(self, differences: list[Difference]) -> set[int]:
        """Those that differ on most pages: in the frame, or with links that others show too."""
        return {
            each.place
            for each in differences
            if each.place and self.pages_with[each.place] >= self.most_pages
            if each.standing is Standing.FRAME
            or any(self.pages_with[key] > 1 for key in _link_keys(each))
        }


def _subject(difference: Difference) -> Subject:
    """New content is worth a notification, and a menu or a label is not."""
    if difference.edits == [REFORMATTED] or (difference.is_link and difference.place):
        return Subject.TEXT
    texts = difference.before or "", difference.after or ""
    is_label = difference.standing is Standing.FRAME and not any(map(is_statement, texts))
    return Subject.TEXT if is_label else Subject.CONTENT


def begin_run(db: Database, spider: str, identity: int = 0) -> int:
    """Begin a run, closing any that was left unfinished. Needs a write transaction."""
    last = latest_run(db)
    if last and last.state is RunState.UNFINISHED:
        finish_run(db, last.id, RunState.CLOSED)
    if last:
        keep_urls(db, last.id)
    return new_run(db, spider, identity)


def finish_run(db: Database, run: int, state: RunState) -> None:
    """Needs a write transaction."""
    if changes.has_comparisons(db, run):
        judge = Judge(db, run)
        for page, version, diff in judge.verdicts():
            changes.save_verdict(db, page, version, diff.pack(), diff.is_change)
        changes.save_site_changes(db, run, judge.site_changes())
    changes.close_comparisons(db, run)
    history.shrink(db, run)
    end_run(db, run, state)
