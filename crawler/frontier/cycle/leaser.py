"""Choosing what a worker fetches next: hosts in turn, each within its manners and the limits."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from sitevec.crawler.config.politeness import Pace
from sitevec.crawler.frontier.cycle import registry
from sitevec.crawler.frontier.leases import Lease
from sitevec.crawler.frontier.plan import Plan
from sitevec.crawler.frontier.policies import budget
from sitevec.crawler.frontier.policies.budget import SLOW_SECONDS, Holdings
from sitevec.crawler.frontier.policies.traps import EarlierTraps
from sitevec.crawler.frontier.tables import host_table, url_table
from sitevec.crawler.frontier.tables.host_table import Host
from sitevec.features.store.database import Database
from sitevec.features.store.known import checksums, validators
from sitevec.features.store.runs import pages_of

# A host is leased this long before it is ready, so that it starts on time between two polls.
AHEAD_SECONDS = 0.3
_FAST_DELAY = 0.5  # A host with a longer one cannot outrun the others by much, so it has no quota.
_LONG_PAUSE = SLOW_SECONDS / 2  # between two calls for leases. An idle worker calls more often.
_BATCH_SHARE = 0.6  # A strategy's batch has no URL below this share of its first one's score.
_PAGES_PER_LEASE = 4  # Beyond one batch, a host may have a URL under way for so many pages.


@dataclass(frozen=True, slots=True)
class Grant:
    """Leases on one host, and how they may be fetched."""

    host: str
    slots: int  # how many at once
    leases: list[Lease]
    wait: float  # the seconds until the first may start
    delay: float  # the seconds between two starts


class _Offer(NamedTuple):
    """A grant before its URLs are read, which is done for all hosts at once."""

    urls: url_table.Wanted
    slots: int
    ready_at: float
    delay: float


class Leaser:
    def __init__(self, db: Database, run: int, plan: Plan) -> None:
        self._db = db
        self._run = run
        self._plan = plan
        self._traps = EarlierTraps(db)
        self._asked_at = self._resumed_at = 0.0

    def lease(self, worker: int, wanted: int, busy: Collection[str], now: float) -> list[Grant]:
        """Lease up to `wanted` URLs on hosts that are not `busy`. Needs a write transaction."""
        if now - self._asked_at > _LONG_PAUSE:
            self._resumed_at = now
        self._asked_at = now
        names = [name for name in self._ready_hosts(wanted + len(busy), now) if name not in busy]
        if not names:
            return []
        # Read after the hosts are claimed, so that no other worker is leasing from them, and before
        # their rows, so that a lease which ends meanwhile is counted twice rather than not at all.
        held = Holdings.read(self._db, worker, now)
        if not (hosts := host_table.still_ready(self._db, now + AHEAD_SECONDS, names)):
            return []
        choose = self._best_first if self._plan.strategy else self._in_turn
        if grants := choose(hosts, held, wanted, now):
            self._write(worker, grants, now)
        return grants

    def _ready_hosts(self, count: int, now: float) -> list[str]:
        db, plan, soon = self._db, self._plan, now + AHEAD_SECONDS
        if plan.concurrency == 1:
            # To get the same pages every time, wait for a host rather than pass it.
            next_host = url_table.best_sound_host if plan.strategy else host_table.next_in_turn
            return host_table.claim_named(db, soon, next_host(db, now))
        count += plan.concurrency
        hosts = host_table.claim_ready(db, soon, count)
        if plan.strategy and len(hosts) == count:
            best = {host for host, _ in url_table.best_hosts(db, count)} - set(hosts)
            hosts += host_table.claim_named(db, soon, best)
        return hosts

    def _pages_left(self, pages: int, held: Holdings, now: float) -> int:
        """Every lease may become a page, and so may that of a host that has kept its turn."""
        plan = self._plan
        left = plan.max_pages - pages - held.urls.total()
        if plan.arguments.max_pages is None or plan.concurrency == 1:
            return left
        until = now + plan.politeness.public.delay + SLOW_SECONDS
        return left - host_table.count_first(self._db, now + AHEAD_SECONDS, until)

    def _in_turn(self, hosts: list[Host], held: Holdings, wanted: int, now: float) -> list[Grant]:
        db, plan = self._db, self._plan
        left = self._pages_left(pages_of(db, self._run), held, now)
        if left <= 0:
            return []
        fast = {host.name for host in hosts if self._pace(host).delay < _FAST_DELAY}
        # While this worker was busy, replies may have come that it has yet to read.
        prompt = {*fast, *held.urls} if now - self._resumed_at < SLOW_SECONDS else fast
        quotas = budget.fair_quotas(db, plan, prompt, held, left, now) if fast else {}
        room, each = min(wanted, left), max(1, wanted // len(hosts))
        offers, workers = [], len(registry.workers(db))
        for host in hosts:
            size = min(each, room)
            if host.name in fast and host.name in quotas:
                size = min(size, quotas[host.name] - host.pages - held.urls[host.name])
            if size > 0 and (offer := self._offer(host, held, workers, size, plan.worst_rank)):
                offers.append(offer)
                room -= offer.urls.size
        return self._grants(offers, now)

    def _best_first(
        self, hosts: list[Host], held: Holdings, wanted: int, now: float
    ) -> list[Grant]:
        db, plan, pages = self._db, self._plan, pages_of(self._db, self._run)
        batch = plan.strategy.batch_size if plan.strategy else 0
        # The strategy has not learned from pages under way, so they get only part of the limit.
        unlearned = max(batch, plan.max_pages // 8) - held.recent.total()
        room = min(wanted, unlearned, self._pages_left(pages, held, now))
        if room <= 0 or not (ranks := url_table.best_by_host(db, [host.name for host in hosts])):
            return []
        worst = budget.worst_rank(db, plan, min(ranks.values()), held, pages, now)
        # What a host has under way counts too, or it would wait for its own slow URL.
        best = {host: min(rank, held.best_rank.get(host, rank)) for host, rank in ranks.items()}
        good = [host for host in hosts if best.get(host.name, math.inf) <= worst]
        offers: list[_Offer] = []
        workers = len(registry.workers(db))
        for host in sorted(good, key=lambda host: ranks[host.name]):
            # A host's first pages have few good links. If every worker took a batch of those,
            # all but the first would get the bad ones.
            shared = max(batch, host.pages // _PAGES_PER_LEASE) - held.recent[host.name]
            size = min(batch - held.own_recent[host.name], shared)
            first = max(ranks[host.name], -1.0)
            last = min(plan.worst_rank, first * _BATCH_SHARE if first < 0 else math.inf)
            if len(offers) < room and (offer := self._offer(host, held, workers, size, last)):
                offers.append(offer)
        return _best(self._grants(offers, now), room)

    def _pace(self, host: Host) -> Pace:
        return self._plan.politeness.pace(host.name, host.delay, host.failures)

    def _offer(
        self, host: Host, held: Holdings, workers: int, size: int, worst: float
    ) -> _Offer | None:
        """Up to `size` of a host's URLs, if it has a connection for this worker."""
        pace, others = self._pace(host), held.others_slots[host.name]
        if pace.delay:
            # Only one worker at a time can keep the starts apart. It gets a second's worth.
            slots = 0 if others else pace.concurrency
            size = min(size, math.ceil(1 / pace.delay))
        else:
            slots = min(math.ceil(pace.concurrency / workers), pace.concurrency - others)
        left = self._plan.max_pages_per_host - host.pages - held.urls[host.name]
        size = min(size, left, host.queued, 1 if pace.concurrency == 1 else 3 * slots)
        if slots <= 0 or size <= 0:
            return None
        # A failing host is tried all over, so that a broken section is not taken for an outage.
        urls = url_table.Wanted(host.name, size, worst, scatter=host.failures > 1)
        return _Offer(urls, slots, host.ready_at, pace.delay)

    def _grants(self, offers: list[_Offer], now: float) -> list[Grant]:
        leases = url_table.next_on_hosts(self._db, [offer.urls for offer in offers])
        return [
            Grant(urls.host, slots, leases[urls.host], ready_at - now, delay)
            for urls, slots, ready_at, delay in offers
            if leases[urls.host]
        ]

    def _write(self, worker: int, grants: list[Grant], now: float) -> None:
        db, leases = self._db, {lease.key: lease for grant in grants for lease in grant.leases}
        url_table.lease(db, worker, now, {lease.id: g.slots for g in grants for lease in g.leases})
        host_table.take_turns(db, {grant.host: len(grant.leases) for grant in grants})
        if self._plan.online and self._run > 1:
            self._add_validators(leases)

    def _add_validators(self, leases: dict[int, Lease]) -> None:
        """Give each lease what tells that its page is unchanged, where that is all we need."""
        db, plan = self._db, self._plan
        if not plan.rereads:
            if plan.avoids_traps:
                leases = {key: at for key, at in leases.items() if not self._traps.may_hold(at.url)}
            for key, known in checksums(db, leases).items():
                leases[key].checksums = known
        if plan.revalidates:
            # With `render=auto`, the stored HTML tells whether an unchanged page is a shell.
            needs_html = plan.rereads or bool(plan.arguments.render)
            for key, etag, modified in validators(db, leases, needs_html=needs_html):
                leases[key].etag, leases[key].modified = etag, modified


def _best(grants: list[Grant], count: int) -> list[Grant]:
    """The grants, cut down to their best leases."""
    ranked = sorted((lease.rank, lease.id) for grant in grants for lease in grant.leases)
    chosen = {row for _, row in ranked[:count]}
    for grant in grants:
        grant.leases[:] = [lease for lease in grant.leases if lease.id in chosen]
    return [grant for grant in grants if grant.leases]
