"""Putting sitevec's components into a crawler's settings, and fitting Scrapy's own to them."""

import os
from typing import Any

from scrapy.settings import BaseSettings

from sitevec.crawler.config.politeness import Politeness
from sitevec.crawler.config.settings import override, user_agent
from sitevec.features.base.limits import MAX_PAGE_BYTES

_COOKIES = "scrapy.downloadermiddlewares.cookies.CookiesMiddleware"


def wire(settings: BaseSettings, *components: dict[str, Any]) -> None:
    """`components` are dictionaries of `sitevec.settings.components`."""
    for name, value in (pair for each in components for pair in each.items()):
        if isinstance(value, dict):
            override(settings, name, value | settings.getdict(name))
            _forget_disabled(settings, name)
        else:
            settings.set(name, value, "spider")
    # The frontier paces each host. Scrapy's slots get the fastest pace, so as not to add to it.
    fastest = Politeness.from_settings(settings).loopback
    override(settings, "DOWNLOAD_DELAY", fastest.delay)
    override(settings, "CONCURRENT_REQUESTS_PER_DOMAIN", fastest.concurrency)
    override(settings, "DOWNLOAD_MAXSIZE", settings.getint("DOWNLOAD_MAXSIZE") or MAX_PAGE_BYTES)
    override(settings, "USER_AGENT", user_agent(settings))
    if settings["SITEVEC_PROXY"]:
        override(settings, "HTTPPROXY_ENABLED", True)
    if not settings.getbool("COOKIES_ENABLED"):
        # It would turn itself off, but only after importing an HTTP client.
        settings["DOWNLOADER_MIDDLEWARES_BASE"].pop(_COOKIES, None)
    # Scrapy's cookie middleware would otherwise download the public suffix list.
    os.environ.setdefault("TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS", "")


def _forget_disabled(settings: BaseSettings, name: str) -> None:
    """Scrapy imports a component that is set to None, and its remote control imports aiohttp."""
    chosen, defaults = settings[name], settings[f"{name}_BASE"]
    for path in [path for path in defaults if path in chosen and chosen[path] is None]:
        del chosen[path], defaults[path]
