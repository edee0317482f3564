"""Writing what a crawl downloads to a WARC file."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.client import responses
from io import BytesIO
from pathlib import Path
from typing import Any

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Headers, Response

from sitevec.crawler.download.archives.appending import Appender
from sitevec.crawler.download.archives.torn import cut_torn_end
from sitevec.crawler.download.base import Component
from sitevec.crawler.download.requests import Want
from sitevec.crawler.download.responses import escape_bytes
from sitevec.crawler.output.terminal import say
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
        return bytes(writer.out.getvalue())


def _pairs(headers: Headers) -> list[tuple[str, str]]:
    """warcio writes headers in ASCII, so other bytes are percent-encoded."""
    return [(escape_bytes(n), escape_bytes(value)) for n in headers for value in headers.getlist(n)]
