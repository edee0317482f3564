"""Spending `max_pages` well: the only reason to leave a host idle that may be asked."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Self

from sitevec.crawler.frontier.leases import EXAMPLE_RANK, SEED_RANK
from sitevec.crawler.frontier.plan import Plan
from sitevec.crawler.frontier.tables import host_table, url_table
from sitevec.features.store.database import Database

SLOW_SECONDS = 1.5  # A lease that is older holds up nothing else.

_FAIR_HOSTS = 256  # With more hosts than this, `max_pages` is not split between them.
_PATIENCE = 10.0  # the seconds for which a host that has better URLs is waited for
_GOOD_SCORE = 1 / 3  # A URL that scores this much never waits.
_WORTH_WAITING = 0.1  # Any other waits for one that scores this much more.
_FIRST_PAGES = 8  # A strategy knows little before it has seen these, so it picks them with care.
_HEAD = 64


@dataclass(slots=True)
class Holdings:
    """Each is by host."""

    urls: Counter[str] = field(default_factory=Counter)
    recent: Counter[str] = field(default_factory=Counter)  # URLs whose reply is expected soon
    own_recent: Counter[str] = field(default_factory=Counter)
    others_slots: Counter[str] = field(default_factory=Counter)
    latest: dict[str, float] = field(default_factory=dict)  # when a URL was last leased
    best_rank: dict[str, float] = field(default_factory=dict)

    @classmethod
    def read(cls, db: Database, worker: int, now: float) -> Self:
        held, rows = cls(), url_table.leased(db, now - SLOW_SECONDS)
        for host, holder, urls, recent, slots, latest, rank in rows:
            held.urls[host] += urls
            held.recent[host] += recent
            if holder == worker:
                held.own_recent[host] = recent
            else:
                held.others_slots[host] += slots
            held.latest[host] = max(latest, held.latest.get(host, 0.0))
            held.best_rank[host] = min(rank, held.best_rank.get(host, 1e300))
        return held

    def is_stalled(self, host: str, since: float) -> bool:
        """Whether a host has leases, and all are from before that time."""
        return self.latest.get(host, since) < since


def fair_quotas(
    db: Database, plan: Plan, prompt: Collection[str], held: Holdings, budget: int, now: float
) -> dict[str, int]:
    """Split `max_pages` evenly between the hosts that have URLs left, unless they are slow.

    Those that are `prompt` are not slow, however old their leases are.
    """
    if plan.arguments.max_pages is None or plan.strategy or plan.concurrency == 1:
        return {}
    hosts = host_table.with_queue(db, _FAIR_HOSTS)
    if len(hosts) == _FAIR_HOSTS:
        return {}
    taken = {
        host.name: host.pages + held.urls[host.name]
        for host in hosts + host_table.named(db, held.urls)
        if host.ready_at < now + SLOW_SECONDS
        if host.name in prompt or not held.is_stalled(host.name, now - SLOW_SECONDS)
    }
    level, spare = divmod(budget + sum(taken.values()), len(taken) or 1)
    cap = plan.max_pages_per_host
    return {host: min(cap, level + (place < spare)) for place, host in enumerate(sorted(taken))}


def worst_rank(
    db: Database, plan: Plan, best_ready: float, held: Holdings, pages: int, now: float
) -> float:
    """With a strategy, a host whose URLs all rank after this leaves the pages to better ones."""
    is_early, is_capped = pages < _FIRST_PAGES, plan.arguments.max_pages is not None
    # Waiting costs time, so the first eighth of the pages is spent without it.
    if not is_early and pages + held.urls.total() < plan.max_pages // 8:
        return plan.worst_rank
    patience = _PATIENCE if is_capped else SLOW_SECONDS
    ranks = [*url_table.best_hosts(db, _HEAD), *held.best_rank.items()]
    sound = {
        host.name
        for host in host_table.named(db, {name for name, _ in ranks})
        if not host.failures and host.ready_at < now + patience
        if not held.is_stalled(host.name, now - patience)
    }
    best = min([best_ready, *(rank for host, rank in ranks if host in sound)])
    if best <= EXAMPLE_RANK:
        return EXAMPLE_RANK  # No page can be judged until the examples have been read.
    if is_early and is_capped and best == SEED_RANK:
        return -1.0  # One seed's links cannot be weighed until the other seeds have answered.
    return min(plan.worst_rank, max(-_GOOD_SCORE, best + _WORTH_WAITING))
