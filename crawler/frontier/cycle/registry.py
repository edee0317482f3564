"""The `workers` table. A worker that stops reporting loses its leases, and can commit no more."""

import secrets

from sitevec.crawler.frontier.batch import FrontierBatch
from sitevec.crawler.frontier.tables import host_table, url_table
from sitevec.features.store import causes
from sitevec.features.store.database import Database
from sitevec.features.store.runs import process_name
from sitevec.features.store.urls import Result

_MAX_CRASHES = 3


def register(db: Database) -> int:
    """Add this process under an id that no worker ever had."""
    worker = secrets.randbits(62)
    db.execute("INSERT INTO workers VALUES (?, ?, ?)", worker, process_name(), db.now())
    return worker


def heartbeat(db: Database, worker: int, now: float) -> bool:
    """False if the worker was evicted. If not, it cannot be until this transaction ends."""
    return bool(db.execute("UPDATE workers SET seen_at = ? WHERE id = ?", now, worker))


def workers(db: Database, name: str = "%", silent_since: float = 1e300) -> list[int]:
    rows = db.rows("SELECT id FROM workers WHERE name LIKE ? AND seen_at < ?", name, silent_since)
    return [worker for (worker,) in rows]


def evict(batch: FrontierBatch, worker: int) -> None:
    """Queue again what a worker held, except pages on which workers died too often."""
    batch.db.execute("DELETE FROM workers WHERE id = ?", worker)
    held = url_table.suspect(batch.db, worker)
    for lease, crashes in held:
        if crashes >= _MAX_CRASHES:
            cause = causes.EXTRACTION.about("extraction crashed or hung the process")
            batch.end(lease, Result.FAILED, cause)
        else:
            batch.requeue(lease.id, lease.host)
    # It may have died between the commit that closed a host and the one that empties its queue.
    batch.recheck(host.name for host in batch.closed_hosts())
    # Its last request may have gone out just now, so each host gets its full delay.
    for host in host_table.named(batch.db, {lease.host for lease, _ in held}):
        ready_at = batch.now + batch.plan.politeness.pace(host.name, host.delay).delay
        host_table.save_pace(batch.db, [host._replace(ready_at=ready_at)])


def reset(db: Database) -> None:
    db.execute("DELETE FROM workers")
