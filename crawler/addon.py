"""sitevec in another Scrapy project: `ADDONS = {"sitevec.crawler.addon.Addon": 0}`."""

import logging
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from scrapy.settings import BaseSettings, Settings
from scrapy.utils.misc import load_object

import sitevec.settings as defaults
from sitevec.crawler.config.extraction import ExtractionConfig
from sitevec.crawler.download.responses import PAGE_STATUSES, download_of
from sitevec.crawler.items import PageItem
from sitevec.crawler.run.visit import Visit
from sitevec.crawler.run.watchdog import TimeLimit
from sitevec.crawler.stand_ins.quarantine import record_of
from sitevec.crawler.stand_ins.screening import is_accepted
from sitevec.features.base.errors import SitevecError
from sitevec.features.base.urls import absolute, url_key
from sitevec.features.changes.recording import Comparer
from sitevec.features.changes.settlement import begin_run, finish_run
from sitevec.features.page.encoding import is_html
from sitevec.features.store.pages import PageWriter
from sitevec.features.store.runs import RunState, count_pages, take_run_lock
from sitevec.features.store.set_aside import add_set_aside
from sitevec.features.upgrades.opening import open_database
from sitevec.features.upgrades.reextraction import settle_recipe

__all__ = ["Addon"]

logger = logging.getLogger(__name__)

_READ_FROM_THE_PROJECT = ("SITEVEC_", "USER_AGENT", "ROBOTSTXT_USER_AGENT")


class Addon:
    """Stores the features of every HTML page that the project's spiders get.

    Their requests, items and pipelines are left as they are.
    """

    def update_settings(self, settings: BaseSettings) -> None:
        # Ahead of HttpErrorMiddleware, so that a 404 is seen too.
        settings["SPIDER_MIDDLEWARES"].set(f"{__name__}._Recorder", 40, "addon")


class _Recorder:
    def __init__(self, crawler: Crawler) -> None:
        self._stats = crawler.stats
        settings, given = Settings(), crawler.settings.items()
        settings.setmodule(defaults)
        settings.update({k: v for k, v in given if k.startswith(_READ_FROM_THE_PROJECT)})
        self._config = ExtractionConfig.from_settings(settings)
        self._pipelines = [load_object(path)() for path in defaults.ITEM_PIPELINES]
        self._db = open_database(settings["SITEVEC_STORE"], create=True)
        take_run_lock(self._db)
        settle_recipe(self._db, self._config.recipe, logger.info)
        with self._db.writing():
            self._run = begin_run(self._db, crawler.spidercls.name)
        self._pages = PageWriter(self._db, self._run)
        self._comparer = Comparer(self._db, self._run, self._config.rules)
        crawler.signals.connect(self._close, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_spider_input(self, response: Response) -> None:
        if (url := absolute(response.url)) is None:
            return
        visit = self._visit(response, url) if response.status in PAGE_STATUSES else None
        try:
            if visit and self._sets_aside(visit, url):
                self._stats.inc_value("sitevec/stand_ins")
            elif visit and visit.record:
                with self._db.writing():
                    self._pages.save([visit.record])
                    count_pages(self._db, self._run, 1, 0, 0)
                self._stats.inc_value("sitevec/pages")
            elif response.status in (404, 410) or (visit and visit.directives.noindex):
                with self._db.writing():
                    self._pages.remove(url_key(url))
        except SitevecError as error:
            self._pages.vocabulary.clear_cache()
            logger.error("%s", error)
            raise CloseSpider("sitevec_store_failed") from None

    def _sets_aside(self, visit: Visit, url: str) -> bool:
        """Another project's crawl cannot be probed, so only markup tells a stand-in."""
        signs = visit.signs
        if not (signs and signs.proof) or is_accepted(self._db, url_key(url), signs):
            return False
        with self._db.writing():
            record = record_of(url, signs.proof, visit.reply(), signs.text)
            add_set_aside(self._db, self._run, record)
        return True

    def _visit(self, response: Response, url: str) -> Visit | None:
        """Take a page through the same steps as a crawl of our own does."""
        item, download = PageItem(url), download_of(response, url)
        if not is_html(download.body, download.content_type):
            return None
        visit = item._visit = Visit(response, download, self._config, self._comparer)
        try:
            with TimeLimit(self._config.seconds):
                visit.parse()
                for pipeline in self._pipelines:
                    pipeline.process_item(item)
        except Exception as error:
            # The user's spider must get its response whatever happens here.
            logger.warning("No features for %s: %r", url, error)
            self._stats.inc_value("sitevec/failed")
        return visit

    def _close(self, reason: str) -> None:
        state = RunState.FINISHED if reason == "finished" else RunState.CLOSED
        with self._db, self._db.writing():
            finish_run(self._db, self._run, state)
