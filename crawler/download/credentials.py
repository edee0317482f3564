"""Giving each request its host's login and secret headers, and the user's proxy."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from sitevec.crawler.config.secrets import Credentials, proxy_url
from sitevec.crawler.download.base import Component
from sitevec.crawler.web.addresses import is_loopback
from sitevec.features.base.urls import host_of


class CredentialsMiddleware(Component):
    """They are on the request during its download only, so no cache, log or copy sees them."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._credentials = Credentials(self.settings, self.job.seeds)
        if not self._credentials:
            raise NotConfigured

    def process_request(self, request: Request) -> None:
        for name, value in self._credentials.headers(request.url).items():
            from_jar = request.headers.getlist(name) if name.lower() == "cookie" else []
            request.headers[name] = b"; ".join([value.encode(), *from_jar])

    def process_response(self, request: Request, response: Response) -> Response:
        self.process_exception(request, None)
        return response

    def process_exception(self, request: Request, exception: Exception | None) -> None:
        for name in self._credentials.headers(request.url):
            request.headers.pop(name, None)


class DefaultProxyMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._proxy = proxy_url(self.settings)

    def process_request(self, request: Request) -> None:
        # A proxy from the environment is for the outside, and cannot reach this machine's loopback.
        if self._proxy or is_loopback(host_of(request.url)):
            request.meta.setdefault("proxy", self._proxy)
