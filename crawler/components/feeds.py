"""`-o`: pages are written once they are committed, and by one process for all workers."""

import json
from collections.abc import Sequence
from contextlib import suppress
from mmap import mmap
from pathlib import Path
from typing import Any

from scrapy import Spider
from scrapy.exporters import CsvItemExporter
from scrapy.extensions.feedexport import FeedExporter
from scrapy.settings import BaseSettings

from sitevec.crawler.components import outbox
from sitevec.crawler.config.settings import check_writable
from sitevec.crawler.output.terminal import say, spreadsheet_safe
from sitevec.features.base.errors import SitevecError
from sitevec.features.store.database import Database


class CommittedFeeds(FeedExporter):
    def item_scraped(self, item: Any, spider: Spider) -> None:
        """Too early: the page may yet be lost to a crash, and then be scraped again."""

    def write(self, items: Sequence[Any]) -> None:
        assert self.crawler.spider is not None
        try:
            for item in items:
                super().item_scraped(item, self.crawler.spider)
            for slot in self.slots:
                if slot.file:
                    slot.file.flush()
        except OSError as error:
            raise SitevecError(f"cannot write the feed: {error.strerror}") from None


class SpreadsheetExporter(CsvItemExporter):
    def serialize_field(self, field: Any, name: str, value: Any) -> Any:
        if isinstance(value, dict):
            return json.dumps(value, ensure_ascii=False)
        serialized = super().serialize_field(field, name, value)
        return spreadsheet_safe(serialized) if isinstance(serialized, str) else serialized


def continue_feeds(settings: BaseSettings, db: Database) -> None:
    """On a resume, a feed holds the run's earlier pages, so `-O` must not empty it."""
    feeds = settings.getdict("FEEDS")
    for uri, options in feeds.items():
        if options.get("format") not in ("jl", "jsonl", "jsonlines"):
            say(f"warning: {uri} cannot be continued, unlike a .jsonl feed: it will not be whole")
            continue
        options["overwrite"] = False
        if "postprocessing" not in options and (unsure := outbox.first_batch(db)):
            _take_back(Path(str(uri).removeprefix("file://")), {item.get("url") for item in unsure})
    settings.set("FEEDS", feeds, "cmdline")


def _take_back(feed: Path, urls: set[str | None]) -> None:
    """Cut off what a kill left of a batch, since all of it is about to be written again."""
    # A feed that is no plain local file, or is empty, is left as it is.
    with suppress(OSError, ValueError), feed.open("r+b") as file:
        with mmap(file.fileno(), 0) as text:
            end = text.rfind(b"\n") + 1
            while end:
                start = text.rfind(b"\n", 0, end - 1) + 1
                url = json.loads(text[start:end]).get("url")
                if url is None or url not in urls:
                    break
                urls.remove(url)
                end = start
        file.truncate(end)


def check_feeds(settings: BaseSettings) -> None:
    """Scrapy opens a feed only at its first item, and goes on crawling if that fails."""
    for uri in map(str, settings.getdict("FEEDS")):
        if ":" not in uri and "%" not in uri:
            check_writable(uri)
