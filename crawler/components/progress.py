"""The progress line on a terminal, and a plain log line now and then anywhere else."""

import logging
import sys
import time
from collections import deque
from typing import Any

from scrapy.settings import BaseSettings
from scrapy.utils.log import get_scrapy_root_handler

from sitevec.crawler.output.terminal import counted
from sitevec.crawler.run.start import Job

_LINE_SECONDS = 0.4
_LOG_SECONDS = 10


class Progress:
    """Reads the store, so that one line covers all workers."""

    def __init__(self, job: Job, settings: BaseSettings) -> None:
        self._job = job
        self._line: Any = None
        if sys.stderr.isatty() and settings.getbool("LOG_ENABLED"):
            from tqdm import tqdm

            tqdm.monitor_interval = 0
            self._line = tqdm(bar_format="{desc} [{elapsed}]", leave=False, dynamic_ncols=True)
        self._interval = _LOG_SECONDS if self._line is None else _LINE_SECONDS
        self._samples = deque([(time.monotonic(), self._counts()[0])], maxlen=25)
        log_line(f"{'Resuming' if job.resumed else 'Starting'} run {job.run} in {job.db.name}")

    def update(self) -> None:
        now = time.monotonic()
        if now - self._samples[-1][0] < self._interval:
            return
        pages, relevance, queued, failures = self._counts()
        then, before = self._samples[-1 if self._line is None else 0]
        self._samples.append((now, pages))
        text = (
            f"{counted(pages, 'page')}, {queued:,} queued, "
            f"{(pages - before) / (now - then):.1f} pages/s, {failures:,} failed"
        )
        if self._job.plan.arguments.topic and pages:
            text += f", harvest about {relevance / pages:.0%}"
        if self._line is None:
            log_line(text)
        else:
            self._line.set_description_str(text)

    def _counts(self) -> tuple[int, float, int, int]:
        pages, relevance, queued, failures = self._job.db.rows(
            "SELECT pages, relevance, (SELECT sum(queued) FROM hosts WHERE queued > 0),"
            " (SELECT sum(urls) FROM tallies WHERE run = runs.id AND outcome = 'failed')"
            " FROM runs WHERE id = ?",
            self._job.run,
        )[0]
        return pages, relevance, int(queued or 0), int(failures or 0)

    def close(self) -> None:
        if self._line is not None:
            self._line.close()


def log_line(text: str) -> None:
    """Log at INFO under the default level too, which is there to hide Scrapy's own INFO lines."""
    handler = get_scrapy_root_handler()
    on_terminal = type(handler) is logging.StreamHandler and sys.stderr.isatty()
    if handler and handler.level <= logging.WARNING and not on_terminal:
        handler.handle(logging.LogRecord("sitevec", logging.INFO, __file__, 0, text, None, None))
