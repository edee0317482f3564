"""Choosing a request's proxy, for Scrapy's HttpProxyMiddleware to apply."""

from scrapy import Request
from scrapy.crawler import Crawler

from sitevec.crawler.config.secrets import proxy_url
from sitevec.crawler.download.base import Component
from sitevec.crawler.web.addresses import is_loopback
from sitevec.features.base.urls import host_of


class DefaultProxyMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._proxy = proxy_url(self.settings)

    def process_request(self, request: Request) -> None:
        # A proxy from the environment is for the outside, and cannot reach this machine's loopback.
        if self._proxy or is_loopback(host_of(request.url)):
            request.meta.setdefault("proxy", self._proxy)
