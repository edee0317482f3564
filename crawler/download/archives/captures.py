"""A page that an archive holds, and where it holds it."""

import json
from dataclasses import astuple, dataclass
from enum import StrEnum
from typing import Self


class Holder(StrEnum):
    FILE = "file"  # a saved page
    WARC = "warc"
    GZIPPED_WARC = "gzipped warc"  # compressed as a whole, not record by record
    DAMAGE = "damage"  # a stretch of a WARC file that cannot be read


@dataclass(frozen=True, slots=True)
class Capture:
    url: str
    saved_at: float
    holder: Holder
    path: str
    offset: int = 0

    def to_text(self) -> str:
        return json.dumps(astuple(self)[1:])

    @classmethod
    def from_text(cls, url: str, text: str) -> Self:
        saved_at, holder, path, offset = json.loads(text)
        return cls(url, saved_at, Holder(holder), path, offset)
