"""Going through a source in batches that the store remembers, so that a stop loses little."""

import json
from collections.abc import Iterator
from dataclasses import fields
from itertools import islice
from pathlib import Path

from sitevec.crawler.download.archives.captures import Capture, Holder
from sitevec.crawler.download.archives.folders import files_of, find_captures
from sitevec.crawler.frontier import scan_table
from sitevec.features.base.urls import fingerprint
from sitevec.features.store.database import Database

_AT_ONCE = 2000
_FIELDS = [field.name for field in fields(Capture)]


def scan_source(db: Database, source: Path, base: str | None) -> Iterator[Capture]:
    """What an earlier scan of the very same files found, and then the rest."""
    files = [(str(p), (stat := p.stat()).st_size, stat.st_mtime_ns) for p in files_of(source)]
    key, last = fingerprint(json.dumps([base, files])), None
    for text in scan_table.found(db, key):
        url, saved_at, holder, *rest = json.loads(text)
        yield (last := Capture(url, saved_at, Holder(holder), *rest))
    remaining = find_captures(source, base, after=last)
    # No transaction is open while the files are read, however long that takes.
    while batch := list(islice(remaining, _AT_ONCE)):
        scan_table.add(db, key, (json.dumps([getattr(c, name) for name in _FIELDS]) for c in batch))
        yield from batch
