"""A worker's leases between grant and commit. It decides which may start, and needs no store."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count

from sitevec.crawler.frontier.cycle.leaser import AHEAD_SECONDS, Grant
from sitevec.crawler.frontier.leases import (
    Failed,
    Lease,
    Outcome,
    Returned,
    RobotsFailed,
    RobotsRead,
    SitemapRead,
    Stored,
)

# A crash costs the refetching of at most this many pages, besides those in flight.
_GROUP_COMMIT = 48
_LINKS_PER_COMMIT = 50_000  # as many as a full sitemap has
_BATCH_PATIENCE = 2.0  # the seconds without a reply after which a batch is no longer waited for


@dataclass(slots=True)
class _Host:
    slots: int = 1
    delay: float = 0
    in_batches: bool = False
    next_start: float = 0
    moved_at: float = 0  # when a request last started or ended
    waiting: deque[Lease] = field(default_factory=deque)
    active: dict[int, Lease] = field(default_factory=dict)
    ended: list[Outcome] = field(default_factory=list)  # held back until they can commit in order


class Dispatcher:
    def __init__(
        self, concurrency: int, in_order: bool, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._concurrency = concurrency
        self._in_order = in_order
        self._clock = clock
        self._hosts: dict[str, _Host] = {}
        self._waiting: dict[str, _Host] = {}  # those of them with leases that have not started
        self._uneven: set[str] = set()  # hosts that held up a batch, and get no more batches
        self._order = count(1)
        self._active = 0
        self._ended: deque[Outcome] = deque()
        self._ran_dry = 0  # how often a host has run out of leases since the last commit
        self._in_a_hurry = False  # whether one of them could go on before the next poll

    def accept(self, grants: list[Grant]) -> None:
        now = self._clock()
        for grant in grants:
            host = self._waiting[grant.host] = self._hosts.setdefault(grant.host, _Host())
            host.slots, host.delay = grant.slots, grant.delay
            host.in_batches = self._in_order and not grant.delay and grant.host not in self._uneven
            host.next_start = max(host.next_start, now + grant.wait)
            host.waiting += grant.leases

    def start(self) -> Lease | None:
        """The next lease that may be fetched now, from the host with the fewest under way."""
        host = self._next_host()
        if host is None:
            return None
        lease = host.waiting.popleft()
        if not host.waiting:
            del self._waiting[lease.host]
        lease.order = next(self._order)
        lease.started = host.moved_at = self._clock()
        host.next_start = lease.started + host.delay
        host.active[lease.id] = lease
        self._active += 1
        return lease

    def _next_host(self) -> _Host | None:
        if self._active >= self._concurrency:
            return None
        # The last quarter is kept for hosts with nothing under way, so slow ones cannot take all.
        crowded = len(self._hosts) > 1 and self._active >= self._concurrency * 3 / 4
        best, fewest, now = None, 1 if crowded else self._concurrency, self._clock()
        for host in self._waiting.values():
            if host.next_start <= now and len(host.active) < min(fewest, host.slots):
                best, fewest = host, len(host.active)
                if not fewest:
                    break
        return best

    def next_start(self, after: float) -> float | None:
        """When the next of the hosts that had to wait at that time may start, if there is room."""
        if self._active >= self._concurrency:
            return None
        starts = (host.next_start for host in self._waiting.values())
        return min((start for start in starts if start > after), default=None)

    def holds(self, lease: Lease) -> bool:
        """False once a lease has ended, or was dropped after the worker was evicted."""
        host = self._hosts.get(lease.host)
        return host is not None and host.active.get(lease.id) is lease

    def end(self, outcome: Outcome) -> None:
        lease = outcome.lease
        if not self.holds(lease):
            return
        host = self._hosts[lease.host]
        del host.active[lease.id]
        self._active -= 1
        host.ended.append(outcome)
        host.moved_at = self._clock()
        in_trouble = isinstance(outcome, Failed) and outcome.transient
        # After either, the host may have to be fetched more slowly.
        if in_trouble or isinstance(outcome, RobotsRead | RobotsFailed):
            self.recall(lease.host)
        self._release(lease.host, force=in_trouble or not host.in_batches)

    def end_late_batches(self) -> None:
        """Let hosts go on without their slow URLs. Their order is then lost for good."""
        deadline = self._clock() - _BATCH_PATIENCE
        for name, host in self._hosts.items():
            if host.in_batches and host.slots > 1 and host.active and host.moved_at < deadline:
                host.in_batches = False
                self._uneven.add(name)
                self._release(name, force=True)

    def recall(self, name: str) -> None:
        """Give back a host's leases that have not started."""
        if host := self._waiting.pop(name, None):
            self._ended += (Returned(lease, contacted=False) for lease in host.waiting)
            host.waiting.clear()
            self._release(name, force=False)

    def recall_all(self) -> None:
        """Give back every lease that has not ended."""
        for name in list(self._hosts):
            self.recall(name)
        for lease in self.active_leases:
            self.end(Returned(lease))

    def _release(self, name: str, force: bool) -> None:
        """Pass a host's outcomes on to the next commit, once all its leases have ended."""
        host = self._hosts.get(name)
        if host is None:
            return
        idle = not host.waiting and not host.active
        if force or idle:
            self._ended += sorted(host.ended, key=lambda outcome: outcome.lease.order)
            host.ended.clear()
            if not host.waiting:
                self._ran_dry += 1
                self._in_a_hurry |= host.delay < AHEAD_SECONDS
        if idle:
            del self._hosts[name]

    def take_ended(self) -> list[Outcome]:
        """The outcomes for one commit, whose memory grows with their links. Some may be left."""
        taken: list[Outcome] = []
        links, self._ran_dry, self._in_a_hurry = 0, 0, False
        while self._ended:
            links += _links(self._ended[0])
            if taken and links > _LINKS_PER_COMMIT:
                break
            taken.append(self._ended.popleft())
        return taken

    @property
    def ended(self) -> int:
        return len(self._ended)

    @property
    def is_idle(self) -> bool:
        return not self._hosts and not self._ended

    @property
    def can_wait(self) -> bool:
        """Whether outcomes are waiting that may as well be committed with later ones."""
        return 0 < self.ended < _GROUP_COMMIT and not self._ran_dry

    @property
    def is_due(self) -> bool:
        """Whether to commit and lease now, rather than at the next poll."""
        if self.ended >= _GROUP_COMMIT:
            return True
        # Hosts with a delay are in no hurry, so among many of them a commit serves several.
        needs_leases = self._in_a_hurry or 4 * self._ran_dry > len(self._hosts)
        return needs_leases and self._active < self._concurrency and self._next_host() is None

    @property
    def active_leases(self) -> list[Lease]:
        return [lease for host in self._hosts.values() for lease in host.active.values()]

    @property
    def waiting_hosts(self) -> list[str]:
        return list(self._waiting)

    @property
    def busy_hosts(self) -> set[str]:
        """The hosts that should get no more leases yet."""
        return {
            name for name, h in self._hosts.items() if h.waiting or h.in_batches or h.slots == 1
        }

    @property
    def wanted(self) -> int:
        """How many more leases to ask for. Those behind a host's active ones do not count."""
        if self._concurrency == 1:
            return int(not self._hosts)
        ready = sum(len(host.waiting) for host in self._waiting.values() if not host.active)
        return 0 if ready >= self._concurrency else 2 * self._concurrency - ready


def _links(outcome: Outcome) -> int:
    if isinstance(outcome, SitemapRead):
        return len(outcome.sitemap.pages) + len(outcome.sitemap.sitemaps)
    return len(outcome.links) if isinstance(outcome, Stored) else 0
