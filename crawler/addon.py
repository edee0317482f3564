"""sitevec in another Scrapy project: `ADDONS = {"sitevec.crawler.addon.Addon": 0}`."""

import logging
from typing import Self

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from scrapy.settings import BaseSettings, Settings

import sitevec.settings as defaults
from sitevec.crawler.config.settings import recipe_from
from sitevec.crawler.download.responses import download_of
from sitevec.crawler.frontier.registry import worker_name
from sitevec.features.base.errors import SitevecError
from sitevec.features.base.urls import absolute, url_key
from sitevec.features.extraction import Extraction, parse_page
from sitevec.features.groups.links import followable
from sitevec.features.html.encoding import is_html
from sitevec.features.store.migrations import open_database
from sitevec.features.store.pages import PageRecord, PageWriter
from sitevec.features.store.reextraction import settle_recipe
from sitevec.features.store.runs import RunState, end_run, new_run, take_run_lock

__all__ = ["Addon"]

logger = logging.getLogger(__name__)


class Addon:
    """Stores the features of every HTML page that the project's spiders get.

    Their requests, items and pipelines are left as they are.
    """

    def update_settings(self, settings: BaseSettings) -> None:
        # Ahead of HttpErrorMiddleware, so that a 404 is seen too.
        settings["SPIDER_MIDDLEWARES"].set(f"{__name__}._Recorder", 40, "addon")


class _Recorder:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        settings = Settings()
        settings.setmodule(defaults)
        settings.update({k: v for k, v in crawler.settings.items() if k.startswith("SITEVEC_")})
        self._recipe = recipe_from(settings)
        self._keeps_html = settings.getbool("SITEVEC_KEEP_HTML")
        self._db = open_database(settings["SITEVEC_STORE"], create=True)
        take_run_lock(self._db)
        settle_recipe(self._db, self._recipe, logger.info)
        with self._db.writing():
            self._run = new_run(self._db, crawler.spidercls.name, owner=worker_name())
        self._pages = PageWriter(self._db, self._run)
        crawler.signals.connect(self._close, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_spider_input(self, response: Response) -> None:
        url = absolute(response.url)
        record = self._record(response, url) if url and response.status == 200 else None
        try:
            if record:
                with self._db.writing():
                    self._pages.save([record])
                    self._db.execute("UPDATE runs SET pages = pages + 1 WHERE id = ?", self._run)
                self._crawler.stats.inc_value("sitevec/pages")
            elif url and response.status in (404, 410):
                with self._db.writing():
                    self._pages.remove(url_key(url))
        except SitevecError as error:
            self._pages.vocabulary.clear_cache()
            logger.error("%s", error)
            raise CloseSpider("sitevec_store_failed") from None

    def _record(self, response: Response, url: str) -> PageRecord | None:
        download = download_of(response, url)
        if not is_html(download.body, download.content_type):
            return None
        try:
            extraction = Extraction(
                parse_page(download.body, url, download.content_type), self._recipe
            )
            features = extraction.run()
        except Exception as error:
            # The user's spider must get its response whatever happens here.
            logger.warning("No features for %s: %r", url, error)
            self._crawler.stats.inc_value("sitevec/failed")
            return None
        links = followable(extraction.page, extraction.links)
        return PageRecord.of(download, extraction, features, links, keep_html=self._keeps_html)

    def _close(self, spider: Spider, reason: str) -> None:
        with self._db, self._db.writing():
            end_run(
                self._db, self._run, RunState.FINISHED if reason == "finished" else RunState.CLOSED
            )
