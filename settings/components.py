"""The Scrapy components that sitevec's spiders run on.

A spider adds them to its settings when it starts, so that `shell`, `fetch` and other spiders keep
Scrapy's own. Your entries in these dictionaries stay, and win over ours. Scrapy's own middlewares
for headers, cookies, proxies, statistics and the HTTP cache run in their usual places.
"""

from typing import Any

_COMPONENTS = "sitevec.crawler.components"
_DOWNLOAD = "sitevec.crawler.download"

COMMON: dict[str, Any] = {
    "SCHEDULER": f"{_COMPONENTS}.scheduler.FrontierScheduler",
    "DOWNLOADER_MIDDLEWARES": {
        # The scheduler keeps requests in scope.
        "scrapy.downloadermiddlewares.offsite.OffsiteMiddleware": None,
        "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware": None,
        # It takes a compressed body that is cut short for a whole one.
        "scrapy.downloadermiddlewares.httpcompression.HttpCompressionMiddleware": None,
        f"{_DOWNLOAD}.bodies.DecompressionMiddleware": 590,
    },
    "SPIDER_MIDDLEWARES": {
        # These are for spiders that yield requests. Ours yield items, and the frontier has links.
        "scrapy.spidermiddlewares.start.StartSpiderMiddleware": None,
        "scrapy.spidermiddlewares.metacopy.MetaCopyDetectionMiddleware": None,
        "scrapy.spidermiddlewares.urllength.UrlLengthMiddleware": None,
        "scrapy.spidermiddlewares.depth.DepthMiddleware": None,
    },
    "ITEM_PIPELINES": {f"{_COMPONENTS}.parsing.ParsePipeline": -1000},
    "EXTENSIONS": {
        f"{_COMPONENTS}.outcomes.OutcomeReporter": 0,
        f"{_COMPONENTS}.progress.ProgressReporter": 0,
        f"{_COMPONENTS}.summary.SummaryReporter": 1000,
        # These two see one process. Their replacements see all workers.
        "scrapy.extensions.closespider.CloseSpider": None,
        f"{_COMPONENTS}.closespider.CloseRun": 0,
        "scrapy.extensions.feedexport.FeedExporter": None,
        f"{_COMPONENTS}.feeds.CommittedFeedExporter": 0,
        # The store does JOBDIR's work, and no port is opened for listening.
        "scrapy.extensions.spiderstate.SpiderState": None,
        "scrapy.extensions.telnet.TelnetConsole": None,
        "scrapy.extensions.remote_control.RemoteControl": None,
    },
    "FEED_EXPORTERS": {
        "csv": f"{_COMPONENTS}.exporters.SpreadsheetExporter",
        "xml": f"{_COMPONENTS}.exporters.WellFormedXmlExporter",
    },
    "FEED_STORAGES": dict.fromkeys(("", "file"), f"{_COMPONENTS}.exporters.UnbufferedFileStorage"),
    "LOG_FORMATTER": f"{_COMPONENTS}.logs.QuietLogFormatter",
    "CONCURRENT_ITEMS": 1,  # OutcomeReporter counts on a response's items coming one at a time.
    "WARN_ON_GENERATOR_RETURN_VALUE": False,
}

SITE: dict[str, Any] = {
    "DOWNLOADER_MIDDLEWARES": {
        f"{_DOWNLOAD}.robots.RobotsMiddleware": 100,
        f"{_DOWNLOAD}.render.RenderMiddleware": 560,
        f"{_DOWNLOAD}.archives.writer.WarcMiddleware": 570,
        f"{_DOWNLOAD}.bodies.BodyFilterMiddleware": 595,
        f"{_DOWNLOAD}.credentials.DefaultProxyMiddleware": 740,
        f"{_DOWNLOAD}.replay.ReplayMiddleware": 890,
        # After the HTTP cache, so that a cached response needs no DNS or wait, and holds no secret.
        f"{_DOWNLOAD}.guard.AddressGuardMiddleware": 910,
        f"{_DOWNLOAD}.ceiling.ServerCeilingMiddleware": 915,
        f"{_DOWNLOAD}.delay.HostDelayMiddleware": 920,
        f"{_DOWNLOAD}.credentials.CredentialsMiddleware": 930,
    },
    "DOWNLOAD_HANDLERS": dict.fromkeys(("http", "https"), f"{_DOWNLOAD}.handler.AbortableHandler"),
}

ARCHIVE: dict[str, Any] = {
    "DOWNLOADER_MIDDLEWARES": {f"{_DOWNLOAD}.archives.reader.ArchiveMiddleware": 890},
}

# With `workers` or `dask`, the command's own process fetches nothing.
COORDINATOR: dict[str, Any] = {"SCHEDULER": f"{_COMPONENTS}.coordinator.CoordinatorScheduler"}
