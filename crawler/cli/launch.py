"""Running a spider from a command, and ending with a true exit status."""

import asyncio
import gc
import logging
import os
import resource
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from scrapy.crawler import AsyncCrawlerProcess
from twisted.logger import globalLogBeginner

from sitevec.crawler.frontier.job import Job, job_of
from sitevec.crawler.output.terminal import say

_STOP_SECONDS = 4


class Launch:
    def __init__(self, process: Any, spider: str) -> None:
        self._process: AsyncCrawlerProcess = process
        self._crawler = self._process.create_crawler(spider)
        self._interrupted = self._signalled = False

    def interrupt(self, *signal_arguments: Any) -> None:
        """Stop in good order. Asked twice, stop at once: the store is safe either way."""
        if self._signalled:
            os._exit(130)
        self._signalled = True
        self._stop()

    def _stop(self) -> None:
        self._interrupted = True
        if job := self.job:
            job.interrupted = True

    @property
    def job(self) -> Job | None:
        return job_of(self._crawler)

    def run(self, arguments: dict[str, Any], supervised: bool) -> int:
        """A `supervised` process stops when its stdin closes."""
        if supervised:
            threading.Thread(target=self._follow_parent, daemon=True).start()
        _allow_many_connections()
        # A log file on a full disk would give a traceback for every line.
        logging.raiseExceptions = False
        # Until this is called, Twisted prints its errors itself as well as logging them.
        globalLogBeginner.beginLoggingTo([], redirectStandardIO=False)
        task = self._process.crawl(self._crawler, **arguments)
        asyncio.get_event_loop().call_soon(self._after_start)
        self._listen(self._interrupt_at_once)
        self._process.start(install_signal_handlers=False)
        task.result()
        job = self.job
        assert job is not None
        if job.error:
            raise job.error
        return 130 if job.interrupted else 0

    def _follow_parent(self) -> None:
        """The parent's end of the pipe closes when it says stop, and also when it is killed."""
        while os.read(sys.stdin.fileno(), 4096):
            pass
        self._stop()
        time.sleep(_STOP_SECONDS)
        os._exit(130)

    def _interrupt_at_once(self, *signal_arguments: Any) -> None:
        """Until the spider is open, there is nothing to save."""
        say("interrupted")
        os._exit(130)

    def _after_start(self) -> None:
        self._listen(self.interrupt)
        if job := self.job:
            job.interrupted = self._interrupted
        # What is loaded by now lives to the end, so the collector need not keep walking it.
        gc.freeze()

    def _listen(self, handler: Callable[..., None]) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, handler)


def _allow_many_connections() -> None:
    """A broad crawl keeps more connections alive than the usual limit of 1,024 open files."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 65_536)), hard))
