"""`-o`: pages are written once they are committed, and by one process for all workers."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from itemadapter import ItemAdapter
from scrapy import Spider
from scrapy.exporters import CsvItemExporter
from scrapy.extensions.feedexport import FeedExporter
from scrapy.settings import BaseSettings

from sitevec.crawler.frontier.records import Outcome, Stored
from sitevec.crawler.items import PageItem
from sitevec.crawler.terminal import say, spreadsheet_safe
from sitevec.features.errors import SitevecError
from sitevec.features.store.compression import compress, decompress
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
                if items and slot.file:
                    slot.file.flush()
        except OSError as error:
            raise SitevecError(f"cannot write the feed: {error.strerror}") from None


class SpreadsheetExporter(CsvItemExporter):
    def serialize_field(self, field: Any, name: str, value: Any) -> Any:
        if isinstance(value, dict):
            return json.dumps(value, ensure_ascii=False)
        serialized = super().serialize_field(field, name, value)
        return spreadsheet_safe(serialized) if isinstance(serialized, str) else serialized


def committed_items(outcomes: Sequence[Outcome]) -> list[Any]:
    """The items of pages that a transaction has just stored, with the guide's verdicts."""
    items = []
    for outcome in outcomes:
        if isinstance(outcome, Stored) and outcome.item is not None and not outcome.record.outside:
            if isinstance(outcome.item, PageItem):
                outcome.item.relevance = outcome.record.relevance
            items.append(outcome.item)
    return items


def post(db: Database, items: Sequence[Any]) -> None:
    """Leave items for the process that writes the feeds."""
    texts = (json.dumps(dict(ItemAdapter(item)), default=str) for item in items)
    db.execute_many(
        "INSERT INTO outbox (item) VALUES (?)", [(compress(t.encode()),) for t in texts]
    )


def collect(db: Database, feeds: CommittedFeeds) -> None:
    while rows := db.rows("SELECT id, item FROM outbox ORDER BY id LIMIT 200"):
        feeds.write([json.loads(decompress(item)) for _, item in rows])
        with db.writing():
            db.execute("DELETE FROM outbox WHERE id <= ?", rows[-1][0])


def continue_feeds(settings: BaseSettings) -> None:
    """On a resume, a feed holds the run's earlier pages, so `-O` must not empty it."""
    feeds = settings.getdict("FEEDS")
    for uri, options in feeds.items():
        if options.get("format") in ("jl", "jsonl", "jsonlines"):
            options["overwrite"] = False
        else:
            say(f"warning: {uri} cannot be continued, unlike a .jsonl feed: it will not be whole")
    settings.set("FEEDS", feeds, "cmdline")


def check_feeds(settings: BaseSettings) -> None:
    """Scrapy opens a feed only at its first item, and goes on crawling if that fails."""
    for uri in map(str, settings.getdict("FEEDS")):
        if ":" not in uri and "%" not in uri:
            check_writable(uri)


def check_writable(path: str) -> None:
    target = Path(path).expanduser().absolute()
    existing = next(place for place in (target, *target.parents) if os.path.lexists(place))
    if existing.is_dir() == (existing == target) or not os.access(existing, os.W_OK):
        raise SitevecError(f"cannot write to {path}")
