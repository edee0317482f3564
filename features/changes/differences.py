"""What the comparison of one page's two versions gives."""

import json
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import NamedTuple, Self

from sitevec.features.base.urls import fingerprint
from sitevec.features.changes.alignment import excerpts
from sitevec.features.store.compression import compress, decompress

_NOTE_CONTEXT, _NOTE_LENGTH = 80, 1000  # characters

REFORMATTED = fingerprint("reformatted")
"""The one edit of a date that is written in another way, so that all such dates count together."""


class Standing(StrEnum):
    """How surely a block is the page's own, the surest first."""

    FACT = "fact"  # a price or stock, which is the page's own even if all pages change alike
    CONTENT = "content"
    MARGIN = "margin"  # beside the content, where templates put things too
    FRAME = "frame"  # in a sidebar, header or footer


class Reason(StrEnum):
    """Why a difference is not listed as a change of its page."""

    ADVERTISEMENT = "advertisement"
    HIDDEN = "hidden"
    IGNORED = "ignored"
    MARKUP = "markup"
    MENU = "menu"
    ROTATION = "rotation"
    SITE_WIDE = "site-wide"
    SPAM_CHECK = "spam check"
    STAMP = "stamp"
    TEASER = "teaser"
    TOKEN = "token"


class Difference(NamedTuple):
    before: str | None
    after: str | None
    standing: Standing
    edits: list[int]  # a hash of each run of words that differs, with the words around it
    place: int = 0  # a hash of its place in the layout, if a template may fill that by turns
    size: int = 0  # the characters that went
    is_link: bool = False
    reason: Reason | None = None  # if the page alone shows that it is noise

    @classmethod
    def muted(cls, before: str | None, after: str | None, reason: Reason) -> Self:
        return cls(before or None, after or None, Standing.FRAME, [], reason=reason)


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
class Comparison:
    differences: list[Difference] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)  # that changed, and whose every change counts
    content: int = 0  # the characters of the old version's main text

    @property
    def may_be_a_change(self) -> bool:
        return bool(self.groups) or not all(each.reason for each in self.differences)

    def pack(self) -> bytes:
        return compress(json.dumps(asdict(self)).encode())

    @classmethod
    def unpack(cls, blob: bytes) -> Self:
        given = json.loads(decompress(blob))
        differences = [_typed(Difference(*fields)) for fields in given.pop("differences")]
        notes = [Note(Subject(subject), *texts) for subject, *texts in given.pop("notes")]
        return cls(differences, notes, **given)


def _typed(plain: Difference) -> Difference:
    reason = None if plain.reason is None else Reason(plain.reason)
    return plain._replace(standing=Standing(plain.standing), reason=reason)
