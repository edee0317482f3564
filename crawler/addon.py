"""sitevec in another Scrapy project: `ADDONS = {"sitevec.crawler.addon.Addon": 0}`."""

import logging
from typing import Self

from scrapy import Request, signals
from scrapy.commands import ScrapyCommand
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import HtmlResponse, Response
from scrapy.settings import BaseSettings, Settings
from scrapy.utils.response import get_meta_refresh
from twisted.internet.defer import Deferred

import sitevec.settings as defaults
from sitevec.crawler import pipelines
from sitevec.crawler.components.parsing import begin_item, parse, signs_of_refused
from sitevec.crawler.config.extraction import ExtractionConfig
from sitevec.crawler.download.responses import (
    PAGE_STATUSES,
    PERMANENT_REDIRECTS,
    cause_of_status,
    download_of,
    redirect_target,
)
from sitevec.crawler.items import PageItem, PageResponse, RecordedPage
from sitevec.crawler.run.shared import Loss, SharedRun
from sitevec.crawler.run.watchdog import time_limit_without_signals
from sitevec.features.base.errors import SitevecError
from sitevec.features.base.urls import absolute, url_key
from sitevec.features.changes.recording import Comparer
from sitevec.features.page.encoding import is_html
from sitevec.features.store import causes

__all__ = ["Addon"]

logger = logging.getLogger(__name__)

_READ_FROM_THE_PROJECT = ("SITEVEC_", "USER_AGENT", "ROBOTSTXT_USER_AGENT")
_PIPELINES = (
    pipelines.LinkPipeline(),
    pipelines.ResourcePipeline(),
    pipelines.TitlePipeline(),
    pipelines.BodyPipeline(),
)


class Addon:
    """Stores the features of every HTML page that the project's spiders get.

    Their requests, items and pipelines are left as they are.
    """

    def update_settings(self, settings: BaseSettings) -> None:
        # Ahead of HttpErrorMiddleware, so that a 404 is seen too.
        settings["SPIDER_MIDDLEWARES"].set(f"{__name__}._Recorder", 40, "addon")
        # After decompression, and ahead of MetaRefreshMiddleware.
        settings["DOWNLOADER_MIDDLEWARES"].set(f"{__name__}._RefreshWatcher", 585, "addon")


class _Recorder:
    """A spider middleware that takes each page through our pipelines, and passes it on."""

    def __init__(self, crawler: Crawler) -> None:
        self._stats, self._spider = crawler.stats, crawler.spidercls.name
        settings, given = Settings(), crawler.settings.items()
        settings.setmodule(defaults)
        settings.update({k: v for k, v in given if k.startswith(_READ_FROM_THE_PROJECT)})
        self._config = ExtractionConfig.from_settings(settings)
        self._store = settings["SITEVEC_STORE"]
        self._run: SharedRun | None = None
        self._losses: list[Loss] = []
        # A redirect never reaches the spider, and nor does its target if that was seen before.
        crawler.signals.connect(self._downloaded, signals.response_downloaded)
        crawler.signals.connect(self._close, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _downloaded(self, response: Response, request: Request) -> None:
        if target := redirect_target(response):
            self.note_redirect(request, target, permanent=response.status in PERMANENT_REDIRECTS)

    def note_redirect(self, request: Request, target: str, *, permanent: bool) -> None:
        if (url := _page_url(request)) and url_key(url) != url_key(target):
            self._losses.append(Loss(url, causes.NONE, is_removed=permanent, target=target))

    def process_spider_input(self, response: Response) -> None:
        if not (response.request and _page_url(response.request)):
            return
        if (url := absolute(response.url)) is None:
            return
        if response.status not in PAGE_STATUSES:
            cause = cause_of_status(response.status)
            if cause in (causes.GONE, causes.DENIED):
                self._losses.append(Loss(url, cause, is_removed=cause == causes.GONE))
        elif is_html((download := download_of(response, url)).body, download.content_type):
            try:
                self._run = self._run or SharedRun.join(self._store, self._spider, self._config)
                self._record(self._run, PageResponse.of(response, download))
            except SitevecError as error:
                logger.error("%s", error)
                raise CloseSpider("sitevec_store_failed") from None

    def _record(self, run: SharedRun, response: PageResponse) -> None:
        url, recorded = response.download.url, list[RecordedPage]()
        comparer = Comparer(run.db, run.id, self._config.rules)
        vector_pipeline = pipelines.VectorPipeline(self._config, comparer, recorded.append)
        try:
            with time_limit_without_signals(self._config.seconds):
                parsed = parse(response, self._config)
                if parsed.is_refused:
                    signs, reply = signs_of_refused(parsed)
                else:
                    begin_item(item := PageItem(url), parsed)
                    for pipeline in (*_PIPELINES, vector_pipeline):
                        pipeline.process_item(item)
                    signs, reply = recorded[0].signs, recorded[0].reply
        except Exception as error:
            # The user's spider must get its response whatever happens here.
            logger.warning("No features for %s: %r", url, error)
            self._stats.inc_value("sitevec/failed")
            return
        if signs and reply and (cause := run.set_aside_if_proven(url, signs, reply)):
            self._losses.append(Loss(url, cause, is_removed=False))
            self._stats.inc_value("sitevec/stand_ins")
        elif recorded:
            run.save(recorded[0].record)
            self._stats.inc_value("sitevec/pages")
        elif target := parsed.directives.refresh:
            self._losses.append(Loss(url, causes.NONE, is_removed=True, target=target))
        else:
            self._losses.append(Loss(url, causes.NOINDEX, is_removed=True))

    def _close(self, reason: str) -> None:
        if self._run:
            self._run.leave(self._losses, finished=reason == "finished")


class _RefreshWatcher:
    """Tells the recorder of a page that refreshes at once, before Scrapy follows it."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_response(self, request: Request, response: Response) -> Response:
        if isinstance(response, HtmlResponse) and response.status in PAGE_STATUSES:
            # Scrapy caches the answer, so this must ask as its own middleware does.
            ignored = self._crawler.settings.getlist("METAREFRESH_IGNORE_TAGS")
            seconds, url = get_meta_refresh(response, ignored)
            target = absolute(url) if url and not seconds else None
            if target and (recorder := self._crawler.get_spider_middleware(_Recorder)):
                recorder.note_redirect(request, target, permanent=True)
        return response


def _page_url(request: Request) -> str | None:
    """None if the reply says nothing of the page at that URL, or is not part of a crawl."""
    # `scrapy fetch` and `parse` take the response themselves, and `shell` does with a Deferred.
    receiver = getattr(request.callback, "__self__", None)
    is_crawled = request.method == "GET" and not isinstance(receiver, ScrapyCommand | Deferred)
    return absolute(request.url) if is_crawled else None
