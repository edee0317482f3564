"""What both spiders do: set up the run, and turn a lease's response into an item or an outcome."""

import os
from abc import abstractmethod
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.http import Response

from sitevec.crawler.config.arguments import Arguments
from sitevec.crawler.config.settings import (
    apply_preset,
    check_outputs,
    check_settings,
    has_own_code,
    logs_statistics,
    wire,
)
from sitevec.crawler.download.responses import end_lease, lease_of
from sitevec.crawler.frontier.job import Job
from sitevec.crawler.frontier.leases import Lease, Outcome
from sitevec.crawler.items import PageItem, PageResponse
from sitevec.crawler.run.start import join_job, protect_crawl
from sitevec.features.store.pages import Download
from sitevec.settings.components import COMMON, COORDINATOR, WITHOUT_OWN_CODE


class FrontierSpider(Spider):
    # Not an ABC: feeds read every name in dir(spider), and on an ABC one of Twisted's fails.
    accepts: ClassVar[Sequence[str]]
    components: ClassVar[dict[str, Any]]
    job: Job

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **given: Any) -> Self:
        spider, settings = super().from_crawler(crawler), crawler.settings
        apply_preset(settings, settings["SITEVEC_PRESET"] or os.environ.get("SITEVEC_PRESET"))
        check_settings(settings)
        check_outputs(settings)
        # A script that runs the spider itself may be listening to this process's signals.
        is_script = "_join" not in given and "_by_command" not in given
        if "_join" in given:
            job = join_job(given["_join"], settings, cls.accepts)
        else:
            protect_crawl(settings, given)
            job = spider.start_job(Arguments.parse(given, cls.accepts))
            if not is_script and given.get("workers") is None:
                arguments = replace(job.plan.arguments, workers=spider.default_workers(job))
                job.plan = replace(job.plan, arguments=arguments)
        spider.job = job
        components = [COMMON, cls.components, COORDINATOR if job.coordinates else {}]
        if not (is_script or has_own_code(settings) or logs_statistics(settings)):
            components.append(WITHOUT_OWN_CODE)
        wire(settings, *components)
        return spider

    @abstractmethod
    def start_job(self, arguments: Arguments) -> Job: ...

    def default_workers(self, job: Job) -> int:
        return 1

    @abstractmethod
    def read(self, response: Response, lease: Lease) -> Download | Outcome: ...

    async def start(self) -> AsyncIterator[Any]:
        """The seeds are in the frontier, and the scheduler makes their requests."""
        return
        yield

    def parse(self, response: Response, **kwargs: Any) -> PageItem | None:
        result = self.read(response, lease) if (lease := lease_of(response)) else None
        if isinstance(result, Download):
            return PageItem(result.url, response=PageResponse.of(response, result))
        if result:
            end_lease(self.crawler, result, response)
        return None
