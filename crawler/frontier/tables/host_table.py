"""The `hosts` table: when each host may next be asked, and whose turn it is.

Any commit may add to any host's counts, so a worker changes these rows only in turn.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sitevec.features.store.database import Database


class Host(NamedTuple):
    ready_at: float
    delay: float | None  # its Crawl-delay; None until robots.txt is read
    failures: int  # rounds of them in a row
    given_up: str | None  # why
    name: str
    queued: int
    pages: int


_HOSTS = f"SELECT {', '.join(Host._fields)} FROM hosts"
_READY = "SELECT name FROM hosts WHERE queued > 0 AND ready_at <= ?"


def named(db: Database, names: Iterable[str]) -> list[Host]:
    return [Host(*row) for row in db.among(f"{_HOSTS} WHERE name IN (...)", names)]


def with_queue(db: Database, count: int = 2**62) -> list[Host]:
    return [Host(*row) for row in db.rows(f"{_HOSTS} WHERE queued > 0 LIMIT ?", count)]


def closed(db: Database, pages: int, ready_at: float, names: Iterable[str] | None) -> list[Host]:
    """Of those named or of all, the hosts with a queue that are given up, or at either limit."""
    sql = f"{_HOSTS} WHERE queued > 0 AND (pages >= ? OR ready_at > ? OR given_up IS NOT NULL)"
    if names is None:
        return [Host(*row) for row in db.rows(sql, pages, ready_at)]
    return [Host(*row) for row in db.among(f"{sql} AND name IN (...)", names, pages, ready_at)]


def queued_total(db: Database) -> int:
    return int(db.value("SELECT sum(queued) FROM hosts WHERE queued > 0") or 0)


def first_ready(db: Database) -> Host | None:
    """Of the hosts that have URLs queued, the one whose pause ends first."""
    row = db.row(f"{_HOSTS} WHERE queued > 0 ORDER BY ready_at LIMIT 1")
    return Host(*row) if row else None


def claim_ready(db: Database, now: float, count: int) -> list[str]:
    """The ready hosts that are next in turn. No other worker gets them in this transaction."""
    sql = db.claimed(f"{_READY} ORDER BY turn, name")
    return [name for (name,) in db.rows(f"{sql} LIMIT ?", now, count)]


def claim_named(db: Database, now: float, names: Iterable[str]) -> list[str]:
    return [name for (name,) in db.among(db.claimed(f"{_READY} AND name IN (...)"), names, now)]


def still_ready(db: Database, now: float, names: Sequence[str]) -> list[Host]:
    """In the same order. A claim does not keep a commit from changing a host."""
    ready = {host.name: host for host in named(db, names) if host.ready_at <= now}
    return [ready[name] for name in names if name in ready]


def next_in_turn(db: Database, now: float) -> list[str]:
    """The one host that is next, ready or not, unless it is pausing after a failure."""
    sound = "queued > 0 AND (failures = 0 OR ready_at <= ?)"
    rows = db.rows(f"SELECT name FROM hosts WHERE {sound} ORDER BY turn, name LIMIT 1", now)
    return [name for (name,) in rows]


def take_turns(db: Database, leased: dict[str, int]) -> None:
    """Take URLs off these hosts' queues, and send the hosts to the back of the line."""
    turns = enumerate(leased.items(), _next_turn(db))
    rows = [(urls, turn, host) for turn, (host, urls) in turns]
    db.update_in_turn("hosts", "queued = queued - ?, turn = ?", "name = ?", rows)


def put_first(db: Database, names: Iterable[str]) -> None:
    db.update_in_turn("hosts", "turn = 0", "name = ?", [(name,) for name in names])


def count_first(db: Database, after: float, until: float) -> int:
    """How many of the hosts that were put first become ready between these times."""
    sql = "SELECT count(*) FROM hosts WHERE queued > 0 AND turn = 0 AND ready_at > ?"
    return int(db.value(f"{sql} AND ready_at < ?", after, until))


def add_counts(db: Database, queued: Counter[str], pages: Counter[str]) -> list[str]:
    """Returns the hosts. A new one joins the back of the line."""
    if not (names := sorted(queued.keys() | pages.keys())):
        return []
    turn = _next_turn(db)
    db.insert_in_turn(
        "hosts (name, queued, pages, turn)",
        [(name, queued[name], pages[name], turn) for name in names],
        "(name) DO UPDATE SET queued = hosts.queued + excluded.queued,"
        " pages = hosts.pages + excluded.pages",
    )
    return names


def _next_turn(db: Database) -> int:
    last = db.value("SELECT turn FROM hosts WHERE queued > 0 ORDER BY turn DESC LIMIT 1")
    return int(last or 0) + 1


def save_pace(db: Database, hosts: Sequence[Host]) -> None:
    """A longer pause or delay stays, since another worker may have set it meanwhile."""
    db.update_in_turn(
        "hosts",
        "ready_at = CASE WHEN ready_at > ? THEN ready_at ELSE ? END,"
        " delay = CASE WHEN delay > ? THEN delay ELSE coalesce(?, delay) END,"
        " failures = ?, given_up = ?",
        "name = ?",
        [(h.ready_at, h.ready_at, h.delay, h.delay, h.failures, h.given_up, h.name) for h in hosts],
    )


def note_failure(db: Database, name: str, pages: int) -> None:
    """`pages` is how many the run has by now."""
    sql = "UPDATE hosts SET failed_at_page = ? WHERE name = ? AND failed_at_page IS NULL"
    db.execute_in_turn(sql, pages, name)


def served_or_late(db: Database, late: float) -> tuple[set[str], set[str]]:
    """The hosts that gave pages, and those that first failed when the run had `late` or more."""
    served = db.rows("SELECT name FROM hosts WHERE pages > 0")
    failed = db.rows("SELECT name FROM hosts WHERE failed_at_page >= ?", late)
    return {name for (name,) in served}, {name for (name,) in failed}


def postpone(db: Database, name: str, until: float) -> None:
    sql = "UPDATE hosts SET ready_at = ? WHERE name = ? AND ready_at < ?"
    db.execute_in_turn(sql, until, name, until)


def clear_failures(db: Database) -> None:
    db.execute("UPDATE hosts SET failures = 0, given_up = NULL WHERE failures > 0")


def reset(db: Database, now: float) -> None:
    """Only a pause that is not yet over carries into a new run."""
    db.execute("DELETE FROM hosts WHERE ready_at <= ?", now)
    db.execute("UPDATE hosts SET delay = NULL, queued = 0, pages = 0, turn = 1")
    db.execute("UPDATE hosts SET failed_at_page = NULL")
    clear_failures(db)
