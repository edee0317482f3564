"""Scrapy's own HTTP handler, wrapped so that Ctrl-C need not wait for slow hosts."""

from scrapy import Request
from scrapy.core.downloader.handlers import DownloadHandlerProtocol
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError
from scrapy.http import Response
from scrapy.utils.misc import build_from_crawler, load_object

from sitevec.crawler.download.base import AbortableComponent
from sitevec.crawler.download.leniency import tolerate_faulty_headers
from sitevec.crawler.download.trust import use_system_roots
from sitevec.crawler.web.errors import too_large

# Scrapy's default handler cannot reach an https site through an https proxy, and this one can.
_TLS_IN_TLS_HANDLER = "scrapy.core.downloader.handlers._aiohttp.AiohttpDownloadHandler"


class AbortableHandler(AbortableComponent):
    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._default = self.settings["DOWNLOAD_HANDLERS_BASE"]["https"]
        self._handlers: dict[str, DownloadHandlerProtocol] = {}
        tolerate_faulty_headers()
        use_system_roots()

    async def download_request(self, request: Request) -> Response:
        nested = request.url.startswith("https:") and str(request.meta.get("proxy"))[:6] == "https:"
        if (name := _TLS_IN_TLS_HANDLER if nested else self._default) not in self._handlers:
            self._handlers[name] = build_from_crawler(load_object(name), self.crawler)
        try:
            return await self.unless_aborted(self._handlers[name].download_request(request))
        except DownloadCancelledError:
            limit = request.meta.get("download_maxsize", self.settings.getint("DOWNLOAD_MAXSIZE"))
            raise too_large(limit) from None

    async def close(self) -> None:
        for handler in self._handlers.values():
            await handler.close()
