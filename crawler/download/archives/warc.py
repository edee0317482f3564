"""Reading WARC files. After a damaged record, reading goes on at the next sound one."""

import gzip
import io
import time
import zlib
from collections.abc import Iterator
from contextlib import redirect_stderr, suppress
from datetime import datetime
from pathlib import Path
from typing import IO, Any, cast

from warcio.archiveiterator import ArchiveIterator
from warcio.bufferedreaders import ChunkedDataReader
from warcio.exceptions import ArchiveLoadFailed

from sitevec.crawler.download.archives.captures import Capture, Holder
from sitevec.crawler.web.errors import FetchError, too_large
from sitevec.features.base.urls import absolute
from sitevec.features.html.encoding import is_html
from sitevec.features.store import causes

_GZIP_START = b"\x1f\x8b\x08"
_RECORD_START = b"WARC/1."
_CHUNK = 2**20


class _Damaged(Exception):
    pass


def scan(path: Path) -> Iterator[Capture]:
    """The file's pages, and a capture for each damaged stretch."""
    holder = Holder.GZIPPED_WARC if _is_gzipped_whole(path) else Holder.WARC
    with open_warc(str(path), holder) as stream:
        # The name decides when the first bytes are the damaged ones.
        head = stream.read(len(_RECORD_START))
        zipped = head.startswith(_GZIP_START) or (path.suffix == ".gz" and head != _RECORD_START)
        marker = _GZIP_START if zipped else _RECORD_START
        start: int | None = 0
        reported = False
        while start is not None:
            stream.seek(start)
            records = ArchiveIterator(stream, check_digests=True)
            try:
                while (found := _next_record(records)) is not None:
                    if found:
                        yield Capture(*found, holder, str(path), start)
                    start, reported = records.offset, False
                if _find(stream, start, b"") is None:
                    return
            except _Damaged:
                pass
            if not reported:
                yield Capture(f"{path} at byte {start:,}", 0, Holder.DAMAGE, str(path), start)
            start, reported = _find(stream, start + 1, marker), True


def _next_record(records: ArchiveIterator) -> tuple[str, float] | tuple[()] | None:
    """The URL and time of a page, nothing for another record, or None at the end."""
    bad_endings = records.err_count
    try:
        # warcio prints its complaints, and raises whatever a broken header leads to.
        with redirect_stderr(io.StringIO()):
            record = next(records, None)
            if record is None:
                return None
            found = _page_in(record)
            records.read_to_end()
    except Exception:
        raise _Damaged from None
    if record.length is None or record.raw_stream.limit or record.digest_checker.passed is False:
        raise _Damaged
    if records.err_count > bad_endings and not record.digest_checker.passed:
        raise _Damaged
    return found


def _page_in(record: Any) -> tuple[str, float] | tuple[()]:
    url = absolute((record.rec_headers.get_header("WARC-Target-URI") or "").strip("<>"))
    if not url or url.endswith("/robots.txt") or record.rec_type not in ("response", "resource"):
        return ()
    status = record.http_headers and record.http_headers.get_statuscode()
    if record.rec_type == "response" and status != "200":
        return ()
    headers = _headers(record)
    # Encoded bytes cannot be sniffed yet, so the declared type has the benefit of the doubt.
    encoded = "content-encoding" in headers or "transfer-encoding" in headers
    content_type = headers.get("content-type", "")
    head = b"<html>" if encoded and "html" in content_type else record.content_stream().read(2048)
    if not is_html(head, content_type):
        return ()
    saved_at = time.time()
    with suppress(TypeError, ValueError):
        saved_at = datetime.fromisoformat(record.rec_headers.get_header("WARC-Date")).timestamp()
    return url, saved_at


def _headers(record: Any) -> dict[str, str]:
    if record.http_headers is None:
        return {"content-type": record.content_type or ""}
    return {name.lower(): value for name, value in record.http_headers.headers}


def read(stream: IO[bytes], offset: int, limit: int) -> tuple[dict[str, str], bytes]:
    """The headers and body of a record that `scan` found. Raises `FetchError`."""
    try:
        stream.seek(offset)
        record = next(ArchiveIterator(stream))
        headers, payload = _headers(record), record.raw_stream
        if "chunked" in headers.get("transfer-encoding", "").lower():
            payload = ChunkedDataReader(payload)
        body = payload.read(limit + 1)
    except (ArchiveLoadFailed, EOFError, OSError, StopIteration, zlib.error):
        raise FetchError(causes.DAMAGED_WARC) from None
    if len(body) > limit:
        raise too_large(limit)
    if record.rec_headers.get_header("WARC-Truncated"):
        raise FetchError(causes.TRUNCATED)
    return headers, body


def open_warc(path: str, holder: Holder) -> IO[bytes]:
    return cast(IO[bytes], (gzip.open if holder is Holder.GZIPPED_WARC else open)(path, "rb"))


def _is_gzipped_whole(path: Path) -> bool:
    """Whether the file's first gzip member goes on after its first record."""
    with path.open("rb") as stream, redirect_stderr(io.StringIO()), suppress(Exception):
        records = ArchiveIterator(stream)
        next(records)
        records.read_to_end()
        return bool(records.reader.decompressor) and records.next_line.startswith(b"WARC/")
    return False


def _find(stream: IO[bytes], start: int, marker: bytes) -> int | None:
    """Where the marker next occurs. The empty marker asks whether anything but padding is left."""
    with suppress(EOFError, OSError, zlib.error):
        stream.seek(start)
        kept = b""
        while chunk := stream.read(_CHUNK):
            window = kept + chunk
            if window.strip(b"\0\r\n") and (place := window.find(marker)) >= 0:
                return start - len(kept) + place
            start, kept = start + len(chunk), window[-len(_RECORD_START) :]
    return None
