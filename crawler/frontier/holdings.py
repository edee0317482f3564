"""What all workers have leased at one moment."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Self

from sitevec.crawler.frontier import url_table
from sitevec.features.store.database import Database

SLOW_SECONDS = 1.5  # A lease that is older holds up nothing else.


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
