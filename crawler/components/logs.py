"""Scrapy's messages about single pages. Outcomes are counted in the store instead."""

import logging
import re
from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.logformatter import LogFormatter

_SECRET = re.compile(r"('\w*(?:PASS|SECRET|TOKEN)\w*':).*")


def hide_secrets(record: logging.LogRecord) -> bool:
    """A filter for Scrapy's list of overridden settings, which prints their values."""
    if isinstance(record.args, dict) and "settings" in record.args:
        record.args = {"settings": _SECRET.sub(r"\1 '***',", str(record.args["settings"]))}
    return True


class QuietFormatter(LogFormatter):
    """Making a record for every page costs time even when no handler wants it."""

    verbose = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        formatter = cls()
        formatter.verbose = crawler.settings["LOG_LEVEL"] in ("DEBUG", logging.DEBUG)
        return formatter

    def crawled(self, *args: Any, **kwargs: Any) -> Any:
        return super().crawled(*args, **kwargs) if self.verbose else None

    def scraped(self, *args: Any, **kwargs: Any) -> Any:
        return super().scraped(*args, **kwargs) if self.verbose else None

    def dropped(self, *args: Any, **kwargs: Any) -> Any:
        return super().dropped(*args, **kwargs) if self.verbose else None
