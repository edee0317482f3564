"""`-o`: items are written once they are committed, and by one process for all workers."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from io import BytesIO
from mmap import mmap
from pathlib import Path
from typing import Any

from itemadapter import ItemAdapter
from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.exporters import JsonLinesItemExporter
from scrapy.extensions.feedexport import FeedExporter, ItemFilter
from scrapy.utils.misc import build_from_crawler

from sitevec.crawler.components.exporters import FeedError
from sitevec.crawler.config.settings import override
from sitevec.crawler.download.base import Component
from sitevec.crawler.frontier.leases import Outcome, Stored, other_item_scraped
from sitevec.crawler.frontier.tables import outbox
from sitevec.crawler.items import PageItem
from sitevec.crawler.output.terminal import say
from sitevec.crawler.stand_ins.marks import SHORT_TEXT
from sitevec.features.base.errors import SitevecError
from sitevec.features.store.runs import pages_of

# Most stand-ins are short, and a short page's item waits for the end of the crawl. A long page's
# waits for at least so many more pages, in case one of them has the same text.
_PAGES_TO_WAIT = 200


class CommittedFeedExporter(Component):
    """Every worker adds to the outbox. The run's owner hands it to Scrapy's feed exporter."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not self.job.plan.has_feeds:
            raise NotConfigured
        crawler.signals.connect(self._add_other, other_item_scraped)
        if self.job.owns_run:
            given = self.settings.getdict("FEEDS").items()
            feeds = {uri: {"item_filter": _ClassFilter, **options} for uri, options in given}
            if self.job.resumed:
                self._continue(feeds)
            override(self.settings, "FEEDS", feeds)
            self._exporter = build_from_crawler(FeedExporter, crawler)
            # Scrapy would write an item before its commit, and so twice if a crash came between.
            crawler.signals.disconnect(self._exporter.item_scraped, signals.item_scraped)

    def add_pages(self, outcomes: Sequence[Outcome]) -> None:
        """Called in the transaction that stored them."""
        pages = [each for each in outcomes if isinstance(each, Stored) and not each.record.outside]
        for page in pages:
            if isinstance(page.item, PageItem):
                page.item.relevance = page.relevance
        db, pages = self.job.db, [page for page in pages if page.item is not None]
        if not (self.job.plan.online and self.job.extraction.detects_stand_ins):
            outbox.add(db, [_packed(page.item) for page in pages])
        elif pages:
            soon = pages_of(db, self.job.run) + _PAGES_TO_WAIT
            due = (outbox.AT_A_STOP if len(page.text) <= SHORT_TEXT else soon for page in pages)
            waiting = zip(pages, due, strict=True)
            outbox.add_waiting(db, [(p.lease.key, at, *_packed(p.item)) for p, at in waiting])

    def _add_other(self, item: Any) -> None:
        with self.job.db.writing(alone=False):
            outbox.add(self.job.db, [_packed(item)])

    def _release(self, due: int) -> None:
        db, screen = self.job.db, self.job.plan.screen
        if screen and outbox.due_pages(db, due):
            with db.writing():
                outbox.release(db, due, but=screen.in_doubt(db, outbox.due_pages(db, due)))

    def write_outbox(self, is_stopping: bool = False) -> None:
        assert self.crawler.spider is not None
        if self.job.owns_run:
            pages = pages_of(self.job.db, self.job.run)
            # Only once in so many pages, since a release holds up the other workers' commits.
            self._release(outbox.AT_A_STOP if is_stopping else pages - pages % _PAGES_TO_WAIT)
        try:
            for items in outbox.batches(self.job.db) if self.job.owns_run else ():
                for item in items:
                    self._exporter.item_scraped(item, self.crawler.spider)
                # The batch stays in the outbox, for the run to write when it is resumed.
                if isinstance(self.job.error, FeedError):
                    raise self.job.error
        except OSError as error:
            raise SitevecError(f"cannot write the feed: {error.strerror}") from None

    def _continue(self, feeds: dict[Any, dict[str, Any]]) -> None:
        """On a resume, a feed holds the run's earlier pages, so `-O` must not empty it."""
        perhaps_written = next(outbox.batches(self.job.db), [])
        for uri, options in feeds.items():
            if options.get("format") not in ("jl", "jsonl", "jsonlines"):
                say(f"warning: {uri} may not be whole, since only .jsonl can be continued")
                continue
            options["overwrite"] = False
            if perhaps_written and "postprocessing" not in options:
                path = Path(str(uri).removeprefix("file://"))
                _cut_off(path, {item.get("url") for item in perhaps_written})


class _ClassFilter(ItemFilter):
    """`item_classes`, for items that come back from the outbox as dicts."""

    def accepts(self, item: Any) -> bool:
        return not self.item_classes or not set(_names(self.item_classes)).isdisjoint(item.classes)


def _names(classes: Iterable[type]) -> list[str]:
    return [f"{each.__module__}.{each.__qualname__}" for each in classes]


def _packed(item: Any) -> tuple[bytes, list[str]]:
    fields, classes = BytesIO(), _names(type(item).__mro__)
    if isinstance(item, PageItem) and item.views:
        item = {**ItemAdapter(item), outbox.VIEWS_KEY: item.views}
    try:
        JsonLinesItemExporter(fields).export_item(item)
    except TypeError:  # A user's pipeline has added a value that JSON does not know.
        JsonLinesItemExporter(fields, default=str).export_item(item)
    return fields.getvalue(), classes


def _cut_off(feed: Path, urls: set[str | None]) -> None:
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
