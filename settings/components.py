"""What a spider adds to its settings: the components that it runs on, and a preset.

Our spiders add the components as they start, so that `shell`, `fetch` and other spiders keep
Scrapy's own. Your entries in these dictionaries stay, and win over ours. Scrapy's own middlewares
for headers, cookies, proxies and the HTTP cache run in their usual places.
"""

from typing import Any

COMMON: dict[str, Any] = {
    "SCHEDULER": "sitevec.crawler.components.scheduler.FrontierScheduler",
    "DOWNLOADER_MIDDLEWARES": {
        # The scheduler keeps requests in scope.
        "scrapy.downloadermiddlewares.offsite.OffsiteMiddleware": None,
        "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware": None,
        # It takes a compressed body that is cut short for a whole one.
        "scrapy.downloadermiddlewares.httpcompression.HttpCompressionMiddleware": None,
        "sitevec.crawler.download.bodies.DecompressionMiddleware": 590,
    },
    "SPIDER_MIDDLEWARES": {
        # These are for spiders that yield requests. Ours yield items, and the frontier has links.
        "scrapy.spidermiddlewares.start.StartSpiderMiddleware": None,
        "scrapy.spidermiddlewares.metacopy.MetaCopyDetectionMiddleware": None,
        "scrapy.spidermiddlewares.urllength.UrlLengthMiddleware": None,
        "scrapy.spidermiddlewares.depth.DepthMiddleware": None,
    },
    "ITEM_PIPELINES": {"sitevec.crawler.components.parsing.ParsePipeline": -1000},
    "EXTENSIONS": {
        "sitevec.crawler.components.outcomes.OutcomeReporter": 0,
        "sitevec.crawler.components.logs.ProgressReporter": 0,
        "sitevec.crawler.components.summary.SummaryReporter": 1000,
        # These two see one process. Their replacements see all workers.
        "scrapy.extensions.closespider.CloseSpider": None,
        "sitevec.crawler.components.closespider.CloseRun": 0,
        "scrapy.extensions.feedexport.FeedExporter": None,
        "sitevec.crawler.components.feeds.CommittedFeedExporter": 0,
        # The store does JOBDIR's work, and no port is opened for listening.
        "scrapy.extensions.spiderstate.SpiderState": None,
        "scrapy.extensions.telnet.TelnetConsole": None,
        "scrapy.extensions.remote_control.RemoteControl": None,
    },
    "FEED_EXPORTERS": {
        "csv": "sitevec.crawler.components.exporters.SpreadsheetExporter",
        "json": "sitevec.crawler.components.exporters.ContinuedJsonExporter",
        "xml": "sitevec.crawler.components.exporters.WellFormedXmlExporter",
    },
    "FEED_STORAGES": dict.fromkeys(
        ("", "file"), "sitevec.crawler.components.exporters.UnbufferedFileStorage"
    ),
    "LOG_FORMATTER": "sitevec.crawler.components.logs.QuietLogFormatter",
    "CONCURRENT_ITEMS": 1,  # OutcomeReporter counts on a response's items coming one at a time.
    "WARN_ON_GENERATOR_RETURN_VALUE": False,
}

SITE: dict[str, Any] = {
    "DOWNLOADER_MIDDLEWARES": {
        "sitevec.crawler.download.robots.RobotsMiddleware": 100,
        "sitevec.crawler.download.render.RenderMiddleware": 560,
        "sitevec.crawler.download.archives.writer.WarcMiddleware": 570,
        "sitevec.crawler.download.bodies.BodyFilterMiddleware": 595,
        "sitevec.crawler.download.credentials.DefaultProxyMiddleware": 740,
        "sitevec.crawler.download.replay.ReplayMiddleware": 890,
        # After the HTTP cache, so that a cached response needs no DNS or wait, and holds no secret.
        "sitevec.crawler.download.guard.AddressGuardMiddleware": 910,
        "sitevec.crawler.download.politeness.ServerCeilingMiddleware": 915,
        "sitevec.crawler.download.politeness.HostDelayMiddleware": 920,
        "sitevec.crawler.download.credentials.CredentialsMiddleware": 930,
    },
    "DOWNLOAD_HANDLERS": dict.fromkeys(
        ("http", "https"), "sitevec.crawler.download.handler.AbortableHandler"
    ),
}

ARCHIVE: dict[str, Any] = {
    "DOWNLOADER_MIDDLEWARES": {"sitevec.crawler.download.replay.ArchiveMiddleware": 890},
}

# These serve only the requests of a user's own code, and whoever reads Scrapy's statistics.
# A crawl that has neither leaves them out, which saves about 6% of a recrawl's CPU.
WITHOUT_OWN_CODE: dict[str, Any] = {
    "DOWNLOADER_MIDDLEWARES": {
        "scrapy.downloadermiddlewares.retry.RetryMiddleware": None,
        "scrapy.downloadermiddlewares.redirect.MetaRefreshMiddleware": None,
        "scrapy.downloadermiddlewares.redirect.RedirectMiddleware": None,
        "scrapy.downloadermiddlewares.stats.DownloaderStats": None,
    },
    "SPIDER_MIDDLEWARES": {
        "scrapy.spidermiddlewares.httperror.HttpErrorMiddleware": None,
        "scrapy.spidermiddlewares.referer.RefererMiddleware": None,
    },
}

# With `workers` or `dask`, the command's own process fetches nothing.
COORDINATOR: dict[str, Any] = {
    "SCHEDULER": "sitevec.crawler.components.polling.CoordinatorScheduler"
}

# Chosen with SITEVEC_PRESET. The user's own settings still win.
PRESETS: dict[str, dict[str, Any]] = {
    # Thousands of hosts at once: each is fetched as politely as ever, but none is waited for long.
    "broad": {
        "DOWNLOAD_TIMEOUT": 15,
        "RETRY_TIMES": 1,
        "SITEVEC_DISCOVERY": False,
    },
}
