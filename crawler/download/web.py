"""Scrapy's requests, answered from the web."""

import asyncio
from typing import TYPE_CHECKING

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Headers, HtmlResponse, Response
from scrapy.settings import BaseSettings

from sitevec.crawler.config.arguments import Arguments
from sitevec.crawler.config.settings import check_writable
from sitevec.crawler.download.bodies import Want
from sitevec.crawler.download.client import Client, Reply
from sitevec.crawler.download.credentials import Credentials
from sitevec.crawler.download.downloader import Source
from sitevec.crawler.frontier.robots import RobotsCache
from sitevec.crawler.run.start import Job
from sitevec.crawler.web.addresses import AddressGuard, Network
from sitevec.features.base.errors import import_extra
from sitevec.features.html.encoding import is_html

if TYPE_CHECKING:
    from sitevec.crawler.download.archives.writer import WarcWriter
    from sitevec.crawler.download.browser import Browser


class Web(Source):
    def __init__(
        self, client: Client, warc: "WarcWriter | None", browser: "Browser | None"
    ) -> None:
        self._client = client
        self._warc = warc
        self._browser = browser

    async def fetch(self, request: Request) -> Response:
        meta, url = request.meta, request.url
        if "pause" in meta:
            await asyncio.sleep(meta["pause"])
        headers = {
            name.decode("latin-1"): b", ".join(values).decode("latin-1")
            for name, values in request.headers.items()
        }
        # A user's middleware may make requests of its own, which say neither.
        source, want = meta.get("source", Network.PUBLIC), meta.get("want", Want.ANYTHING)
        reply = await self._client.get(url, source, want, headers, meta.get("proxy"))
        meta["network"] = reply.network
        if self._warc:
            self._warc.write(url, {**self._client.headers, **headers}, reply)
        if self._browser and want in (Want.PAGE, Want.LISTING) and _is_page(reply):
            reply = await self._browser.render(url, reply)
        return _response(request, reply)

    async def close(self) -> None:
        if self._browser:
            await self._browser.close()
        await self._client.close()


def check_web(settings: BaseSettings, arguments: Arguments) -> None:
    """Report what would keep the source from opening, before a run begins."""
    if arguments.dask:
        import_extra("distributed", "dask", "-a dask")
    if arguments.warc:
        import_extra("warcio", "warc", "-a warc")
        check_writable(arguments.warc)
    if arguments.render:
        import_extra("scrapy_playwright", "render", "-a render")
        from sitevec.crawler.download.browser import find_chromium

        find_chromium(settings)


def open_web(
    crawler: Crawler, job: Job, guard: AddressGuard, credentials: Credentials, robots: RobotsCache
) -> Web:
    client, arguments = Client(crawler.settings, guard, credentials), job.plan.arguments
    warc = browser = None
    if arguments.warc:
        import_extra("warcio", "warc", "-a warc")
        from sitevec.crawler.download.archives.writer import WarcWriter

        warc = WarcWriter(arguments.warc)
    if arguments.render and not job.coordinates:
        import_extra("scrapy_playwright", "render", "-a render")
        from sitevec.crawler.download.browser import Browser
        from sitevec.crawler.download.parts import PartFetcher

        hosts = crawler.settings.getlist("SITEVEC_RENDER_HOSTS")
        browser = Browser(crawler, PartFetcher(client, job.plan, robots, hosts))
    return Web(client, warc, browser)


def _is_page(reply: Reply) -> bool:
    content_type = reply.headers.get("Content-Type", "")
    return reply.status == 200 and is_html(reply.body or b"", content_type)


def _response(request: Request, reply: Reply) -> Response:
    headers = Headers(
        [
            (name.encode(errors="replace"), value.encode(errors="surrogateescape"))
            for name, value in reply.headers.items()
            if name.lower() != "content-encoding"
        ]
    )
    kind = HtmlResponse if "html" in reply.headers.get("Content-Type", "") else Response
    flags = ["dropped"] if reply.body is None else []
    return kind(request.url, reply.status, headers, reply.body or b"", flags, request)
