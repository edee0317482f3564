"""Scrapy's own HTTP handler, wrapped so that Ctrl-C need not wait for slow hosts.

Scrapy skips a line with no colon, but Twisted still fails a reply for `X-Frame-Options : DENY`.
Neither has a hook for that, so we reach into the handler's own pool of connections.
"""

import re
from typing import Any

from scrapy import Request
from scrapy.core.downloader.handlers import DownloadHandlerProtocol
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError
from scrapy.http import Response
from scrapy.utils.misc import build_from_crawler, load_object
from twisted.web.http_headers import Headers

from sitevec.crawler.download.base import AbortableComponent
from sitevec.crawler.download.trust import use_system_roots
from sitevec.crawler.web.errors import too_large

_TOKEN = re.compile(rb"[\w!#$%&'*+.^`|~-]+")
_LENGTH = re.compile(rb"\d[\d, ]*")
_FRAMING = (b"content-length", b"transfer-encoding")
_MAX_LINE_BYTES = 256 * 2**10  # Chromium's limit on all headers together
_IDLE_SECONDS = 30  # With Twisted's 240, a list of small sites keeps thousands of connections open.

# Scrapy's default handler cannot reach an https site through an https proxy, and this one can.
_TLS_IN_TLS_HANDLER = "scrapy.core.downloader.handlers._aiohttp.AiohttpDownloadHandler"


class _MendingHeaders(Headers):
    def addRawHeader(self, name: Any, value: Any) -> None:
        if mended := _mend(name, value):
            super().addRawHeader(*mended)


def _tolerate_faulty_headers(pool: Any) -> None:
    """Only for this pool's connections. Other users of Twisted in the process stay strict."""

    class LenientFactory(pool._factory):  # type: ignore[misc]
        def buildProtocol(self, address: Any) -> Any:
            protocol = super().buildProtocol(address)
            send = protocol.request

            def request(message: Any) -> Any:
                response = send(message)
                if parser := protocol._parser:
                    parser.headers, parser.connHeaders = _MendingHeaders(), _MendingHeaders()
                    parser.MAX_LENGTH = _MAX_LINE_BYTES
                return response

            protocol.request = request
            return protocol

    pool._factory = LenientFactory


def _mend(name: bytes, value: bytes) -> tuple[bytes, bytes] | None:
    """None for a header to leave out. The parser gives names in lower case."""
    if name == b"transfer-encoding":
        return (name, b"chunked") if b"chunked" in value.lower() else None
    if name == b"content-length":
        return (name, value) if _LENGTH.fullmatch(value) else None
    if name.strip() in _FRAMING:
        # The parser has overlooked this one, and would misread the body. It must fail the reply.
        return name, value
    return (name.strip(), value) if _TOKEN.fullmatch(name.strip()) else None


class AbortableHandler(AbortableComponent):
    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._default = self.settings["DOWNLOAD_HANDLERS_BASE"]["https"]
        self._handlers: dict[str, DownloadHandlerProtocol] = {}
        use_system_roots()

    async def download_request(self, request: Request) -> Response:
        nested = request.url.startswith("https:") and str(request.meta.get("proxy"))[:6] == "https:"
        if (name := _TLS_IN_TLS_HANDLER if nested else self._default) not in self._handlers:
            self._handlers[name] = build_from_crawler(load_object(name), self.crawler)
            if pool := getattr(self._handlers[name], "_pool", None):  # aiohttp's has none
                _tolerate_faulty_headers(pool)
                pool.cachedConnectionTimeout = _IDLE_SECONDS
        try:
            return await self.unless_aborted(self._handlers[name].download_request(request))
        except DownloadCancelledError:
            limit = request.meta.get("download_maxsize", self.settings.getint("DOWNLOAD_MAXSIZE"))
            raise too_large(limit) from None

    async def close(self) -> None:
        for handler in self._handlers.values():
            await handler.close()
