"""Writing what a crawl downloads to a WARC file.

Each piece is first a file of its own, in a folder beside the target. Whoever gets the target's lock
moves all pieces over, and no one waits for the lock.
"""

import fcntl
import os
import re
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http.client import responses
from io import BytesIO
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import IO, Any

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Headers, Response

from sitevec.crawler.download.archives.captures import GZIP_START, RECORD_START
from sitevec.crawler.download.base import Component
from sitevec.crawler.download.requests import Want
from sitevec.crawler.download.responses import escape_bytes
from sitevec.crawler.output.terminal import say
from sitevec.features.base.errors import SitevecError, import_extra
from sitevec.features.base.limits import MAX_PAGE_BYTES
from sitevec.features.base.urls import host_of, origin_of

_LINE = rb"(?:[^\r\n]+\r\n)"
_HEADER = re.compile(rb"WARC/1\.%b+?Content-Length: *(\d{1,18})\r\n%b*\r\n" % (_LINE, _LINE), re.I)
_RECORD_END = b"\r\n\r\n"
_CHUNK = 2**16

# Any other request header may be a secret.
_RECORDED = re.compile(r"host|accept.*|user-agent|from", re.IGNORECASE)
# These give whoever reads the file the crawl's session.
_SESSION = re.compile(r"set-cookie2?|(proxy-)?authentication-info", re.IGNORECASE)
# The body is written with these undone. The prefix keeps what they said.
_UNDONE = ("content-encoding", "content-length", "transfer-encoding")


def cut_torn_end(file: IO[bytes]) -> None:
    """Any other damage stays, as does a file of another kind."""
    if not (size := file.seek(0, os.SEEK_END)):
        return
    with mmap(file.fileno(), 0, access=ACCESS_READ) as data:
        zipped = GZIP_START.startswith(data[: len(GZIP_START)])
        marker, end_of = (GZIP_START, _member_end) if zipped else (RECORD_START, _record_end)
        # Nearly always, this spares reading the whole file.
        if end_of(data, max(0, data.rfind(marker))) == size:
            return
        start = 0
        while end := end_of(data, start):
            start = end
        is_torn = start < size and _is_part_of_one_record(data, start, marker)
    if is_torn:
        file.truncate(start)


def _record_end(data: mmap, start: int) -> int | None:
    header = _HEADER.match(data, start)
    end = header.end() + int(header[1]) + len(_RECORD_END) if header else 0
    return end if header and end <= len(data) else None


def _member_end(data: mmap, start: int) -> int | None:
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 16)
    for place in range(start, len(data), _CHUNK):
        chunk = data[place : place + _CHUNK]
        try:
            inflater.decompress(chunk)
        except zlib.error:
            break
        if inflater.eof:
            return place + len(chunk) - len(inflater.unused_data)
    return None


def _is_part_of_one_record(data: mmap, start: int, marker: bytes) -> bool:
    rest = data[start : start + 2 * MAX_PAGE_BYTES]
    if start + len(rest) < len(data) or not marker.startswith(rest[: len(marker)]):
        return False
    if marker == GZIP_START:
        try:
            rest = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(rest, 2 * MAX_PAGE_BYTES)
        except zlib.error:
            return False
    return RECORD_START.startswith(rest[: len(RECORD_START)]) and RECORD_START not in rest[1:]


class Appender:
    def __init__(self, path: Path, heading: bytes) -> None:
        self._path = path
        self._heading = heading
        self.folder = path.with_name(f".{path.name}.pending")

    def add(self, piece: bytes) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        draft = self.folder / f"{time.time_ns()}-{os.getpid()}.draft"
        draft.write_bytes(piece)
        draft.rename(draft.with_suffix(".ready"))
        self.flush()

    def flush(self, mend: Callable[[IO[bytes]], None] | None = None) -> bool:
        """Append the pieces that wait. False if another process has the lock."""
        with self._path.open("a+b", buffering=0) as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
            for begun in self.folder.glob("*.begun"):
                _finish(file, begun)
            if mend:
                mend(file)
            if not file.seek(0, os.SEEK_END):
                _append(file, self._heading, 0)
            for piece in sorted(self.folder.glob("*.ready")):
                # The name says where it starts, so that the next process can finish it.
                _finish(file, piece.rename(self.folder / f"{file.seek(0, os.SEEK_END)}.begun"))
        return True

    def finish(self) -> bool:
        """Flush and clear up, after the last piece of all. False if the lock stays taken."""
        for _ in range(20):
            if not self.folder.exists() or self.flush():
                with suppress(OSError):
                    for draft in self.folder.glob("*.draft"):
                        draft.unlink()
                    self.folder.rmdir()
                return True
            time.sleep(0.05)
        return False


