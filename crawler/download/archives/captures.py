"""A page that an archive holds, and where it holds it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

GZIP_START = b"\x1f\x8b\x08"
RECORD_START = b"WARC/1."


class Holder(StrEnum):
    FILE = "file"  # a saved page
    WARC = "warc"
    GZIPPED_WARC = "gzipped warc"  # compressed as a whole, not record by record
    DAMAGE = "damage"  # a stretch of a WARC file that cannot be read
    REVISIT = "revisit"  # says that a page was the same as in another record
    OTHER_REVISIT = "other revisit"  # the same, of something that does not say it is HTML


@dataclass(frozen=True, slots=True)
class Capture:
    url: str
    saved_at: float
    holder: Holder
    path: str
    offset: int = 0
    member: str = ""  # the WARC file inside a WACZ file
    # Hashes of what a record may be known by, and of how a `revisit` names its original.
    names: Sequence[int] = ()
    refers_to: Sequence[int] = ()
    is_pdf: bool = False

    def to_text(self) -> str:
        return json.dumps([self.saved_at, self.holder, self.path, self.offset, self.member])

    @classmethod
    def from_text(cls, url: str, text: str) -> Self:
        saved_at, holder, *place = json.loads(text)
        return cls(url, saved_at, Holder(holder), *place)
