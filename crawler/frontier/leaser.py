"""Choosing what a worker fetches next: hosts in turn, each within its manners and the limits."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from sitevec.crawler.frontier.batch import last_turn
from sitevec.crawler.frontier.outcomes import LEASE_COLUMNS, Lease
from sitevec.crawler.frontier.plan import Plan
from sitevec.crawler.frontier.validators import add_validators
from sitevec.features.store.database import Database

# A host is not waited for, to keep turns fair or order exact, for longer than this.
_PATIENCE = 1.5
_FAIR_HOSTS = 256
_GUIDED_HOSTS = 48
# A guided crawl waits for the best URL's host rather than take one with less of its promise.
_WORTH_WAITING = 0.6
_HOST = "SELECT name, delay, failures, pages FROM hosts WHERE queued > 0"
_LEASE = f"SELECT {LEASE_COLUMNS} FROM frontier WHERE state = 0 AND host = ? AND rank <= ?"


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
        hosts = [host for host in self._ready_hosts(wanted + len(busy), now) if host[0] not in busy]
        if not hosts:
            return []
        # Read after the hosts are claimed, so that no other worker is leasing from them.
        held = self._holdings(worker, now)
        budget = self._budget(held)
        if budget <= 0:
            return []
        quotas = self._fair_quotas(held, budget, now)
        workers = db.value("SELECT count(*) FROM workers")
        worst = self._worst_rank(held, now)
        room = wanted if plan.guide else min(wanted, budget)
        each = plan.guide.batch_size if plan.guide else max(1, wanted // len(hosts))
        grants = []
        for host, crawl_delay, failures, pages in hosts:
            concurrency = plan.politeness.pace(host, crawl_delay, failures).concurrency
            slots = min(math.ceil(concurrency / workers), concurrency - held.others_slots[host])
            allowance = quotas.get(host, plan.arguments.max_pages_per_host or 2**62)
            size = min(1 if concurrency == 1 else 3 * slots, each, room)
            size = min(size, allowance - pages - held.urls[host])
            if slots > 0 and size > 0 and (leases := self._head(host, size, worst, failures)):
                grants.append(Grant(host, slots, leases))
                room -= 0 if plan.guide else len(leases)
        if plan.guide:
            grants = _best(grants, min(plan.guide.batch_size, wanted, budget))
        self._write(worker, grants, now)
        return grants

    def _ready_hosts(self, count: int, now: float) -> list[tuple[str, float | None, int, int]]:
        db, plan = self._db, self._plan
        if plan.concurrency == 1 and not plan.guide:
            # Strict turns: to get the same pages every time, wait for a host rather than pass it.
            turn = f"{_HOST} AND (failures = 0 OR ready_at <= ?) ORDER BY turn, name LIMIT 1"
            name = db.value(turn, now)
            return db.rows(f"{_HOST} AND name = ? AND ready_at <= ?{db.skip_locked}", name, now)
        count = _GUIDED_HOSTS if plan.guide else count + plan.concurrency
        ready = f"{_HOST} AND ready_at <= ?"
        hosts = db.rows(f"{ready} ORDER BY turn, name LIMIT ?{db.skip_locked}", now, count)
        if plan.guide and len(hosts) == count:
            best = {host for host, _ in self._best_urls()} - {host[0] for host in hosts}
            hosts += db.among(f"{ready} AND name IN (...){db.skip_locked}", best, now)
        return hosts

    def _best_urls(self) -> list[tuple[str, float]]:
        return self._db.rows(
            "SELECT host, rank FROM frontier WHERE state = 0 ORDER BY rank, id LIMIT 64"
        )

    def _holdings(self, worker: int, now: float) -> _Holdings:
        held = _Holdings()
        for host, holder, urls, slots, since in self._db.rows(
            "SELECT host, worker, count(*), max(slots), min(due_at)"
            " FROM frontier WHERE state = 1 GROUP BY worker, host"
        ):
            held.urls[host] += urls
            if holder != worker:
                held.others_slots[host] += slots
            if since < now - _PATIENCE:
                held.slow.add(host)
        return held

    def _budget(self, held: _Holdings) -> int:
        """Every lease may become a page, so leases count against the limit until they end."""
        limit = self._plan.arguments.max_pages
        if limit is None:
            return 2**62
        pages: int = self._db.value("SELECT pages FROM runs WHERE id = ?", self._run)
        return limit - pages - held.urls.total()

    def _fair_quotas(self, held: _Holdings, budget: int, now: float) -> dict[str, int]:
        """Split `max_pages` evenly between the hosts that have URLs left, however fast each is."""
        plan = self._plan
        if plan.arguments.max_pages is None or plan.guide or plan.concurrency == 1:
            return {}
        select = "SELECT name, pages, ready_at FROM hosts WHERE"
        rows = self._db.rows(f"{select} queued > 0 LIMIT {_FAIR_HOSTS}")
        if len(rows) == _FAIR_HOSTS:
            return {}
        rows += self._db.among(f"{select} queued = 0 AND name IN (...)", held.urls)
        taken = {
            host: pages + held.urls[host]
            for host, pages, ready_at in sorted(rows)
            if ready_at < now + _PATIENCE and host not in held.slow
        }
        level, spare = divmod(budget + sum(taken.values()), len(taken) or 1)
        cap = plan.arguments.max_pages_per_host or 2**62
        return {host: min(cap, level + (place < spare)) for place, host in enumerate(taken)}

    def _worst_rank(self, held: _Holdings, now: float) -> float:
        worst = self._plan.worst_rank
        if not self._plan.guide:
            return worst
        best = self._best_urls()
        soon = self._db.among(
            "SELECT name FROM hosts WHERE ready_at < ? AND name IN (...)",
            *({host for host, _ in best} - held.slow, now + _PATIENCE),
        )
        rank = next((rank for host, rank in best if (host,) in soon), 0.0)
        return min(worst, max(rank, -1.0) * _WORTH_WAITING) if rank < 0 else worst

    def _head(self, host: str, size: int, worst: float, failures: int) -> list[Lease]:
        # Probe a failing host all over, lest one broken section be taken for an outage.
        order = "tries, key" if failures > 1 else "rank, id"
        sql = f"{_LEASE} ORDER BY {order} LIMIT ?{self._db.skip_locked}"
        return [Lease(*row) for row in self._db.rows(sql, host, worst, size)]

    def _write(self, worker: int, grants: list[Grant], now: float) -> None:
        if not grants:
            return
        db, turn = self._db, last_turn(self._db)
        db.execute_many(
            "UPDATE frontier SET state = 1, worker = ?, slots = ?, due_at = ? WHERE id = ?",
            [(worker, grant.slots, now, lease.id) for grant in grants for lease in grant.leases],
        )
        db.execute_many(
            "UPDATE hosts SET queued = queued - ?, turn = ? WHERE name = ?",
            [
                (len(grant.leases), turn + 1 + place, grant.host)
                for place, grant in enumerate(grants)
            ],
        )
        add_validators(db, self._plan, [lease for grant in grants for lease in grant.leases])


def _best(grants: list[Grant], count: int) -> list[Grant]:
    """The grants, cut down to their best leases."""
    ranked = sorted((lease.rank, lease.id) for grant in grants for lease in grant.leases)
    chosen = {row for _, row in ranked[:count]}
    cut = (
        Grant(grant.host, grant.slots, [lease for lease in grant.leases if lease.id in chosen])
        for grant in grants
    )
    return [grant for grant in cut if grant.leases]
