"""The ways in which a lease can end. Every lease ends in exactly one."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sitevec.crawler.frontier.leases import Lease
from sitevec.crawler.web.profile import Anchor
from sitevec.crawler.web.sitemaps import Sitemap
from sitevec.features.store.causes import NONE, Cause
from sitevec.features.store.pages import PageRecord

extraction_started = object()  # with `lease`: work begins that may hang or kill the process
lease_ended = object()  # with `outcome`
other_item_scraped = object()  # with `item`: one that a user's component made
downloads_aborted = object()  # with `final`: whether the crawl is stopping
store_polled = object()  # several times a second, while the store answers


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
    """The server answered 304."""

    nofollow: bool = False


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
