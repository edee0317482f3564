"""`-a render`: running pages in a browser, and fetching their scripts and data."""

from functools import partial

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from sitevec.crawler.download.base import AbortableComponent
from sitevec.crawler.download.requests import PAGES, Want, download
from sitevec.crawler.download.responses import PAGE_STATUSES, header
from sitevec.crawler.web.sitemaps import has_sitemap_root
from sitevec.features.base.errors import LimitError, import_extra
from sitevec.features.base.urls import host_of
from sitevec.features.page.document import Page
from sitevec.features.page.encoding import is_html
from sitevec.features.store.pages import stored_download

_CACHE_BYTES = 64 * 2**20


class RenderMiddleware(AbortableComponent):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not self.job.plan.arguments.render or self.job.coordinates:
            raise NotConfigured
        import_extra("scrapy_playwright", "render", "-a render")
        from sitevec.crawler.download.browser import Browser

        self._browser = Browser(crawler)
        self._shells_only = self.job.plan.arguments.render == "auto"
        self._extra_hosts = self.settings.getlist("SITEVEC_RENDER_HOSTS")
        self._scripts: dict[tuple[str, int], Response] = {}
        self._cached_bytes = 0
        crawler.signals.connect(self._browser.close, signals.engine_stopped)

    async def process_response(self, request: Request, response: Response) -> Response:
        page = self._stored(request, response) if response.status == 304 else response
        if not self._needs_browser(request, page):
            return response
        blocked: set[str] = set()
        fetch = partial(self._fetch, request, blocked)
        rendered = await self.unless_aborted(self._browser.render(page, fetch))
        if blocked and _is_shell(rendered):
            request.meta["blocked_hosts"] = blocked
        return rendered

    def _stored(self, request: Request, response: Response) -> Response:
        """The page that a 304 stands for. A run that did not render may have stored a shell."""
        lease = request.meta.get("lease")
        if not lease or not (stored := stored_download(self.job.db, lease.key)):
            return response
        page = response.replace(status=200, body=stored.body)
        page.headers["Content-Type"] = stored.content_type
        return page

    def _needs_browser(self, request: Request, response: Response) -> bool:
        if request.meta.get("want") not in PAGES or response.status not in PAGE_STATUSES:
            return False
        is_sitemap = getattr(request.meta.get("lease"), "is_sitemap", False)
        if is_sitemap or "replayed" in response.flags or has_sitemap_root(response.body):
            return False
        is_page = is_html(response.body, header(response, "Content-Type"))
        return is_page and (not self._shells_only or _is_shell(response))

    async def _fetch(
        self, page: Request, blocked: set[str], url: str, is_script: bool
    ) -> Response | None:
        """None if it is not to be had. A script is fetched once for all pages."""
        scope, network = self.job.plan.scope, page.meta["network"]
        if is_script and (url, network) in self._scripts:
            return self._scripts[url, network]

        def permits(url: str) -> bool:
            if scope.denies(url):
                return False
            if host_of(url) in self._extra_hosts or scope.permits_resource(url, page.url):
                return True
            blocked.add(host_of(url))
            return False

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


def _is_shell(response: Response) -> bool:
    try:
        return Page(response.body, response.url, header(response, "Content-Type")).is_script_shell
    except LimitError:
        return False
