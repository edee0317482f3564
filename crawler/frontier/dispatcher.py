"""A worker's leases between grant and commit. It decides which may start, and needs no store."""

from collections import deque
from dataclasses import dataclass, field
from itertools import count

from sitevec.crawler.frontier.leaser import Grant
from sitevec.crawler.frontier.leases import Lease
from sitevec.crawler.frontier.outcomes import Failed, Outcome, Returned, RobotsFailed, RobotsRead


@dataclass(slots=True)
class _Host:
    slots: int = 1
    waiting: deque[Lease] = field(default_factory=deque)
    active: dict[int, Lease] = field(default_factory=dict)
    ended: list[Outcome] = field(default_factory=list)  # held back until they can commit in order


class Dispatcher:
    def __init__(self, concurrency: int, in_order: bool) -> None:
        self._concurrency = concurrency
        self._in_order = in_order
        self._hosts: dict[str, _Host] = {}
        self._order = count(1)
        self._active = 0
        self._ended: list[Outcome] = []
        self._ran_dry = False

    def accept(self, grants: list[Grant]) -> None:
        for grant in grants:
            host = self._hosts.setdefault(grant.host, _Host())
            host.slots = grant.slots
            host.waiting += grant.leases

    def start(self) -> Lease | None:
        """The next lease that may be fetched now, from the host with the fewest under way."""
        host = self._next_host()
        if host is None:
            return None
        lease = host.waiting.popleft()
        lease.order = next(self._order)
        host.active[lease.id] = lease
        self._active += 1
        return lease

    def _next_host(self) -> _Host | None:
        if self._active >= self._concurrency:
            return None
        # The last quarter is kept for hosts with nothing under way, so slow ones cannot take all.
        crowded = len(self._hosts) > 1 and self._active >= self._concurrency * 3 / 4
        best, fewest = None, 1 if crowded else self._concurrency
        for host in self._hosts.values():
            if host.waiting and len(host.active) < min(fewest, host.slots):
                best, fewest = host, len(host.active)
                if not fewest:
                    break
        return best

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
        in_trouble = isinstance(outcome, Failed) and outcome.transient
        # After either, the host may have to be fetched more slowly.
        if in_trouble or isinstance(outcome, RobotsRead | RobotsFailed):
            self.recall(lease.host)
        self._release(lease.host, force=in_trouble or not self._in_order)

    def recall(self, name: str) -> None:
        """Give back a host's leases that have not started."""
        if host := self._hosts.get(name):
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
            self._ran_dry |= not host.waiting
        if idle:
            del self._hosts[name]

    def take_ended(self) -> list[Outcome]:
        ended, self._ended, self._ran_dry = self._ended, [], False
        return ended

    @property
    def ended(self) -> int:
        return len(self._ended)

    @property
    def is_idle(self) -> bool:
        return not self._hosts and not self._ended

    @property
    def is_starved(self) -> bool:
        """Whether a host has run out of leases, and nothing else can start."""
        return self._ran_dry and self._active < self._concurrency and self._next_host() is None

    @property
    def active_leases(self) -> list[Lease]:
        return [lease for host in self._hosts.values() for lease in host.active.values()]

    @property
    def waiting_hosts(self) -> list[str]:
        return [name for name, host in self._hosts.items() if host.waiting]

    @property
    def busy_hosts(self) -> set[str]:
        """The hosts that should get no more leases yet."""
        hosts = self._hosts.items()
        return {name for name, h in hosts if h.waiting or self._in_order or h.slots == 1}

    @property
    def wanted(self) -> int:
        """How many more leases to ask for. Those behind a host's active ones do not count."""
        if self._concurrency == 1:
            return int(not self._hosts)
        ready = sum(len(host.waiting) for host in self._hosts.values() if not host.active)
        return 0 if ready >= self._concurrency else 2 * self._concurrency - ready
