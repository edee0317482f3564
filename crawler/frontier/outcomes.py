"""A lease on a URL, and the ways in which one can end. Every lease ends in one of them."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sitevec.crawler.web.addresses import Network
from sitevec.crawler.web.sitemaps import Sitemap
from sitevec.features.base.urls import url_key
from sitevec.features.store.pages import PageRecord

# The frontier's states. SQL spells them out, because SQLite's partial indexes need literals.
QUEUED, LEASED, WAITING, DONE, SHELVED = range(5)

NOT_A_PAGE = "not a web page"
OUTSIDE = "outside the site"

LEASE_COLUMNS = (
    "id, key, url, host, rank, depth, seed, network, listing, hops, tries, suspect, target"
)


def listing_key(url: str) -> int:
    """What was named as a sitemap may turn out to be a page, and must still be found as one."""
    return ~url_key(url)


@dataclass(slots=True)
class Lease:
    id: int
    key: int
    url: str
    host: str
    rank: float
    depth: int
    seed: int
    network: int  # where the link came from; after the download, where the reply came from
    listing: int
    hops: int
    tries: int
    suspect: int
    target: str | None
    etag: str | None = None
    modified: str | None = None
    turn: int = 0  # the order in which this worker started it

    @property
    def is_seed(self) -> bool:
        """Whether this is a seed, or where one redirects."""
        return self.depth == 0 and not self.listing

    @property
    def source(self) -> Network:
        return Network(self.network)


@dataclass(slots=True)
class Outcome:
    lease: Lease
    ended: float = field(default_factory=time.monotonic, kw_only=True)
    contacted: bool = field(default=True, kw_only=True)  # whether the host saw a request


@dataclass(slots=True)
class Stored(Outcome):
    record: PageRecord
    text: str
    links: Sequence[str]
    is_shell: bool = False
    evidence: Any = None  # for the guide
    relevance: float | None = None  # from the guide
    item: Any = None  # for the feeds


@dataclass(slots=True)
class Unchanged(Outcome):
    """The server answered 304."""


@dataclass(slots=True)
class Redirected(Outcome):
    target: str
    permanent: bool


@dataclass(slots=True)
class Listed(Outcome):
    """The URL is a sitemap or a feed."""

    listing: Sitemap


@dataclass(slots=True)
class Skipped(Outcome):
    cause: str
    links: Sequence[str] = ()
    removes: bool = False  # whether a stored version of the page must go


@dataclass(slots=True)
class Failed(Outcome):
    cause: str
    transient: bool = False
    retry_after: float = 0
    removes: bool = False


@dataclass(slots=True)
class RobotsRead(Outcome):
    """The lease's turn went to robots.txt. Its own URL is queued again."""

    body: bytes
    crawl_delay: float
    sitemaps: Sequence[str]


@dataclass(slots=True)
class RobotsFailed(Failed):
    """The same, when robots.txt could not be read."""


@dataclass(slots=True)
class Returned(Outcome):
    """The URL was not fetched, and is queued again."""
