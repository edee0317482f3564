"""What both spiders do: take a lease, and turn its response into one item or an outcome."""

import logging
import os
from abc import abstractmethod
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, Self, cast

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.settings import BaseSettings
from twisted.python.failure import Failure

from sitevec.crawler.components.feeds import check_feeds, continue_feeds
from sitevec.crawler.components.scheduler import FrontierScheduler
from sitevec.crawler.components.wiring import wire, wire_coordinator
from sitevec.crawler.config.arguments import Arguments
from sitevec.crawler.config.settings import apply_preset, check_settings, idle_settings, user_agent
from sitevec.crawler.download.downloader import Source
from sitevec.crawler.download.errors import Aborted, FetchError, Refused
from sitevec.crawler.frontier.outcomes import Failed, Lease, Outcome, Returned, Skipped
from sitevec.crawler.items import PageItem
from sitevec.crawler.output.terminal import printable, say
from sitevec.crawler.run.start import Job, join_job
from sitevec.crawler.run.watchdog import Watchdog
from sitevec.features.base.errors import LimitError, SitevecError

logger = logging.getLogger(__name__)


class FrontierSpider(Spider):
    # Not an ABC: feeds read every name in dir(spider), and on an ABC one of Twisted's fails.
    accepts: ClassVar[Sequence[str]]
    job: Job

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **given: Any) -> Self:
        spider, settings = super().from_crawler(crawler), crawler.settings
        apply_preset(settings, settings["SITEVEC_PRESET"] or os.environ.get("SITEVEC_PRESET"))
        check_settings(settings)
        check_feeds(settings)
        wire(settings)
        spider._configure(settings)
        if "_join" in given:
            spider.job = join_job(given["_join"], settings, cls.accepts)
        else:
            spider.job = spider.start_job(Arguments.parse(given, cls.accepts))
            say(*idle_settings(settings))
        if spider.job.resumed:
            continue_feeds(settings, spider.job.db)
        if spider.job.coordinates:
            wire_coordinator(settings)
        return spider

    def _configure(self, settings: BaseSettings) -> None:
        self.watchdog = Watchdog(settings.getfloat("SITEVEC_EXTRACTION_TIMEOUT"))
        self.agent = settings["ROBOTSTXT_USER_AGENT"] or user_agent(settings)
        self.obeys_meta = settings.getbool("SITEVEC_ROBOTS_META")
        self.keeps_html = settings.getbool("SITEVEC_KEEP_HTML")

    @abstractmethod
    def start_job(self, arguments: Arguments) -> Job: ...

    @abstractmethod
    def open_source(self) -> Source: ...

    @abstractmethod
    def request_for(self, lease: Lease) -> Request | Outcome:
        """An outcome, when there is no need to fetch anything."""

    @abstractmethod
    def read(self, response: Response, lease: Lease) -> PageItem | Request | Outcome: ...

    async def start(self) -> AsyncIterator[Any]:
        """The seeds are in the frontier."""
        return
        yield

    @property
    def scheduler(self) -> FrontierScheduler:
        return cast(FrontierScheduler, self.crawler.engine.scheduler)

    def request(self, url: str, lease: Lease, headers: Any = None, **meta: Any) -> Request:
        meta = {"lease": lease, "source": lease.source, "verbatim_url": True, **meta}
        return Request(url, self.parse, headers=headers, meta=meta, errback=self._on_error)

    def parse(self, response: Response, **kwargs: Any) -> PageItem | Request | None:
        lease = response.meta["lease"]
        try:
            result = self.read(response, lease)
        except Exception as error:
            result = extraction_failure(lease, error)
        if not isinstance(result, Outcome):
            return result
        self.scheduler.end(result)
        return None

    def _on_error(self, failure: Failure) -> None:
        request, error = cast(Any, failure).request, failure.value
        lease = request.meta["lease"]
        match error:
            case Aborted():
                self.scheduler.end(Returned(lease))
            case Refused() if not request.meta.get("hops"):
                self.scheduler.end(Skipped(lease, error.cause, contacted=False))
            case FetchError():
                self.scheduler.end(self.failure(request, error))
            case IgnoreRequest():
                self.scheduler.end(Skipped(lease, "dropped by a middleware"))
            case SitevecError():
                self.scheduler.fail(error)
            case _:
                logger.debug("Download of %s failed", lease.url, exc_info=error)
                self.scheduler.end(Failed(lease, f"download error ({type(error).__name__})"))

    def failure(self, request: Request, error: FetchError) -> Outcome:
        return Failed(request.meta["lease"], error.cause, error.transient)

    @contextmanager
    def extracting(self, lease: Lease) -> Iterator[None]:
        """Work on a page that may hang or kill the process."""
        self.scheduler.mark_extracting(lease, True)
        try:
            with self.watchdog.watching():
                yield
        finally:
            self.scheduler.mark_extracting(lease, False)


def extraction_failure(lease: Lease, error: Exception) -> Failed:
    if isinstance(error, LimitError):
        return Failed(lease, str(error))
    logger.warning("Extraction failed on %s: %s", lease.url, printable(repr(error)))
    logger.debug("The traceback:", exc_info=error)
    return Failed(lease, f"extraction failed ({type(error).__name__})")
