"""What a crawl says while it runs: its progress, and none of Scrapy's lines about single pages."""

import logging
import re
import sys
import time
from collections import deque
from contextlib import suppress
from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.logformatter import LogFormatter
from scrapy.signals import spider_closed, spider_opened
from service_identity import CertificateError

from sitevec.crawler.download.base import Component
from sitevec.crawler.download.responses import lease_of
from sitevec.crawler.frontier.leases import store_polled
from sitevec.crawler.frontier.tables import host_table
from sitevec.crawler.output.result import is_watched
from sitevec.crawler.output.terminal import counted
from sitevec.features.base.errors import StoreError
from sitevec.features.store.runs import find_run, pages_of
from sitevec.features.store.urls import Result, count_urls

_SECRET = re.compile(r"('\w*(?:PASS|SECRET|TOKEN)\w*':).*")

_LINE_SECONDS = 0.4
_LOG_SECONDS = 10
_LONG_WAIT = 5


class QuietLogFormatter(LogFormatter):
    """Making a record for every page costs time even when no handler wants it."""

    verbose = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        formatter = cls()
        formatter.verbose = crawler.settings["LOG_LEVEL"] in ("DEBUG", logging.DEBUG)
        logging.getLogger("scrapy.crawler").addFilter(_hide_secrets)
        if not formatter.verbose:
            # These log an oversized body or a bad certificate, which is recorded as a failure.
            logging.getLogger("scrapy.core.downloader.handlers.http11").setLevel(logging.ERROR)
            logging.getLogger("twisted").addFilter(_not_about_a_certificate)
        return formatter

    def crawled(self, *args: Any, **kwargs: Any) -> Any:
        return super().crawled(*args, **kwargs) if self.verbose else None

    def scraped(self, *args: Any, **kwargs: Any) -> Any:
        return super().scraped(*args, **kwargs) if self.verbose else None

    def dropped(self, *args: Any, **kwargs: Any) -> Any:
        return super().dropped(*args, **kwargs) if self.verbose else None

    def item_error(self, item: Any, exception: BaseException, response: Any, spider: Any) -> Any:
        return _for_debugging(super().item_error(item, exception, response, spider), response)

    def spider_error(self, failure: Any, request: Any, response: Any, spider: Any) -> Any:
        return _for_debugging(super().spider_error(failure, request, response, spider), response)


def _for_debugging(entry: Any, response: Any) -> Any:
    """A page's error is recorded, and warned of in one line. `-L DEBUG` shows its traceback."""
    return entry | {"level": logging.DEBUG} if lease_of(response) else entry


def _hide_secrets(record: logging.LogRecord) -> bool:
    """A filter for Scrapy's list of overridden settings, which prints their values."""
    if isinstance(record.args, dict) and "settings" in record.args:
        record.args = {"settings": _SECRET.sub(r"\1 '***',", str(record.args["settings"]))}
    return True


def _not_about_a_certificate(record: logging.LogRecord) -> bool:
    return not (record.exc_info and isinstance(record.exc_info[1], CertificateError))


def log_line(text: str) -> None:
    """Log at INFO under the default level too, which is there to hide Scrapy's own INFO lines."""
    for handler in logging.root.handlers:
        on_terminal = is_watched() and getattr(handler, "stream", None) is sys.stderr
        if handler.level <= logging.WARNING and not on_terminal:
            handler.handle(logging.LogRecord("sitevec", logging.INFO, "", 0, text, None, None))


class ProgressReporter(Component):
    """Reads the store, so that one line covers all workers."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not self.job.owns_run:
            raise NotConfigured
        self._line: Any = None
        self._samples = deque([(time.monotonic(), pages_of(self.job.db, self.job.run))], maxlen=25)
        crawler.signals.connect(self._open, spider_opened)
        crawler.signals.connect(self._close, spider_closed)
        crawler.signals.connect(self._update, store_polled)

    def _open(self) -> None:
        job = self.job
        log_line(f"{'Resuming' if job.resumed else 'Starting'} run {job.run} in {job.db.name}")
        if is_watched() and self.settings.getbool("LOG_ENABLED"):
            from tqdm import tqdm

            tqdm.monitor_interval = 0
            self._line = tqdm(bar_format="{desc} [{elapsed}]", leave=False, dynamic_ncols=True)

    def _close(self) -> None:
        if self._line is not None:
            self._line.close()

    def _update(self) -> None:
        now, db, is_log = time.monotonic(), self.job.db, self._line is None
        if now - self._samples[-1][0] < (_LOG_SECONDS if is_log else _LINE_SECONDS):
            return
        # The scheduler is the one to report a store that fails.
        with suppress(StoreError):
            run = find_run(db, self.job.run)
            then, before = self._samples[-1 if is_log else 0]
            self._samples.append((now, run.pages))
            # The count falls when suspects leave the quarantine, to be read again.
            text = (
                f"{counted(run.pages, 'page')}, {host_table.queued_total(db):,} queued, "
                f"{max(run.pages - before, 0) / (now - then):.1f} pages/s, "
                f"{count_urls(db, run.id, Result.FAILED):,} failed"
            )
            if self.job.plan.arguments.is_focused and run.pages:
                text += f", harvest about {run.relevance / run.pages:.0%}"
            host = host_table.first_ready(db) if run.pages == before else None
            if host and (wait := host.ready_at - db.now()) > _LONG_WAIT:
                text += f", waiting {wait:.0f} s for {host.name}"
            (log_line if is_log else self._line.set_description_str)(text)
