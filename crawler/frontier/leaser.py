"""Choosing what a worker fetches next: hosts in turn, each within its manners and the limits."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from sitevec.crawler.frontier import host_table, registry, url_table
from sitevec.crawler.frontier.host_table import Host
from sitevec.crawler.frontier.leases import Lease
from sitevec.crawler.frontier.plan import Plan
from sitevec.features.store.database import Database
from sitevec.features.store.known import validators
from sitevec.features.store.runs import pages_of

_MAX_HOST_WAIT = 1.5  # The longest that others wait for a host, to keep turns fair or order exact.
_FAIR_HOSTS = 256  # With more hosts than this, `max_pages` is not split between them.
_STRATEGY_HOSTS = 48
# A strategy waits for the best URL's host rather than take a URL below this share of its score.
_WORTH_WAITING = 0.6


@dataclass(frozen=True, slots=True)
class Grant:
    """Leases on one host, and how many of them may be fetched at once."""

    host: str
    slots: int
    leases: list[Lease]


@dataclass(slots=True)
class _Holdings:
    """What is leased at this moment, by host."""

    urls: Counter[str] = field(default_factory=Counter)
    others_slots: Counter[str] = field(default_factory=Counter)
    slow: set[str] = field(default_factory=set)


class Leaser:
    def __init__(self, db: Database, run: int, plan: Plan) -> None:
        self._db = db
        self._run = run
        self._plan = plan

    def lease(self, worker: int, wanted: int, busy: Collection[str], now: float) -> list[Grant]:
        """Lease up to `wanted` URLs on hosts that are not `busy`. Needs a write transaction."""
        db, plan = self._db, self._plan
        hosts = [h for h in self._ready_hosts(wanted + len(busy), now) if h.name not in busy]
        if not hosts:
            return []
        # Read after the hosts are claimed, so that no other worker is leasing from them.
        held = self._holdings(worker, now)
        # Every lease may become a page, so leases count against the limit until they end.
        budget = plan.max_pages - pages_of(db, self._run) - held.urls.total()
        if plan.strategy:
            # The strategy has not learned from pages under way, so they get only part of the limit.
            under_way = sum(urls for host, urls in held.urls.items() if host not in held.slow)
            budget = min(budget, max(plan.strategy.batch_size, plan.max_pages // 8) - under_way)
        if budget <= 0:
            return []
        quotas, worst = self._fair_quotas(held, budget, now), self._worst_rank(held, now)
        workers = len(registry.workers(db))
        room = wanted if plan.strategy else min(wanted, budget)
        each = plan.strategy.batch_size if plan.strategy else max(1, wanted // len(hosts))
        grants = []
        for host in hosts:
            concurrency = plan.politeness.pace(host.name, host.delay, host.failures).concurrency
            free = concurrency - held.others_slots[host.name]
            slots = min(math.ceil(concurrency / workers), free)
            taken = host.pages + held.urls[host.name]
            left = quotas.get(host.name, plan.max_pages_per_host) - taken
            size = min(1 if concurrency == 1 else 3 * slots, each, room, left)
            if slots <= 0 or size <= 0:
                continue
            # A failing host is tried all over, so that a broken section is not taken for an outage.
            if leases := url_table.next_on_host(db, host.name, size, worst, host.failures > 1):
                grants.append(Grant(host.name, slots, leases))
                room -= 0 if plan.strategy else len(leases)
        if plan.strategy:
            grants = _best(grants, min(each, wanted, budget))
        if grants:
            self._write(worker, grants, now)
        return grants

    def _ready_hosts(self, count: int, now: float) -> list[Host]:
        db, plan = self._db, self._plan
        if plan.strategy:
            hosts = host_table.claim_ready(db, now, _STRATEGY_HOSTS)
            if len(hosts) == _STRATEGY_HOSTS:
                best = {host for host, _ in url_table.best_hosts(db)} - {h.name for h in hosts}
                hosts += host_table.claim_named(db, now, best)
            return hosts
        if plan.concurrency == 1:
            # To get the same pages every time, wait for a host rather than pass it.
            return host_table.claim_named(db, now, host_table.next_in_turn(db, now))
        return host_table.claim_ready(db, now, count + plan.concurrency)

    def _holdings(self, worker: int, now: float) -> _Holdings:
        held = _Holdings()
        for host, holder, urls, slots, since in url_table.leased(self._db):
            held.urls[host] += urls
            if holder != worker:
                held.others_slots[host] += slots
            if since < now - _MAX_HOST_WAIT:
                held.slow.add(host)
        return held

    def _fair_quotas(self, held: _Holdings, budget: int, now: float) -> dict[str, int]:
        """Split `max_pages` evenly between the hosts that have URLs left, however fast each is."""
        plan = self._plan
        if plan.arguments.max_pages is None or plan.strategy or plan.concurrency == 1:
            return {}
        hosts = host_table.with_queue(self._db, _FAIR_HOSTS)
        if len(hosts) == _FAIR_HOSTS:
            return {}
        hosts += host_table.named(self._db, held.urls)
        soon = (h for h in hosts if h.ready_at < now + _MAX_HOST_WAIT and h.name not in held.slow)
        taken = {host.name: host.pages + held.urls[host.name] for host in soon}
        level, spare = divmod(budget + sum(taken.values()), len(taken) or 1)
        cap = plan.max_pages_per_host
        return {host: min(cap, level + (place < spare)) for place, host in enumerate(sorted(taken))}

    def _worst_rank(self, held: _Holdings, now: float) -> float:
        worst = self._plan.worst_rank
        if not self._plan.strategy:
            return worst
        best = url_table.best_hosts(self._db)
        hosts = host_table.named(self._db, {host for host, _ in best} - held.slow)
        soon = {host.name for host in hosts if host.ready_at < now + _MAX_HOST_WAIT}
        rank = next((rank for host, rank in best if host in soon), 0.0)
        return min(worst, max(rank, -1.0) * _WORTH_WAITING) if rank < 0 else worst

    def _write(self, worker: int, grants: list[Grant], now: float) -> None:
        db, leases = self._db, {lease.key: lease for grant in grants for lease in grant.leases}
        url_table.lease(db, worker, now, {lease.id: g.slots for g in grants for lease in g.leases})
        host_table.take_turns(db, {grant.host: len(grant.leases) for grant in grants})
        if self._plan.revalidates:
            # With `render=auto`, the stored HTML tells whether an unchanged page is a shell.
            needs_html = self._plan.rereads or bool(self._plan.arguments.render)
            for key, etag, modified in validators(db, leases, needs_html=needs_html):
                leases[key].etag, leases[key].modified = etag, modified


def _best(grants: list[Grant], count: int) -> list[Grant]:
    """The grants, cut down to their best leases."""
    ranked = sorted((lease.rank, lease.id) for grant in grants for lease in grant.leases)
    chosen = {row for _, row in ranked[:count]}
    for grant in grants:
        grant.leases[:] = [lease for lease in grant.leases if lease.id in chosen]
    return [grant for grant in grants if grant.leases]
