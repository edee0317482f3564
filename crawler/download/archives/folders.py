"""Finding the pages of a source: WARC and WACZ files, and pages that were saved."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import fields
from itertools import islice
from pathlib import Path
from urllib.parse import quote

from sitevec.crawler.download.archives import wacz
from sitevec.crawler.download.archives.captures import Capture, Holder
from sitevec.crawler.frontier.tables import scan_table
from sitevec.crawler.web.errors import FetchError, too_large
from sitevec.crawler.web.inflate import inflate
from sitevec.features.base.errors import import_extra
from sitevec.features.base.urls import absolute, fingerprint, public_suffixes
from sitevec.features.formats.pdf import is_pdf
from sitevec.features.page.encoding import is_html
from sitevec.features.store.causes import UNREADABLE_FILE
from sitevec.features.store.database import Database

DEFAULT_BASE = "http://saved.invalid/"
_PAGE_NAME = re.compile(r"\.[sx]?html?(\.gz)?$", re.IGNORECASE)
# Chrome and Edge write the first form, the SingleFile extension the second.
_SAVED_FROM = re.compile(
    rb"<!--\s*(?:saved from url=\(\d+\)|Page saved with SingleFile\s+url: )(\S+)"
)

_AT_ONCE = 2000
_FIELDS = [field.name for field in fields(Capture)]


def find_captures(
    source: Path, base: str | None, after: Capture | None = None
) -> Iterator[Capture]:
    """All of them, or those that follow one which was found earlier."""
    for path in files_of(source):
        if after is None:
            yield from _captures_in(path, source, base, None)
        elif str(path) == after.path:
            yield from islice(_captures_in(path, source, base, after), 1, None)
            after = None


def _captures_in(
    path: Path, source: Path, base: str | None, first: Capture | None
) -> Iterator[Capture]:
    head = _head(path)
    if _is_archive(path, head):
        import_extra("warcio", "warc", "reading WARC")
        from sitevec.crawler.download.archives.warc import scan

        names = wacz.members(path) if path.suffix.lower() == ".wacz" else [""]
        if names is None:
            yield Capture(str(path), 0, Holder.DAMAGE, str(path))
        for member in names or ():
            if first is None or member > first.member:
                yield from scan(path, member)
            elif member == first.member:
                yield from scan(path, member, first.offset)
    elif _is_page(path, head):
        root = source if source.is_dir() else source.parent
        saved_at = path.stat().st_mtime if path.exists() else 0
        url = saved_url(path, root, base, head)
        is_other = is_pdf(head) and not _PAGE_NAME.search(path.name)
        yield Capture(url, saved_at, Holder.FILE, str(path), is_pdf=is_other)


def is_read_from(source: Path, file: Path) -> bool:
    """Whether a file, under any name, is one of a source's pages or archives."""
    if not (source.exists() and file.is_file()):
        return False
    same = (path for path in files_of(source) if path.samefile(file))
    return any(_is_archive(path, _head(path)) or _is_page(path, _head(path)) for path in same)


def _head(path: Path) -> bytes:
    try:
        return _read(path, 4096)
    except FetchError:
        return b""


def _is_archive(path: Path, head: bytes) -> bool:
    return head.startswith(b"WARC/") or path.name.lower().endswith((".warc", ".warc.gz", ".wacz"))


def _is_page(path: Path, head: bytes) -> bool:
    return bool(_PAGE_NAME.search(path.name)) or is_html(head, "") or is_pdf(head)


def files_of(root: Path) -> Iterator[Path]:
    if not root.is_dir():
        yield root
    for folder, folders, names in os.walk(root):
        # A browser puts what a page loads, frames too, into NAME_files beside it.
        beside = {f"{Path(name).stem}_files" for name in names} | {"__MACOSX"}
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in beside)
        # Closing any handle on an open store would drop this process's SQLite locks on it.
        stores = (name.removesuffix("-wal") for name in names if name.endswith("-wal"))
        own = {store + suffix for store in stores for suffix in ("", "-wal", "-shm")}
        paths = (Path(folder, name) for name in sorted(set(names) - own) if name[0] != ".")
        yield from (path for path in paths if path.is_file())


def saved_url(path: Path, root: Path, base: str | None, head: bytes) -> str:
    """The URL of a saved page: under `base`, or what the page or its folder says, or made up."""
    parts = path.relative_to(root).parts
    relative = quote(os.fsencode("/".join(parts).removesuffix(".gz")), "/!$&'()*+,;=@")
    if base is None:
        noted = _SAVED_FROM.search(head.replace(b"\0", b""))
        if noted and (url := absolute(noted[1].decode(errors="replace"))):
            return url
        # wget names a mirror's top folder after its host.
        if len(parts) > 1 and public_suffixes()(parts[0]).top_domain_under_public_suffix:
            return absolute(f"https://{relative}") or DEFAULT_BASE + relative
    return absolute(f"{(base or DEFAULT_BASE).rstrip('/')}/{relative}") or DEFAULT_BASE


def read_saved(path: Path, limit: int) -> bytes:
    if len(body := _read(path, limit)) > limit:
        raise too_large(limit)
    return body


def _read(path: Path, limit: int) -> bytes:
    """A file, gzipped or not, up to a little past the limit."""
    try:
        with path.open("rb") as file:
            return inflate(file.read(limit + 2**12), "gzip", limit)
    except OSError as error:
        raise FetchError(UNREADABLE_FILE.about(error.strerror)) from None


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
