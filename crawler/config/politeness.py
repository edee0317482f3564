"""How fast each host may be fetched."""

from dataclasses import dataclass, field
from typing import Any, Self

from scrapy.settings import BaseSettings

from sitevec.crawler.web.addresses import is_loopback
from sitevec.features.base.urls import without_port
from sitevec.settings import PublicDefault

LOOPBACK_CONCURRENCY = 16
MAX_WAIT = 900.0  # a host that asks for longer is left for a later run
_BOTH = {"delay", "concurrency"}


@dataclass(frozen=True, slots=True)
class Pace:
    """With one request at a time, the delay runs from its end, and with more from its start."""

    delay: float
    concurrency: int


@dataclass(frozen=True)
class Politeness:
    public: Pace
    loopback: Pace
    by_host: dict[str, dict[str, Any]] = field(default_factory=dict)
    tries: int = 3
    obeys_robots: bool = True
    server_rate: float = 0  # requests a second; 0 for no ceiling
    # Requests to a host with a delay overlap only if the user chose both of these.
    chosen: frozenset[str] = frozenset()  # of "delay" and "concurrency"

    @classmethod
    def from_settings(cls, settings: BaseSettings) -> Self:
        delay = settings.getfloat("DOWNLOAD_DELAY")
        concurrency = settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")
        default_delay, default_concurrency = (
            isinstance(settings[name], PublicDefault)
            for name in ("DOWNLOAD_DELAY", "CONCURRENT_REQUESTS_PER_DOMAIN")
        )
        is_default = {"delay": default_delay, "concurrency": default_concurrency}
        rate = settings["SITEVEC_SERVER_RATE"]
        return cls(
            public=Pace(delay, concurrency),
            loopback=Pace(
                0 if default_delay else delay,
                LOOPBACK_CONCURRENCY if default_concurrency else concurrency,
            ),
            by_host=settings.getdict("DOWNLOAD_SLOTS"),
            tries=1 + (settings.getint("RETRY_TIMES") if settings.getbool("RETRY_ENABLED") else 0),
            obeys_robots=settings.getbool("ROBOTSTXT_OBEY"),
            server_rate=rate if isinstance(rate, PublicDefault) else float(rate or 0),
            chosen=frozenset(name for name in is_default if not is_default[name]),
        )

    def pace(self, host: str, crawl_delay: float | None, failures: int = 0) -> Pace:
        """`crawl_delay` is None until the host's robots.txt has been read."""
        usual = self.loopback if is_loopback(host) else self.public
        own = self.by_host.get(host) or self.by_host.get(without_port(host), {})
        delay = max(float(own.get("delay", usual.delay)), crawl_delay or 0)
        may_overlap = not delay or (not crawl_delay and {*self.chosen, *own} >= _BOTH)
        if not may_overlap or (crawl_delay is None and self.obeys_robots):
            return Pace(delay, 1)
        return Pace(delay, max(1, int(own.get("concurrency", usual.concurrency)) >> failures))

    def server_gap(self, host: str) -> float:
        """The seconds between requests to a server, over all the hosts that it serves."""
        gap = 1 / self.server_rate if self.server_rate else 0
        # Our default yields to a user who lets this one host go faster than that.
        is_default = isinstance(self.server_rate, PublicDefault)
        return min(gap, self.pace(host, 0).delay) if is_default else gap
