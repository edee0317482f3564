"""The files that a crawl writes, which must be none of those that it reads."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import urlsplit

from scrapy.settings import BaseSettings
from w3lib.url import file_uri_to_path

from sitevec.crawler.download.archives.folders import is_read_from
from sitevec.crawler.web.seeds.address import unwrap
from sitevec.features.store.locations import store_location
from sitevec.features.store.protection import protect, real_path


def protect_crawl(
    settings: BaseSettings, given: Mapping[str, Any], others: Iterable[str | None] = ()
) -> None:
    """Refuse feeds, a WARC file or `others` that are a store or an input. `given` are the -a."""
    store, seeds, source, warc = (
        str(given.get(name) or "").strip() for name in ("store", "seeds", "source", "warc")
    )
    outputs = [str(each) for each in (*others, *_feed_paths(settings), warc) if each]
    read = [each for each in outputs if source and is_read_from(real_path(source), real_path(each))]
    inputs = [unwrap(seeds), source, *read]
    protect(outputs, store_location(store or settings["SITEVEC_STORE"]), inputs)


def _feed_paths(settings: BaseSettings) -> Iterator[str]:
    for uri in map(str, settings.getdict("FEEDS")):
        if urlsplit(uri).scheme in ("", "file"):
            yield file_uri_to_path(uri) if uri.startswith("file:") else uri
