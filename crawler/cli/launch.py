"""Running a spider from a command, and ending with a true exit status."""

import asyncio
import gc
import os
import resource
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

from scrapy.crawler import AsyncCrawlerProcess, Crawler

from sitevec.crawler.components.progress import log_line
from sitevec.crawler.output.terminal import say
from sitevec.crawler.run.start import Job
from sitevec.crawler.run.summary import summarise
from sitevec.features.base.errors import SitevecError

_PARTING_SECONDS = 4


class Launch:
    def __init__(self, process: AsyncCrawlerProcess, crawler: Crawler) -> None:
        self._process = process
        self._crawler = crawler
        self._interrupted = False

    def interrupt(self, *signal_arguments: Any) -> None:
        """Stop in good order. Asked twice, stop at once: the store is safe either way."""
        if self._interrupted:
            os._exit(130)
        self._interrupted = True
        if job := self._job:
            job.interrupted = True

    @property
    def _job(self) -> Job | None:
        return getattr(self._crawler.spider, "job", None)

    def run(self, arguments: dict[str, Any], supervised: bool) -> int:
        """A `supervised` process stops when its stdin closes."""
        if supervised:
            threading.Thread(target=self._follow_parent, daemon=True).start()
        _allow_many_connections()
        started = time.monotonic()
        task = self._process.crawl(self._crawler, **arguments)
        asyncio.get_event_loop().call_soon(self._settle_in)
        self._listen(self._interrupt_at_once)
        self._process.start(install_signal_handlers=False)
        task.result()
        job = self._job
        assert job is not None
        with job.db:
            if job.owns_run:
                self._report(job, time.monotonic() - started)
        if job.error:
            raise job.error
        return 130 if job.interrupted else 0

    def _follow_parent(self) -> None:
        """The parent's end of the pipe closes when it says stop, and also when it is killed."""
        while os.read(sys.stdin.fileno(), 4096):
            pass
        if not self._interrupted:
            self.interrupt()
        time.sleep(_PARTING_SECONDS)
        os._exit(130)

    def _interrupt_at_once(self, *signal_arguments: Any) -> None:
        """Until the spider is open, there is nothing to save."""
        say("interrupted")
        os._exit(130)

    def _settle_in(self) -> None:
        self._listen(self.interrupt)
        if job := self._job:
            job.interrupted = self._interrupted
        # What is loaded by now lives to the end, so the collector need not keep walking it.
        gc.freeze()
        gc.set_threshold(20_000, 20, 20)

    def _listen(self, handler: Callable[..., None]) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, handler)

    def _report(self, job: Job, seconds: float) -> None:
        try:
            summary = summarise(job, seconds)
        except SitevecError as error:
            job.error = job.error or error
            return
        say(*summary.lines)
        if summary.failure and not job.error:
            job.error = SitevecError(summary.failure)
        if self._crawler.settings["LOG_FILE"]:
            for line in [*summary.lines, *([f"error: {job.error}"] if job.error else [])]:
                log_line(line)
        sys.stderr.flush()


def _allow_many_connections() -> None:
    """A broad crawl keeps more connections alive than the usual limit of 1,024 open files."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 10_240)), hard))


def launch_for(command: Any, spider: str) -> Launch:
    process = cast(AsyncCrawlerProcess, command.crawler_process)
    return Launch(process, process.create_crawler(spider))
