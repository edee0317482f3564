"""Running a page's JavaScript. The browser has no network: we fetch for it, within our rules."""

import asyncio
import logging
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from playwright.async_api import Error as BrowserError
from playwright.async_api import Page, Route
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler
from scrapy_playwright.page import PageMethod

from sitevec.crawler.config.settings import find_chromium
from sitevec.crawler.download.responses import header
from sitevec.crawler.web.errors import FetchError
from sitevec.features.base.errors import SitevecError
from sitevec.features.page.encoding import decode
from sitevec.features.store.causes import RENDERING

Fetch = Callable[[str, bool], Awaitable[Response | None]]  # takes a URL, and whether it is a script

_NEEDED = ("script", "xhr", "fetch")
_MAX_RESOURCES = 200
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


class Browser:
    def __init__(self, crawler: Crawler) -> None:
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
        self._tabs = asyncio.Semaphore(_TABS)
        self._seconds = crawler.settings.getfloat("DOWNLOAD_TIMEOUT")
        agent = crawler.settings["USER_AGENT"]
        self._context = {"service_workers": "block", "accept_downloads": False, "user_agent": agent}
        logging.getLogger("scrapy-playwright").setLevel(logging.ERROR)

    async def render(self, response: Response, fetch: Fetch) -> Response:
        """The response as it stands once its scripts have run. Leaving the page is a redirect."""
        tab = _Tab(response, fetch, self._seconds)
        request = Request(
            response.url,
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
                raise FetchError(RENDERING.about("timed out")) from None
        except BrowserError as error:
            if tab.page is None:
                reason = error.message.splitlines()[0]
                raise SitevecError(f"Chromium does not start: {reason}") from None
            raise FetchError(RENDERING.about("failed")) from None
        finally:
            await tab.close()
        headers = response.headers.copy()
        if tab.left_for:
            headers["Location"] = tab.left_for
            return response.replace(status=302, headers=headers, body=b"")
        headers["Content-Type"] = "text/html; charset=utf-8"
        # Its validators describe the page before its scripts ran.
        for name in ("ETag", "Last-Modified"):
            headers.pop(name, None)
        return response.replace(headers=headers, body=rendered.text.encode())

    async def close(self) -> None:
        with suppress(Exception):
            await asyncio.wait_for(self._handler.close(), _CLOSING_SECONDS)


class _Tab:
    def __init__(self, response: Response, fetch: Fetch, seconds: float) -> None:
        self._response = response
        self._fetch = fetch
        self._seconds = seconds
        # A page's resources are fetched one at a time, on the one connection that its lease allows.
        self._lock = asyncio.Lock()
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
        self._requests = _MAX_RESOURCES
        if self.page:
            with suppress(BrowserError, TimeoutError):
                await asyncio.wait_for(self.page.close(), _CLOSING_SECONDS)

    async def _route(self, route: Route) -> None:
        request = route.request
        with suppress(BrowserError):
            if request.is_navigation_request() and request.frame.parent_frame is None:
                await self._navigate(route)
            elif request.resource_type in _NEEDED and request.method == "GET":
                await self._serve_resource(route)
            else:
                await route.abort()

    async def _navigate(self, route: Route) -> None:
        if self._loaded:
            leaves = route.request.url != self._response.url and route.request.method == "GET"
            if leaves and not self.left_for:
                self.left_for = route.request.url
                # A page that leaves while it loads never finishes loading.
                with suppress(RuntimeError):
                    self.deadline.reschedule(0)
            await route.fulfill(status=204)
            return
        self._loaded = True
        response = self._response
        html = decode(response.body, header(response, "Content-Type"), response.url)
        await route.fulfill(body=html, content_type="text/html; charset=utf-8")

    async def _serve_resource(self, route: Route) -> None:
        async with self._lock:
            self._requests += 1
            is_script = route.request.resource_type == "script"
            within_limit = self._requests <= _MAX_RESOURCES
            response = await self._fetch(route.request.url, is_script) if within_limit else None
        if response is None:
            await route.abort()
            return
        names = (name.decode("latin-1").lower() for name in response.headers)
        kept = (name for name in names if name.startswith(("content-type", "access-control-")))
        headers = {name: header(response, name) for name in kept}
        await route.fulfill(status=response.status, headers=headers, body=response.body)
