"""Reading WARC files. After a damaged record, reading goes on at the next sound one."""

import gzip
import hashlib
import io
import time
import zlib
from base64 import b32encode, b64encode, urlsafe_b64encode
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, suppress
from datetime import datetime
from pathlib import Path
from typing import IO, Any, cast

from warcio.archiveiterator import ArchiveIterator
from warcio.bufferedreaders import ChunkedDataReader
from warcio.exceptions import ArchiveLoadFailed

from sitevec.crawler.download.archives.captures import GZIP_START, RECORD_START, Capture, Holder
from sitevec.crawler.download.archives.wacz import open_member
from sitevec.crawler.web.errors import FetchError, too_large
from sitevec.features.base.urls import absolute, fingerprint
from sitevec.features.formats.pdf import is_pdf
from sitevec.features.page.encoding import is_html
from sitevec.features.store import causes

_CHUNK = 2**20
_GONE = "410"  # A 404 may be a bad day, and an archive cannot be asked again.
# The kinds of record that may stand for a page, each with the HTTP statuses under which it does.
_STATUSES: dict[str, tuple[str | None, ...]] = {
    "response": ("200", _GONE),
    "resource": (None,),
    "revisit": ("200", "304", None),
}


def has_digest(payload: IO[bytes], head: bytes, stated: str) -> bool:
    """Whether `head` and the rest of `payload` match. The standard leaves the encoding open."""
    algorithm, _, value = stated.rstrip("=").partition(":")
    try:
        hasher = hashlib.new(algorithm, head)
    except ValueError:
        return False
    while chunk := payload.read(2**16):
        hasher.update(chunk)
    forms = (
        encode(hasher.digest()).decode() for encode in (b32encode, b64encode, urlsafe_b64encode)
    )
    return value.lower() in (hasher.hexdigest(), *(form.rstrip("=").lower() for form in forms))


def verdict(record: Any, matches_unchunked: bool) -> bool | None:
    """Of a record that is read to its end. None if it has no digest that can be checked.

    Writers disagree on what a payload is, so the digest of the whole block decides if there is one.
    """
    problems = " ".join(record.digest_checker.problems)
    if record.rec_headers.get_header("WARC-Block-Digest") and "name in block" not in problems:
        return None if record.rec_type == "revisit" else "block digest failed" not in problems
    if "payload digest failed" in problems:
        return matches_unchunked
    return record.digest_checker.passed or None


class _Damaged(Exception):
    pass


def scan(path: Path, member: str = "", offset: int = 0) -> Iterator[Capture]:
    """The pages of a file or of a WACZ file's member, and a capture for each damaged stretch."""
    name = f"{path}/{member}" if member else str(path)
    with open_warc(str(path), member, Holder.WARC) as file:
        holder = Holder.GZIPPED_WARC if _is_gzipped_whole(file) else Holder.WARC
        file.seek(0)
        stream = _unzipped(file) if holder is Holder.GZIPPED_WARC else file
        # The name decides when the first bytes are the damaged ones.
        head = stream.read(len(RECORD_START))
        zipped = head.startswith(GZIP_START) or (name.endswith(".gz") and head != RECORD_START)
        marker = GZIP_START if zipped else RECORD_START
        start: int | None = offset
        reported = False
        while start is not None:
            stream.seek(start)
            records = ArchiveIterator(stream, check_digests=True)
            try:
                while (found := _next_record(records)) is not None:
                    if found:
                        place = {"path": str(path), "offset": start, "member": member}
                        yield Capture(**{"holder": holder, **place, **found})
                    start, reported = records.offset, False
                if _find(stream, start, b"") is None:
                    return
            except _Damaged:
                pass
            if not reported:
                yield Capture(
                    f"{name} at byte {start:,}", 0, Holder.DAMAGE, str(path), start, member
                )
            start, reported = _find(stream, start + 1, marker), True


def _next_record(records: ArchiveIterator) -> dict[str, Any] | None:
    """The fields of a page's `Capture`, none for another record, or None at the end."""
    bad_endings = records.err_count
    try:
        # warcio prints its complaints, and raises whatever a broken header leads to.
        with redirect_stderr(io.StringIO()):
            record = next(records, None)
            if record is None:
                return None
            payload = _payload(record)
            head = payload.read(2048)
            found = _page_in(record, head)
            # The standard's payload digest is of the body without its chunks, and warcio's is with.
            stated = record.rec_headers.get_header("WARC-Payload-Digest") or ""
            unchunked = payload is not record.raw_stream and has_digest(payload, head, stated)
            records.read_to_end()
    except Exception:
        raise _Damaged from None
    matches = verdict(record, unchunked)
    if record.length is None or record.raw_stream.limit or matches is False:
        raise _Damaged
    if records.err_count > bad_endings and not matches:
        raise _Damaged
    return found


