"""Running a page's JavaScript. The browser has no network: we fetch for it, within our rules."""

import asyncio
import logging
import os
import shutil
from contextlib import suppress
from dataclasses import replace
from typing import Any

from multidict import CIMultiDict, CIMultiDictProxy
from playwright.async_api import Error as BrowserError
from playwright.async_api import Page, Route
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings
from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler
from scrapy_playwright.page import PageMethod

from sitevec.crawler.config.settings import user_agent
from sitevec.crawler.download.client import Reply
from sitevec.crawler.download.errors import FetchError
from sitevec.crawler.download.parts import PartFetcher
from sitevec.features.base.errors import SitevecError
from sitevec.features.html.encoding import decode

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_NEEDED = ("script", "xhr", "fetch")
_MAX_PARTS = 200
_TABS = 4
_CLOSING_SECONDS = 10
# Whatever escapes the page's route, such as a WebSocket or a pop-up, finds no host to reach.
_OFFLINE = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-background-networking",
    "--disable-quic",
]


def find_chromium(settings: BaseSettings) -> str:
    named = settings["SITEVEC_CHROMIUM"]
    for program in [named] if named else _PROGRAMS:
        if path := shutil.which(program):
            return path
    where = f"at {named}" if named else "on PATH: install it, or set SITEVEC_CHROMIUM"
    raise SitevecError(f"-a render needs Chromium, and there is none {where}")


class Browser:
    def __init__(self, crawler: Crawler, parts: PartFetcher) -> None:
        self._handler = ScrapyPlaywrightDownloadHandler.from_crawler(crawler)
        config = self._handler.config
        config.navigation_timeout_ms = 0
        config.launch_options = {
            "executable_path": find_chromium(crawler.settings),
            # Playwright turns the sandbox off unless asked. Chromium refuses to use it as root.
            "chromium_sandbox": os.geteuid() != 0,
            "handle_sigint": False,
            **config.launch_options,
            "args": [*config.launch_options.get("args", ()), *_OFFLINE],
        }
        self._parts = parts
        self._tabs = asyncio.Semaphore(_TABS)
        self._seconds = crawler.settings.getfloat("DOWNLOAD_TIMEOUT")
        self._context = {
            "service_workers": "block",
            "accept_downloads": False,
            "user_agent": user_agent(crawler.settings),
        }
        logging.getLogger("scrapy-playwright").setLevel(logging.ERROR)

    async def render(self, url: str, reply: Reply) -> Reply:
        """The reply as it stands once its scripts have run. Leaving the page is a redirect."""
        tab = _Tab(url, reply, self._parts, self._seconds)
        request = Request(
            url,
            meta={
                "verbatim_url": True,
                "playwright": True,
                "playwright_include_page": True,
                "playwright_context_kwargs": self._context,
                "playwright_page_init_callback": tab.open,
                "playwright_page_goto_kwargs": {"wait_until": "commit"},
                "playwright_page_methods": [PageMethod(tab.settle)],
            },
        )
        try:
            async with self._tabs, asyncio.timeout(2 * self._seconds) as tab.deadline:
                rendered = await self._handler.download_request(request)
        except TimeoutError:
            if not tab.left_for:
                raise FetchError("rendering timed out") from None
        except BrowserError as error:
            if tab.page is None:
                raise SitevecError(
                    f"Chromium does not start: {error.message.splitlines()[0]}"
                ) from None
            raise FetchError("rendering failed") from None
        finally:
            await tab.close()
        headers = CIMultiDict(reply.headers)
        if tab.left_for:
            headers["Location"] = tab.left_for
            return replace(reply, status=302, headers=CIMultiDictProxy(headers), body=b"")
        headers["Content-Type"] = "text/html; charset=utf-8"
        # Its validators describe the page before its scripts ran.
        for name in ("ETag", "Last-Modified"):
            headers.popall(name, None)
        return replace(reply, headers=CIMultiDictProxy(headers), body=rendered.text.encode())

    async def close(self) -> None:
        with suppress(Exception):
            await asyncio.wait_for(self._handler.close(), _CLOSING_SECONDS)


class _Tab:
    def __init__(self, url: str, reply: Reply, parts: PartFetcher, seconds: float) -> None:
        self._url = url
        self._reply = reply
        self._parts = parts
        self._seconds = seconds
        # A page's parts are fetched one at a time, on the one connection that its lease allows.
        self._turn = asyncio.Lock()
        self._requests = 0
        self._loaded = False
        self.page: Page | None = None
        self.left_for: str | None = None
        self.deadline: asyncio.Timeout

    async def open(self, page: Page, request: Request) -> None:
        self.page = page
        await page.route("**/*", self._route)

    async def settle(self, page: Page, *ignored: Any) -> None:
        """A page that never falls quiet is taken as it stands."""
        with suppress(BrowserError):
            await page.wait_for_load_state("networkidle", timeout=1000 * self._seconds)

    async def close(self) -> None:
        self._requests = _MAX_PARTS
        if self.page:
            with suppress(BrowserError, TimeoutError):
                await asyncio.wait_for(self.page.close(), _CLOSING_SECONDS)

    async def _route(self, route: Route) -> None:
        request = route.request
        with suppress(BrowserError):
            if request.is_navigation_request() and request.frame.parent_frame is None:
                await self._navigate(route)
            elif request.resource_type in _NEEDED and request.method == "GET":
                await self._serve_part(route)
            else:
                await route.abort()

    async def _navigate(self, route: Route) -> None:
        if self._loaded:
            leaves = route.request.url != self._url and route.request.method == "GET"
            if leaves and not self.left_for:
                self.left_for = route.request.url
                # A page that leaves while it loads never finishes loading.
                with suppress(RuntimeError):
                    self.deadline.reschedule(0)
            await route.fulfill(status=204)
            return
        self._loaded = True
        html = decode(self._reply.body or b"", self._reply.headers.get("Content-Type", ""))
        await route.fulfill(body=html, content_type="text/html; charset=utf-8")

    async def _serve_part(self, route: Route) -> None:
        async with self._turn:
            self._requests += 1
            is_script = route.request.resource_type == "script"
            part = None
            if self._requests <= _MAX_PARTS:
                part = await self._parts.fetch(
                    route.request.url, self._url, self._reply.network, is_script
                )
        if part is None:
            await route.abort()
            return
        kept = ("content-type", "access-control-")
        headers = {
            name: value for name, value in part.headers.items() if name.lower().startswith(kept)
        }
        await route.fulfill(status=part.status, headers=headers, body=part.body or b"")
