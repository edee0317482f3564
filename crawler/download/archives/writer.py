"""Writing what a crawl downloads to a WARC file."""

import fcntl
import re
from functools import partial
from http.client import responses
from io import BytesIO
from pathlib import Path

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Headers, Response

from sitevec.crawler.download.base import Component
from sitevec.crawler.download.requests import Want
from sitevec.crawler.download.responses import escape_bytes
from sitevec.features.base.errors import SitevecError, import_extra
from sitevec.features.base.urls import host_of, origin_of

# Any other request header may be a secret.
_RECORDED = re.compile(r"host|accept.*|user-agent|from", re.IGNORECASE)
# The body is written with these undone. The prefix keeps what they said.
_UNDONE = ("content-encoding", "content-length", "transfer-encoding")


class WarcMiddleware(Component):
    """Appends, so that a resumed run and several workers can share one file."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not self.job.plan.arguments.warc:
            raise NotConfigured
        self._path = Path(self.job.plan.arguments.warc).expanduser()
        self._warcio = import_extra("warcio", "warc", "-a warc")

    def process_response(self, request: Request, response: Response) -> Response:
        if request.meta.get("want") is Want.RESOURCE:
            return response
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("ab", buffering=0) as file:
                fcntl.flock(file, fcntl.LOCK_EX)
                size = file.seek(0, 2)
                records = self._records(request, response, first=size == 0)
                if file.write(records) != len(records):
                    file.truncate(size)
                    raise SitevecError(f"cannot write to {self._path}: the disk is full")
        except OSError as error:
            raise SitevecError(f"cannot write to {self._path}: {error.strerror}") from None
        return response

    def _records(self, request: Request, response: Response, first: bool) -> bytes:
        buffer, url, body = BytesIO(), request.url, response.body
        writer = self._warcio.WARCWriter(buffer, gzip=self._path.match("*.gz"), warc_version="1.1")
        if first:
            about = {"software": "sitevec", "format": "WARC File Format 1.1"}
            writer.write_record(writer.create_warcinfo_record(self._path.name, about))
        received = _pairs(response.headers)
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
        return buffer.getvalue()


def _pairs(headers: Headers) -> list[tuple[str, str]]:
    """warcio writes headers in ASCII, so other bytes are percent-encoded."""
    return [(escape_bytes(n), escape_bytes(value)) for n in headers for value in headers.getlist(n)]
