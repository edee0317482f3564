"""The workers of a run. One that stops reporting loses its leases, and can commit no more."""

import os
import secrets
import socket

from sitevec.crawler.frontier.batch import FrontierBatch
from sitevec.crawler.frontier.plan import Plan
from sitevec.features.store.database import Database

MAX_CRASHES = 3


def worker_name(pid: int | None = None) -> str:
    return f"process {pid or os.getpid()} on {socket.gethostname()}"


def enlist(db: Database) -> int:
    """Add this process under an id that no worker ever had."""
    worker = secrets.randbits(62)
    db.execute("INSERT INTO workers VALUES (?, ?, ?)", worker, worker_name(), db.now())
    return worker


def check_in(db: Database, worker: int, now: float) -> bool:
    """False if the worker was dismissed. Otherwise it cannot be until this transaction ends."""
    return bool(db.execute("UPDATE workers SET seen_at = ? WHERE id = ?", now, worker))


def dismiss(db: Database, books: FrontierBatch, plan: Plan, worker: int) -> None:
    """Queue again what a worker held, but for pages that it died on too often."""
    db.execute("DELETE FROM workers WHERE id = ?", worker)
    held = db.rows(
        "UPDATE frontier SET suspect = 1 WHERE state = 1 AND worker = ?"
        " RETURNING id, url, host, crashes",
        worker,
    )
    for row, url, host, crashes in held:
        if crashes >= MAX_CRASHES:
            books.end(row, url, "failed", "extraction crashed or hung the process")
        else:
            books.requeue(row, host)
    # Its last request may have gone out just now.
    hosts = {host for _, _, host, _ in held}
    for host, delay in db.among("SELECT name, delay FROM hosts WHERE name IN (...)", hosts):
        ready_at = books.now + plan.politeness.pace(host, delay).delay
        db.execute(
            "UPDATE hosts SET ready_at = ? WHERE name = ? AND ready_at < ?",
            ready_at,
            host,
            ready_at,
        )
