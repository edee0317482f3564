"""`-a render=true`: running each page in a browser, and fetching its scripts and data."""

from functools import partial

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from sitevec.crawler.download.base import AbortableComponent
from sitevec.crawler.download.requests import PAGES, Want, download
from sitevec.crawler.download.responses import header
from sitevec.features.base.errors import import_extra
from sitevec.features.base.urls import host_of
from sitevec.features.html.encoding import is_html

_CACHE_BYTES = 64 * 2**20


class RenderMiddleware(AbortableComponent):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not self.job.plan.arguments.render or self.job.coordinates:
            raise NotConfigured
        import_extra("scrapy_playwright", "render", "-a render")
        from sitevec.crawler.download.browser import Browser

        self._browser = Browser(crawler)
        self._extra_hosts = self.settings.getlist("SITEVEC_RENDER_HOSTS")
        self._scripts: dict[tuple[str, int], Response] = {}
        self._cached_bytes = 0
        crawler.signals.connect(self._browser.close, signals.engine_stopped)

    async def process_response(self, request: Request, response: Response) -> Response:
        wanted = request.meta.get("want") in PAGES and response.status == 200
        wanted = wanted and "replayed" not in response.flags
        if not wanted or not is_html(response.body, header(response, "Content-Type")):
            return response
        fetch = partial(self._fetch, request)
        return await self.unless_aborted(self._browser.render(response, fetch))

    async def _fetch(self, page: Request, url: str, is_script: bool) -> Response | None:
        """None if it is not to be had. A script is fetched once for all pages."""
        scope, network = self.job.plan.scope, page.meta["network"]
        if is_script and (url, network) in self._scripts:
            return self._scripts[url, network]

        def permits(url: str) -> bool:
            listed = host_of(url) in self._extra_hosts and not scope.denies(url)
            return listed or scope.permits_resource(url, page.url)

        try:
            response = await download(self.crawler, url, Want.RESOURCE, network, permits)
        except Exception:
            return None
        if is_script:
            if self._cached_bytes > _CACHE_BYTES:
                self._scripts, self._cached_bytes = {}, 0
            self._scripts[url, network] = response
            self._cached_bytes += len(response.body) + 1000
        return response
