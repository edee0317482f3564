"""The pages that an archive holds, and which capture to read for each URL."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self

from sitevec.features.base.urls import url_key

GZIP_START = b"\x1f\x8b\x08"
RECORD_START = b"WARC/1."


class Holder(StrEnum):
    FILE = "file"  # a saved page
    WARC = "warc"
    GZIPPED_WARC = "gzipped warc"  # compressed as a whole, not record by record
    DAMAGE = "damage"  # a stretch of a WARC file that cannot be read
    REVISIT = "revisit"  # says that a page was the same as in another record
    OTHER_REVISIT = "other revisit"  # the same, of something that does not say it is HTML
    GONE = "gone"  # a reply with status 410
    NOT_GET = "not get"  # a request, such as a POST, whose reply is not the page at its URL

    @property
    def may_be_page(self) -> bool:
        return self not in (Holder.OTHER_REVISIT, Holder.GONE, Holder.NOT_GET)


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


def latest_captures(captures: Iterable[Capture]) -> dict[int, Capture]:
    """By URL key, in the files' order. A `REVISIT` among them has no original in the source."""
    latest: dict[int, Capture] = {}
    originals: dict[int, Capture] = {}
    files: dict[tuple[str, str], int] = {}
    revisits, gone = [], []

    def offer(capture: Capture) -> None:
        key = url_key(capture.url)
        if key not in latest or capture.saved_at >= latest[key].saved_at:
            latest[key] = capture

    # A request may stand before or after its reply.
    captures = list(captures)
    posted = {name for each in captures if each.holder is Holder.NOT_GET for name in each.names}
    for capture in captures:
        files.setdefault((capture.path, capture.member), len(files))
        if capture.holder is Holder.NOT_GET or not posted.isdisjoint(capture.names):
            continue
        if capture.holder in (Holder.REVISIT, Holder.OTHER_REVISIT):
            revisits.append(capture)
        elif capture.holder is Holder.GONE:
            gone.append(capture)
        else:
            originals.update(dict.fromkeys(capture.names, capture))
            offer(capture)
    # Oldest first, since one may refer to another.
    for revisit in sorted(revisits, key=lambda each: each.saved_at):
        known = (originals[name] for name in revisit.refers_to if name in originals)
        if original := next(known, None):
            originals.update(dict.fromkeys(revisit.names, original))
            offer(replace(original, url=revisit.url, saved_at=revisit.saved_at))
        elif revisit.holder is Holder.REVISIT:
            latest.setdefault(url_key(revisit.url), revisit)
    for capture in gone:
        if url_key(capture.url) in latest:
            offer(capture)
    order = sorted(
        latest, key=lambda k: (files[latest[k].path, latest[k].member], latest[k].offset)
    )
    return {key: latest[key] for key in order}
