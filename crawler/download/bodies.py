"""Bounding bodies: stopping those that can be of no use, and inflating the rest to a limit."""

import re
from typing import NoReturn
from weakref import WeakKeyDictionary

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Headers, HtmlResponse, Response, TextResponse

from sitevec.crawler.download.base import Component
from sitevec.crawler.download.requests import PAGES, Want
from sitevec.crawler.download.responses import header
from sitevec.crawler.web.errors import FetchError, too_large
from sitevec.crawler.web.inflate import ACCEPT_ENCODING, inflate
from sitevec.crawler.web.robots import MAX_ROBOTS_BYTES
from sitevec.crawler.web.sitemaps import may_be_sitemap
from sitevec.features.formats.pdf import is_pdf
from sitevec.features.page.encoding import SNIFFED_BYTES

_NEVER_A_PAGE = re.compile(r"\s*(?:image|audio|video|font)/")


class BodyFilterMiddleware(Component):
    """A response that it stopped has Scrapy's flag `download_stopped`."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._limit = self.settings.getint("DOWNLOAD_MAXSIZE")
        # The content type and the bytes so far, of each download that is still to be judged.
        self._heads: WeakKeyDictionary[Request, tuple[str, bytearray]] = WeakKeyDictionary()
        crawler.signals.connect(self._judge_headers, signals.headers_received)
        crawler.signals.connect(self._judge_bytes, signals.bytes_received)

    def _judge_headers(self, request: Request, headers: Headers, body_length: object) -> None:
        content_type = (headers.get("Content-Type") or b"").decode("latin-1").lower()
        want, limit = request.meta.get("want"), request.meta.get("download_maxsize", self._limit)
        # Scrapy would fail a large download, but a film or a disk image is just not a page.
        is_large = isinstance(body_length, int) and body_length > limit
        is_read = "html" in content_type or "xml" in content_type
        is_read |= self.job.plan.arguments.pdf and "pdf" in content_type
        if want in PAGES and (_NEVER_A_PAGE.match(content_type) or (is_large and not is_read)):
            _stop(request)
        if want in (*PAGES, Want.ROBOTS) and "Content-Encoding" not in headers:
            self._heads[request] = content_type, bytearray()

    def _judge_bytes(self, request: Request, data: bytes) -> None:
        if request not in self._heads:
            return
        (content_type, head), want = self._heads[request], request.meta["want"]
        head += data
        if want is Want.ROBOTS:
            if len(head) > MAX_ROBOTS_BYTES:
                _stop(request)
        elif len(head) >= SNIFFED_BYTES:
            del self._heads[request]
            start, any_form = bytes(head[:SNIFFED_BYTES]), want is not Want.PAGE
            if not self.job.plan.reads(start, content_type) and not may_be_sitemap(start, any_form):
                _stop(request)


def _stop(request: Request) -> NoReturn:
    request.meta["dont_cache"] = True
    raise StopDownload(fail=False)


class DecompressionMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._asks = self.settings.getbool("COMPRESSION_ENABLED")
        self._limit = self.settings.getint("DOWNLOAD_MAXSIZE")

    def process_request(self, request: Request) -> None:
        if self._asks:
            request.headers.setdefault("Accept-Encoding", ACCEPT_ENCODING)

    def process_response(self, request: Request, response: Response) -> Response:
        is_html = "html" in header(response, "Content-Type")
        # A seed may be a large sitemap, but a page that it turns out to be has the usual limit.
        limit = self._limit if is_html else request.meta.get("download_maxsize") or self._limit
        if coding := b", ".join(response.headers.getlist("Content-Encoding")).decode("latin-1"):
            try:
                body = inflate(response.body, coding, limit)
            except FetchError:
                # An error status says more than the damage to its page does.
                if response.status < 300:
                    raise
                body = b""
            request.meta["content_encoding"] = coding
            response = response.replace(cls=HtmlResponse if is_html else TextResponse, body=body)
            del response.headers["Content-Encoding"]
        if is_pdf(response.body):
            limit = self._limit
        if len(response.body) > limit:
            raise too_large(limit)
        return response
