"""Writing what a crawl downloads to a WARC file."""

import fcntl
import re
from collections.abc import Mapping
from io import BytesIO
from pathlib import Path

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from sitevec.crawler.download.client import Reply
from sitevec.features.base.errors import SitevecError
from sitevec.features.base.urls import host_of

# Any other request header may be a secret.
_RECORDED = re.compile(r"accept.*|user-agent|from", re.IGNORECASE)
# The body is written as it was read, with these undone. The prefix keeps what they said.
_UNDONE = ("content-encoding", "content-length", "transfer-encoding")


class WarcWriter:
    """Appends, so that a resumed run and several workers can share one file."""

    def __init__(self, path: str) -> None:
        self._path = Path(path).expanduser()

    def write(self, url: str, request_headers: Mapping[str, str], reply: Reply) -> None:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("ab", buffering=0) as file:
                fcntl.flock(file, fcntl.LOCK_EX)
                size = file.seek(0, 2)
                records = self._records(url, request_headers, reply, first=size == 0)
                if file.write(records) != len(records):
                    file.truncate(size)
                    raise SitevecError(f"cannot write to {self._path}: the disk is full")
        except OSError as error:
            raise SitevecError(f"cannot write to {self._path}: {error.strerror}") from None

    def _records(self, url: str, sent: Mapping[str, str], reply: Reply, first: bool) -> bytes:
        buffer = BytesIO()
        writer = WARCWriter(buffer, gzip=self._path.suffix == ".gz", warc_version="1.1")
        if first:
            about = {"software": "sitevec", "format": "WARC File Format 1.1"}
            writer.write_record(writer.create_warcinfo_record(self._path.name, about))
        body = reply.body or b""
        received = [
            (f"X-Crawler-{name}" if name.lower() in _UNDONE else name, _ascii(value))
            for name, value in reply.headers.items()
            if name.isascii()
        ]
        status = f"{reply.status} {_ascii(reply.reason)}"
        response = writer.create_warc_record(
            url,
            "response",
            payload=BytesIO(body),
            length=len(body),
            warc_headers_dict={"WARC-Truncated": "unspecified"} if reply.body is None else None,
            http_headers=StatusAndHeaders(
                status, [*received, ("Content-Length", str(len(body)))], protocol="HTTP/1.1"
            ),
        )
        asked = [(name, _ascii(value)) for name, value in sent.items() if _RECORDED.fullmatch(name)]
        line = f"GET /{url.split('/', 3)[3]} HTTP/1.1"
        headers = StatusAndHeaders(line, [("Host", host_of(url)), *asked], is_http_request=True)
        request = writer.create_warc_record(url, "request", http_headers=headers)
        writer.write_request_response_pair(request, response)
        return buffer.getvalue()


def _ascii(value: str) -> str:
    """warcio writes headers in ASCII, so other bytes are percent-encoded."""
    raw = value.encode(errors="surrogateescape")
    return re.sub(rb"[^ -~]", lambda byte: b"%%%02X" % byte[0][0], raw).decode()