def _finish(file: IO[bytes], begun: Path) -> None:
    """Write what is missing of a piece, or all of it if the file was changed meanwhile."""
    piece, start = begun.read_bytes(), file.seek(int(begun.stem))
    written = file.read(len(piece))
    if not written or not piece.startswith(written):
        start, written = file.seek(0, os.SEEK_END), b""
    _append(file, piece[len(written) :], start)
    begun.unlink()


def _append(file: IO[bytes], data: bytes, undo_to: int) -> None:
    try:
        while data:
            data = data[file.write(data) :]
    except OSError:
        file.truncate(undo_to)
        raise


class WarcMiddleware(Component):
    """Appends, so that a resumed run and several workers can share one file."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not self.job.plan.arguments.warc:
            raise NotConfigured
        self._path = Path(self.job.plan.arguments.warc).expanduser()
        self._warcio = import_extra("warcio", "warc", "-a warc")
        writer, about = self._writer(), {"software": "sitevec", "format": "WARC File Format 1.1"}
        writer.write_record(writer.create_warcinfo_record(self._path.name, about))
        self._appender = Appender(self._path, writer.out.getvalue())
        if self.job.owns_run:
            crawler.signals.connect(self._finish, signals.spider_closed)
            if self._path.exists():
                with self._explained():
                    self._appender.flush(mend=cut_torn_end)

    def process_response(self, request: Request, response: Response) -> Response:
        if request.meta.get("want") is not Want.RESOURCE and "replayed" not in response.flags:
            with self._explained():
                self._appender.add(self._records(request, response))
        return response

    def _finish(self) -> None:
        try:
            with self._explained():
                if not self._appender.finish():
                    say(
                        f"warning: another process keeps {self._path} locked: the next crawl "
                        f"that writes it adds the records in {self._appender.folder}"
                    )
        except SitevecError as error:
            self.job.error = self.job.error or error

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise SitevecError(f"cannot write to {self._path}: {error.strerror}") from None

    def _writer(self) -> Any:
        return self._warcio.WARCWriter(BytesIO(), gzip=self._path.match("*.gz"), warc_version="1.1")

    def _records(self, request: Request, response: Response) -> bytes:
        writer, url, body = self._writer(), request.url, response.body
        received = [pair for pair in _pairs(response.headers) if not _SESSION.fullmatch(pair[0])]
        if "content_encoding" in request.meta:
            received.append(("Content-Encoding", request.meta["content_encoding"]))
        received = [(f"X-Crawler-{n}" if n.lower() in _UNDONE else n, v) for n, v in received]
        received.append(("Content-Length", str(len(body))))
        status = f"{response.status} {responses.get(response.status, '')}"
        answer = self._warcio.StatusAndHeaders(status, received, protocol="HTTP/1.1")
        sent = [("Host", host_of(url)), *_pairs(request.headers)]
        sent = [(name, value) for name, value in sent if _RECORDED.fullmatch(name)]
        line = f"{request.method} {url.removeprefix(origin_of(url))} HTTP/1.1"
        asked = self._warcio.StatusAndHeaders(line, sent, is_http_request=True)
        cut = {"WARC-Truncated": "unspecified"} if "download_stopped" in response.flags else None
        record = partial(writer.create_warc_record, url)
        reply = record("response", BytesIO(body), warc_headers_dict=cut, http_headers=answer)
        writer.write_request_response_pair(record("request", http_headers=asked), reply)
        return bytes(writer.out.getvalue())


def _pairs(headers: Headers) -> list[tuple[str, str]]:
    """warcio writes headers in ASCII, so other bytes are percent-encoded."""
    return [(escape_bytes(n), escape_bytes(value)) for n in headers for value in headers.getlist(n)]
