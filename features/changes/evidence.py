"""What the comparison of one page's two versions gives, and the verdict on it.

The verdict waits for the end of the run, when it is known how many pages share each difference.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import NamedTuple, Self

from sitevec.features.base.urls import fingerprint
from sitevec.features.changes.excerpts import excerpts

MIN_PAGES = 3
"""A difference beside the content is the site's if this many pages share it."""
MIN_PAGES_FOR_CONTENT = 5
"""One in the content is the site's on this many pages, if they are half of those checked."""
_MAX_STREAK = 6
_NOTE_CONTEXT = 40  # characters
_NOTE_LENGTH = 200

Streaks = dict[str, tuple[int, int]]
"""For each place that differed lately: on how many visits, and the number of the last."""


class Standing(StrEnum):
    """How surely a block is the page's own, the surest first."""

    FACT = "fact"  # a price or stock, which is the page's own even if all pages change alike
    CONTENT = "content"
    MARGIN = "margin"  # beside the content, where templates put things too
    FRAME = "frame"  # menus, sidebars, advertisements and the like


class Difference(NamedTuple):
    before: str | None
    after: str | None
    standing: Standing
    edits: list[int]  # a hash of each run of words that differs, with its context
    place: int  # a hash of where it is on the page; 0 if it cannot be rotation
    size: int  # the characters that went


class Subject(StrEnum):
    """What a site-wide change is about, in the order in which they are told."""

    SCRIPT_HOST = "script_host"
    CONTENT = "content"
    SCRIPT = "script"
    LINK = "link"
    TEXT = "text"


class Note(NamedTuple):
    """A difference that is worth telling once, if many pages have it."""

    subject: Subject
    before: str | None
    after: str | None

    @classmethod
    def of(cls, subject: Subject, before: str | None, after: str | None) -> Self:
        return cls(subject, *excerpts(before, after, _NOTE_CONTEXT, _NOTE_LENGTH))

    @property
    def key(self) -> int:
        return fingerprint(json.dumps(self))


@dataclass
class Evidence:
    differences: list[Difference] = field(default_factory=list)  # none is in the frame
    notes: list[Note] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)  # that changed, and whose every change counts
    frame: list[int] = field(default_factory=list)  # the edits of the differences in the frame
    content: int = 0  # the characters of the old version's main text

    @property
    def is_suspect(self) -> bool:
        """Whether the page may have changed."""
        return bool(self.differences or self.groups)

    @property
    def counted(self) -> set[int]:
        """The hashes that are counted over the site's pages."""
        edits = (key for each in self.differences for key in (*each.edits, each.place))
        return {*edits, *self.frame, *(note.key for note in self.notes)} - {0}

    def to_json(self) -> bytes:
        return json.dumps(asdict(self)).encode()

    @classmethod
    def from_json(cls, text: bytes) -> Self:
        given = json.loads(text)
        differences = [
            Difference(a, b, Standing(c), *d) for a, b, c, *d in given.pop("differences")
        ]
        notes = [Note(Subject(subject), *texts) for subject, *texts in given.pop("notes")]
        return cls(differences, notes, **given)


@dataclass(frozen=True)
class Site:
    """What a run found on a page's host."""

    checked: int  # known pages that it checked again
    sharing: Mapping[int, int]  # how many of them have each key

    def is_everywhere(self, key: int) -> bool:
        return self.sharing.get(key, 0) >= max(MIN_PAGES_FOR_CONTENT, self.checked / 2)

    def owns(self, difference: Difference) -> bool:
        if difference.standing is Standing.MARGIN:
            return all(self.sharing.get(key, 0) >= MIN_PAGES for key in difference.edits)
        is_content = difference.standing is Standing.CONTENT
        return is_content and all(map(self.is_everywhere, difference.edits))

    def notes(self, evidence: Evidence, own: list[Difference]) -> set[Note]:
        """What a page has to tell of its site. `own` are the differences that stay the page's."""
        # One page is enough for a script from another domain, since that is how skimmers come.
        least = max(MIN_PAGES, self.checked / 10)
        notes = {
            note
            for note in evidence.notes
            if note.subject is Subject.SCRIPT_HOST or self.sharing[note.key] >= least
        }
        shared = (each for each in evidence.differences if self.owns(each) and each not in own)
        return notes | {Note.of(Subject.CONTENT, each.before, each.after) for each in shared}


def extend_streaks(streaks: Streaks, evidence: Evidence, visit: int) -> Streaks:
    """A visit on which a place differs adds one to its streak, and any other takes one away.

    So a box that shows the same thing twice by chance is still known to rotate.
    """
    left = {place: count - (visit - last - 1) for place, (count, last) in streaks.items()}
    places = {str(each.place) for each in evidence.differences if each.place}
    extended = {p: (min(max(left.get(p, 0), 0) + 1, _MAX_STREAK), visit) for p in sorted(places)}
    return {place: streaks[place] for place in streaks if left[place] > 1} | extended


def own_differences(evidence: Evidence, site: Site, streaks: Streaks) -> list[Difference]:
    """Those that are neither the site's nor rotation. `streaks` include this visit."""
    content = (each.size for each in evidence.differences if each.standing is Standing.CONTENT)
    # What makes up most of a page is its subject, however often and widely it changes.
    is_rewritten = 2 * sum(content) > evidence.content
    return [
        each
        for each in evidence.differences
        if (is_rewritten and each.standing is Standing.CONTENT)
        or not (site.owns(each) or _rotates(each, site, streaks))
    ]


def _rotates(difference: Difference, site: Site, streaks: Streaks) -> bool:
    """Whether its place differs on every visit, or on most of the site's pages."""
    streak, _ = streaks.get(str(difference.place), (0, 0))
    needed = 2 if difference.standing is Standing.MARGIN else 3
    return streak >= needed or site.is_everywhere(difference.place)