def _page_in(record: Any, head: bytes) -> dict[str, Any]:
    def field(name: str) -> str:
        return str(record.rec_headers.get_header(f"WARC-{name}") or "").strip("<>")

    url, kind = absolute(field("Target-URI")), record.rec_type
    exchange = field("Record-ID"), field("Concurrent-To")  # by which request and reply are paired
    # In a request, warcio's `protocol` is the method.
    if url and kind == "request" and record.http_headers and record.http_headers.protocol != "GET":
        return {"url": url, "saved_at": 0, "holder": Holder.NOT_GET, "names": _hashes(*exchange)}
    status = record.http_headers.get_statuscode() if record.http_headers else None
    if not url or url.endswith("/robots.txt") or status not in _STATUSES.get(kind, ()):
        return {}
    headers, saved_at = _headers(record), _time(field("Date")) or time.time()
    content_type, digest = headers.get("content-type", [""])[-1], field("Payload-Digest").lower()
    found: dict[str, Any] = {"url": url, "saved_at": saved_at}
    names = [*exchange, f"{url} {int(saved_at)}"]
    if status == _GONE:
        return found | {"holder": Holder.GONE, "names": _hashes(*exchange)}
    if kind == "revisit":
        earlier = absolute(field("Refers-To-Target-URI")) or url
        # After a 304, a digest may be that of the empty reply, and the URL may be all there is.
        by_content = earlier if status == "304" or "not-modified" in field("Profile") else digest
        by_date = f"{earlier} {int(_time(field('Refers-To-Date')))}"
        found["refers_to"] = _hashes(field("Refers-To"), by_date, digest, by_content)
        found["holder"] = Holder.REVISIT if "html" in content_type else Holder.OTHER_REVISIT
        return found | {"names": _hashes(*names)}
    if "content-encoding" in headers:
        # Encoded bytes cannot be sniffed yet, so the declared type has the benefit of the doubt.
        head = b"<html>" if "html" in content_type else _inflated(head)
    found |= {"names": _hashes(*names, digest, url), "is_pdf": is_pdf(head, content_type)}
    return found if found["is_pdf"] or is_html(head, content_type) else {}


def _inflated(head: bytes) -> bytes:
    try:
        return zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(head, 2048)
    except zlib.error:
        return head


def _hashes(*names: str) -> tuple[int, ...]:
    return tuple(fingerprint(name) for name in names if name)


def _time(text: str) -> float:
    try:
        return datetime.fromisoformat(text).timestamp()
    except ValueError:
        return 0


def _payload(record: Any) -> Any:
    is_chunked = "chunked" in ",".join(_headers(record).get("transfer-encoding", ())).lower()
    return ChunkedDataReader(record.raw_stream) if is_chunked else record.raw_stream


def _headers(record: Any) -> dict[str, list[str]]:
    if record.http_headers is None:
        return {"content-type": [record.content_type or ""]}
    headers: dict[str, list[str]] = {}
    for name, value in record.http_headers.headers:
        headers.setdefault(name.lower(), []).append(value)
    return headers


def read(stream: IO[bytes], offset: int, limit: int) -> tuple[dict[str, list[str]], bytes]:
    """The headers and body of a record that `scan` found. Raises `FetchError`."""
    try:
        stream.seek(offset)
        record = next(ArchiveIterator(stream))
        headers, body = _headers(record), _payload(record).read(limit + 1)
    except (ArchiveLoadFailed, EOFError, OSError, StopIteration, zlib.error):
        raise FetchError(causes.DAMAGED_WARC) from None
    if len(body) > limit:
        raise too_large(limit)
    if record.rec_headers.get_header("WARC-Truncated"):
        raise FetchError(causes.TRUNCATED)
    return headers, body


@contextmanager
def open_warc(path: str, member: str, holder: Holder) -> Iterator[IO[bytes]]:
    with open_member(path, member) if member else Path(path).open("rb") as file:
        yield _unzipped(file) if holder is Holder.GZIPPED_WARC else file


def _unzipped(file: IO[bytes]) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(file))


def _is_gzipped_whole(stream: IO[bytes]) -> bool:
    """Whether the file's first gzip member goes on after its first record."""
    with redirect_stderr(io.StringIO()), suppress(Exception):
        stream.seek(0)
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
            start, kept = start + len(chunk), window[-len(RECORD_START) :]
    return None
