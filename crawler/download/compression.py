"""Undoing Content-Encoding, and holding each body to its limit."""

from scrapy import Request
from scrapy.http import HtmlResponse, Response, TextResponse

from sitevec.crawler.download.base import Component
from sitevec.crawler.download.responses import header
from sitevec.crawler.web.errors import FetchError, too_large
from sitevec.crawler.web.inflate import ACCEPT_ENCODING, inflate


class DecompressionMiddleware(Component):
    def process_request(self, request: Request) -> None:
        if self.settings.getbool("COMPRESSION_ENABLED"):
            request.headers.setdefault("Accept-Encoding", ACCEPT_ENCODING)

    def process_response(self, request: Request, response: Response) -> Response:
        limit, is_html = (
            self.settings.getint("DOWNLOAD_MAXSIZE"),
            "html" in header(response, "Content-Type"),
        )
        # A seed may be a large sitemap, but a page that it turns out to be has the usual limit.
        limit = limit if is_html else request.meta.get("download_maxsize") or limit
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
        if len(response.body) > limit:
            raise too_large(limit)
        return response
