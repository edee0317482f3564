"""Scrapy's messages about single pages. Outcomes are counted in the store instead."""

import logging
import re
import sys
from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.logformatter import LogFormatter
from service_identity import CertificateError

from sitevec.crawler.download.responses import lease_of
from sitevec.crawler.output.result import is_watched

_SECRET = re.compile(r"('\w*(?:PASS|SECRET|TOKEN)\w*':).*")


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
