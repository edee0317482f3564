"""The progress line on a terminal, and a plain log line now and then anywhere else."""

import time
from collections import deque
from contextlib import suppress
from typing import Any

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.signals import spider_closed, spider_opened

from sitevec.crawler.components.logs import log_line
from sitevec.crawler.download.base import Component
from sitevec.crawler.frontier import host_table
from sitevec.crawler.frontier.signals import store_polled
from sitevec.crawler.output.result import is_watched
from sitevec.crawler.output.terminal import counted
from sitevec.features.base.errors import StoreError
from sitevec.features.store.runs import find_run, pages_of
from sitevec.features.store.tallies import Result, count_urls

_LINE_SECONDS = 0.4
_LOG_SECONDS = 10
_LONG_WAIT = 5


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
            text = (
                f"{counted(run.pages, 'page')}, {host_table.queued_total(db):,} queued, "
                f"{(run.pages - before) / (now - then):.1f} pages/s, "
                f"{count_urls(db, run.id, Result.FAILED):,} failed"
            )
            if self.job.plan.arguments.topic and run.pages:
                text += f", harvest about {run.relevance / run.pages:.0%}"
            host = host_table.first_ready(db) if run.pages == before else None
            if host and (wait := host.ready_at - db.now()) > _LONG_WAIT:
                text += f", waiting {wait:.0f} s for {host.name}"
            (log_line if is_log else self._line.set_description_str)(text)
