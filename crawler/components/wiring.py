"""Putting our components into Scrapy, and taking out those whose work the frontier does."""

import logging

from scrapy.settings import BaseSettings

from sitevec.crawler.components.logs import hide_secrets

_ENGINE = "sitevec.crawler.components"
_KEPT = ("HttpAuthMiddleware", "CoreStats", "CloseSpider", "MemoryUsage")


def wire(settings: BaseSettings) -> None:
    """Done for our spiders alone, so that `shell`, `fetch` and other spiders still work."""
    logging.getLogger("scrapy.crawler").addFilter(hide_secrets)
    settings.setdict(
        {
            "SCHEDULER": f"{_ENGINE}.scheduler.FrontierScheduler",
            "DOWNLOADER": "sitevec.crawler.download.downloader.FrontierDownloader",
            "ITEM_PROCESSOR": f"{_ENGINE}.processor.PageProcessor",
            "LOG_FORMATTER": f"{_ENGINE}.logs.QuietFormatter",
            # Scrapy starts this many tasks for every response, and each of ours gives one item.
            "CONCURRENT_ITEMS": 1,
            "WARN_ON_GENERATOR_RETURN_VALUE": False,
        },
        "spider",
    )
    for kind in ("DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "EXTENSIONS", "DOWNLOAD_HANDLERS"):
        stock = settings[f"{kind}_BASE"]
        for name in list(stock):
            if not name.endswith(_KEPT):
                del stock[name]
    settings["EXTENSIONS_BASE"][f"{_ENGINE}.feeds.CommittedFeeds"] = 0
    settings["FEED_EXPORTERS_BASE"]["csv"] = f"{_ENGINE}.feeds.SpreadsheetExporter"


def wire_coordinator(settings: BaseSettings) -> None:
    settings.set("SCHEDULER", f"{_ENGINE}.coordinator.Coordinator", "spider")
