"""A URL on its way into the frontier, and one that a worker has taken out to fetch."""

from dataclasses import dataclass

from sitevec.features.base.urls import url_key
from sitevec.features.store.causes import Cause

SEED_RANK = -2.0  # The lowest rank goes first, and no link ranks below -1.
NAMED, GUESSED = 1, 2  # The kinds of `is_sitemap`: a site named it, or it may well not exist.
NO_SEED = -1  # for a known page that no link of this run led to


def sitemap_key(url: str) -> int:
    """Differs from the URL's page key: what was named as a sitemap may turn out to be a page."""
    return ~url_key(url)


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
    order: int = 0  # in which this worker started it
    started: float = 0  # on this worker's monotonic clock
    answered: float | None = None  # when its download ended, if nothing else is fetched for it

    @property
    def is_seed(self) -> bool:
        """Whether this is a seed, or where one redirects."""
        return self.depth == 0 and not self.is_sitemap
