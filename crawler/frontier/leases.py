"""A URL on its way into the frontier, its lease to a worker, and the ways in which that ends."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sitevec.crawler.web.profile import Anchor
from sitevec.crawler.web.sitemaps import Sitemap
from sitevec.features.base.urls import url_key
from sitevec.features.store.causes import NONE, Cause
from sitevec.features.store.pages import Checksums, Download, PageRecord

SEED_RANK = -2.0  # The lowest rank goes first, and no link ranks below -1.
EXAMPLE_RANK = -3.0  # a seed that is an example
OUTSIDE_EXAMPLE_RANK, COUNTEREXAMPLE_RANK = -4.0, -5.0  # These are only learned from.
NAMED, GUESSED = 1, 2  # The kinds of `is_sitemap`: a site named it, or it may well not exist.
NO_SEED = -1  # for a known page that no link of this run led to

extraction_started = object()  # with `lease`: work begins that may hang or kill the process
lease_ended = object()  # with `outcome`
other_item_scraped = object()  # with `item`: one that a user's component made
downloads_aborted = object()  # with `final`: whether the crawl is stopping
store_polled = object()  # several times a second, while the store answers


def sitemap_key(url: str) -> int:
    """Differs from the URL's page key: what was named as a sitemap may turn out to be a page."""
    return ~url_key(url)


def example_key(url: str) -> int:
    """Differs too: a page that is only learned from may also be met by the crawl."""
    return url_key(url) ^ 1


@dataclass(slots=True)
class Candidate:
    key: int
    url: str
    host: str
    depth: int = 0
    seed: int = 0
    network: int = 0  # the kind of address that the page which named it came from
    rank: float | None = None  # None: after the URLs found from its seed so far
    is_sitemap: int = 0  # or a feed
    hops: int = 0  # the redirects that led here
    target: str | None = None  # where an archive holds it
    source: int | None = None  # the key of the redirect, copy or noindex page that led here
    skipped: Cause | None = None  # for one that is recorded, but not fetched


@dataclass(slots=True, eq=False)
class Lease:
    id: int
    key: int
    url: str
    host: str
    rank: float
    depth: int
    seed: int
    network: int  # where the link came from; after the download, where the response came from
    is_sitemap: int
    hops: int
    tries: int
    suspect: int  # 1 if a worker died while it held this URL
    target: str | None
    source: int | None = None
    released: int = 0  # 1 if its reply waits in the quarantine, cleared
    is_dropped: bool = False  # whether its pattern has turned out useless
    etag: str | None = None
    modified: str | None = None
    checksums: Checksums | None = None  # of the stored page, if it need not be read again
    order: int = 0  # in which this worker started it
    started: float = 0  # on this worker's monotonic clock
    answered: float | None = None  # when its download ended, if nothing else is fetched for it

    @property
    def is_seed(self) -> bool:
        """Whether this is a seed, or where one redirects."""
        return self.depth == 0 and not self.is_sitemap

    @property
    def label(self) -> bool | None:
        """True for an example, and False for a counter-example."""
        return None if self.rank > EXAMPLE_RANK else self.rank != COUNTEREXAMPLE_RANK

    @property
    def is_only_learned(self) -> bool:
        return self.rank < EXAMPLE_RANK


class Reply(NamedTuple):
    """Enough of a response to take it through the pipelines again, or to set it aside."""

    body: bytes
    headers: dict[str, list[str]]
    fetched_at: float
    network: int
    title: str
    text: str
    may_be_kept: bool  # whether the body may stay in the store after the run


@dataclass(slots=True)
class Outcome:
    lease: Lease
    ended: float = field(default_factory=time.monotonic, kw_only=True)
    contacted: bool = field(default=True, kw_only=True)  # whether the host saw a request
    # For telling whether the page is a stand-in.
    signs: Any = field(default=None, kw_only=True)
    reply: Reply | None = field(default=None, kw_only=True)


@dataclass(slots=True)
class Stored(Outcome):
    record: PageRecord
    text: str
    links: Sequence[str]
    is_shell: bool = False
    evidence: Any = None  # for the crawl strategy
    item: Any = None  # for `-o`
    relevance: float | None = None  # from the crawl strategy
    remark: Cause = NONE  # for the summary
    anchors: Mapping[str, Anchor] = field(default_factory=dict)  # under max_pages_per_seed
    is_copy: bool = False  # of another stored page
    is_as_before: bool = False  # whether its main text is the stored one


@dataclass(slots=True)
class Quarantined(Outcome):
    """The page may be a stand-in, and waits to be judged."""

    links: Sequence[str]


@dataclass(slots=True)
class Unchanged(Outcome):
    """The server answered 304, or with the stored page."""

    nofollow: bool = False
    download: Download | None = None  # without its body


@dataclass(slots=True)
class Redirected(Outcome):
    target: str
    permanent: bool
    sets_cookie: bool = False


@dataclass(slots=True)
class SitemapRead(Outcome):
    sitemap: Sitemap


@dataclass(slots=True)
class Skipped(Outcome):
    cause: Cause
    links: Sequence[str] = ()


@dataclass(slots=True)
class Failed(Outcome):
    cause: Cause
    transient: bool = False  # whether trying again may help
    retry_after: float = 0
    links: Sequence[str] = ()  # of a gate, since a plain link may lead into the site


@dataclass(slots=True)
class RobotsRead(Outcome):
    """robots.txt was fetched in place of this URL, which goes back in the queue."""

    body: bytes
    crawl_delay: float
    sitemaps: Sequence[str]


@dataclass(slots=True)
class RobotsFailed(Failed):
    """robots.txt was tried in place of this URL, and could not be read."""


@dataclass(slots=True)
class Returned(Outcome):
    """The URL was not fetched, and goes back in the queue."""

    wait: float = 0  # seconds until its host is worth trying again
