"""The `frontier` table: every URL that the latest run has met, and its state.

`shortcuts` holds the depths that are yet to be written to it.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import IntEnum
from itertools import islice
from typing import NamedTuple

from sitevec.crawler.frontier.leases import GUESSED, Candidate, Lease
from sitevec.features.base.urls import url_key, walk_redirects
from sitevec.features.store.causes import NONE, OUTSIDE, TOO_DEEP, Cause
from sitevec.features.store.database import Database, Row
from sitevec.features.store.runs import PAGES_OF_RUN
from sitevec.features.store.urls import Result


class State(IntEnum):
    QUEUED = 0
    LEASED = 1
    WAITING = 2  # for a retry
    DONE = 3
    DEFERRED = 4  # until the run is resumed, perhaps with other limits
    QUARANTINED = 5  # until it is known whether its reply is a stand-in


# Written into the SQL, not passed as parameters, which SQLite's partial indexes cannot use.
_QUEUED, _LEASED, _WAITING, _DONE, _DEFERRED, _QUARANTINED = (f"state = {state}" for state in State)
_REQUEUE = f"UPDATE frontier SET {_QUEUED}, outcome = NULL, code = '', cause = NULL"
_DEFER = f"UPDATE frontier SET {_DEFERRED}, outcome = ?, code = ?, cause = ?"
_COLUMNS = (
    "id, key, url, host, rank, depth, seed, network, listing, hops, tries, suspect, target,"
    " source, released"
)
_LEASES = f"SELECT {_COLUMNS} FROM frontier"
_RANKS = f"SELECT id, key, rank FROM frontier WHERE {_QUEUED}"
_FOLLOWED = f"outcome = '{Result.PAGE}' AND code <> '{OUTSIDE.code}'"
_MAX_SOURCES = 10


class Wanted(NamedTuple):
    """Which of a host's queued URLs to lease."""

    host: str
    size: int
    worst: float  # rank
    scatter: bool  # whether to take them from all over the host, rather than its best


class End(NamedTuple):
    lease: Lease
    result: Result | None  # None until it has ended
    cause: Cause


def insert(db: Database, candidates: Iterable[Candidate]) -> set[int]:
    """Returns the keys of those that another worker has inserted since they were looked up."""
    rows = []
    for c in candidates:
        cause = c.skipped or NONE
        state = {NONE: State.QUEUED, TOO_DEEP: State.DEFERRED}.get(cause, State.DONE)
        place = c.key, c.url, c.host, int(state), c.rank, c.depth, c.seed, int(c.network)
        result = c.skipped and Result.SKIPPED, cause.code, cause.text or None
        rows.append((*place, int(c.is_sitemap), c.hops, c.target, c.source, *result))
    columns = "key, url, host, state, rank, depth, seed, network, listing, hops, target, source"
    return db.insert_missing("frontier", f"{columns}, outcome, code, cause", rows)


def reset(db: Database) -> None:
    db.execute("DELETE FROM frontier")
    db.execute("DELETE FROM shortcuts")


def _free(db: Database, which: str) -> str:
    """A condition for rows that are no worker's own. It passes over those that one is changing."""
    return f"id IN (SELECT id FROM frontier WHERE {which}{db.skip_locked})"


def depths(db: Database, keys: Iterable[int]) -> dict[int, int]:
    """By key, for those that the frontier has."""
    return db.mapping("SELECT key, depth FROM frontier WHERE key IN (...)", keys)


def lower_depth(db: Database, key: int, depth: int) -> Row | None:
    """The id, URL, host, outcome, cause's code and target of a URL that lay deeper until now.

    Beside other transactions, it passes over a URL that is leased or being changed.
    """
    free = _free(db, "key = ? AND depth > ?" + ("" if db.is_alone else f" AND NOT {_LEASED}"))
    sql = f"UPDATE frontier SET depth = ? WHERE {free}"
    return db.row(f"{sql} RETURNING id, url, host, outcome, code, target", depth, key, depth)


def add_shortcuts(db: Database, shortcuts: Mapping[int, int]) -> None:
    """Depths, by key, that could not be written."""
    db.execute_many("INSERT INTO shortcuts (key, depth) VALUES (?, ?)", list(shortcuts.items()))


def nearest_depths(db: Database, keys: Iterable[int]) -> dict[int, int]:
    """Like `depths`, with those that are yet to be written."""
    both = "SELECT key, depth FROM frontier UNION ALL SELECT key, depth FROM shortcuts"
    sql = f"SELECT key, min(depth) FROM ({both}) AS ways WHERE key IN (...) GROUP BY key"
    return db.mapping(sql, keys)


def take_shortcuts(db: Database) -> dict[int, int]:
    """Delete those to URLs that are not leased, and return the ones that are still shorter."""
    leased = f"SELECT 1 FROM frontier WHERE frontier.key = shortcuts.key AND {_LEASED}"
    free = f"SELECT id FROM shortcuts WHERE NOT EXISTS ({leased}){db.skip_locked}"
    rows = db.rows(f"DELETE FROM shortcuts WHERE id IN ({free}) RETURNING key, depth")
    known = depths(db, (key for key, _ in rows))
    return {key: depth for key, depth in sorted(rows, reverse=True) if depth < known.get(key, 0)}


def promote(db: Database, key: int, rank: float, depth: int) -> list[str]:
    """Give a queued URL this rank and depth where they are better. Returns its host."""
    free = _free(db, f"{_QUEUED} AND key = ?")
    lower = ", ".join(f"{c} = CASE WHEN {c} > ? THEN ? ELSE {c} END" for c in ("rank", "depth"))
    sql = f"UPDATE frontier SET {lower} WHERE {free} RETURNING host"
    return [host for (host,) in db.rows(sql, rank, rank, depth, depth, key)]


def followed_pages(db: Database, key: int | None = None) -> list[Lease]:
    """The done pages whose links are followed: all of them, or the one with that key."""
    which, keys = ("ORDER BY id", ()) if key is None else ("AND key = ?", (key,))
    return [Lease(*row) for row in db.rows(f"{_LEASES} WHERE {_FOLLOWED} {which}", *keys)]


def redirect_chain(db: Database, key: int, key_of: Callable[[str], int] = url_key) -> list[End]:
    """How a URL ended in this run, and then each URL that its redirects led to."""

    def hop(key: int) -> tuple[End, int | None] | None:
        for end in ends_of(db, [key]):
            target = end.lease.target if end.result is Result.REDIRECT else None
            return end, key_of(target) if target else None
        return None

    return list(walk_redirects(key, hop))


def sources(db: Database, lease: Lease) -> list[Lease]:
    """The redirects, copies and noindex pages that led to a URL, the nearest first."""

    def hop(key: int) -> tuple[Lease, int | None] | None:
        row = db.row(f"{_LEASES} WHERE key = ?", key)
        return (source := Lease(*row), source.source) if row else None

    return list(islice(walk_redirects(lease.source, hop), _MAX_SOURCES)) if lease.source else []


def mark_moved(db: Database, row: int) -> None:
    db.execute("UPDATE frontier SET moved = 1 WHERE id = ?", row)


def respell(db: Database, row: int, url: str, hops: int) -> None:
    db.execute("UPDATE frontier SET url = ?, hops = ?, target = NULL WHERE id = ?", url, hops, row)


# Leasing


def next_on_hosts(db: Database, wanted: Sequence[Wanted]) -> dict[str, list[Lease]]:
    """Each host's best queued URLs."""
    found = {}
    for scatter, order in (False, "rank, id"), (True, "tries, key"):
        sql = f"{_LEASES} WHERE {_QUEUED} AND host = ? AND rank <= ? ORDER BY {order} LIMIT ?"
        asked = [(each.host, each.worst, each.size) for each in wanted if each.scatter == scatter]
        results = db.rows_of_each(sql + db.skip_locked, asked)
        for (host, *_), rows in zip(asked, results, strict=True):
            found[host] = [Lease(*row) for row in rows]
    return found


def best_hosts(db: Database, count: int) -> list[tuple[str, float]]:
    """The host and rank of each URL at the head of the queue."""
    sql = f"SELECT host, rank FROM frontier WHERE {_QUEUED} ORDER BY rank, id LIMIT ?"
    return db.rows(sql, count)


def best_by_host(db: Database, hosts: Iterable[str]) -> dict[str, float]:
    """The rank of the best queued URL, for those of the hosts that have one."""
    best = f"SELECT min(rank) FROM frontier WHERE {_QUEUED} AND host = name"
    rows = db.among(f"SELECT name, ({best}) FROM hosts WHERE name IN (...)", hosts)
    return {host: rank for host, rank in rows if rank is not None}


def best_sound_host(db: Database, now: float) -> list[str]:
    """The one host with the best URL, of those that are not pausing after a failure."""
    pausing = "SELECT 1 FROM hosts WHERE name = host AND failures > 0 AND ready_at > ?"
    sql = f"SELECT host FROM frontier WHERE {_QUEUED} AND NOT EXISTS ({pausing})"
    return [host for (host,) in db.rows(f"{sql} ORDER BY rank, id LIMIT 1", now)]


def lease(db: Database, worker: int, now: float, slots_by_row: dict[int, int]) -> None:
    sql = f"UPDATE frontier SET {_LEASED}, worker = ?, slots = ?, due_at = ? WHERE id = ?"
    db.execute_many(sql, [(worker, slots, now, row) for row, slots in slots_by_row.items()])


def leased(db: Database, since: float) -> list[Row]:
    """For each host and worker: URLs, those leased `since`, slots, latest time and best rank."""
    return db.rows(
        "SELECT host, worker, count(*), count(CASE WHEN due_at >= ? THEN 1 END), max(slots),"
        f" max(due_at), min(rank) FROM frontier WHERE {_LEASED} GROUP BY worker, host",
        since,
    )


def pages_and_leases(db: Database, run: int) -> int:
    """How many pages the run has if every lease gives one."""
    return int(db.value(f"SELECT ({PAGES_OF_RUN}) + count(*) FROM frontier WHERE {_LEASED}", run))


def suspect(db: Database, worker: int) -> list[tuple[Lease, int]]:
    """Mark what a dead worker held. Returns each lease, and how often it has crashed a worker."""
    sql = f"UPDATE frontier SET suspect = 1 WHERE {_LEASED} AND worker = ?"
    rows = db.rows(f"{sql} RETURNING crashes, {_COLUMNS}", worker)
    return [(Lease(*row), crashes) for crashes, *row in rows]


def count_crash(db: Database, row: int, crashed: bool) -> None:
    db.execute(f"UPDATE frontier SET crashes = {'crashes + 1' if crashed else 0} WHERE id = ?", row)


# Ending a lease


def finish(db: Database, ends: Sequence[tuple[Result, Cause, str | None, int]]) -> None:
    """Each is a result, its cause, a redirect's target and the row."""
    db.execute_many(
        f"UPDATE frontier SET {_DONE}, outcome = ?, code = ?, cause = ?, target = ? WHERE id = ?",
        [(result, cause.code, cause.text, target, row) for result, cause, target, row in ends],
    )


def requeue(db: Database, rows: Iterable[int]) -> None:
    db.among(f"{_REQUEUE} WHERE id IN (...)", rows)


def quarantine(db: Database, row: int) -> None:
    db.execute(f"UPDATE frontier SET {_QUARANTINED} WHERE id = ?", row)


def release(db: Database, keys: Iterable[int]) -> int:
    """Returns how many they were."""
    return len(db.among(f"{_REQUEUE}, released = 1 WHERE key IN (...) RETURNING id", keys))


def requeue_ended(db: Database, host: str, cause: Cause) -> int:
    ended = _free(db, f"{_DONE} AND host = ? AND code = ?")
    return db.execute(f"{_REQUEUE} WHERE {ended}", host, cause.code)


def delete(db: Database, keys: Iterable[int]) -> int:
    """Returns how many of them were queued."""
    rows = db.among("DELETE FROM frontier WHERE key IN (...) RETURNING state", keys)
    return rows.count((State.QUEUED,))


def retry_at(db: Database, row: int, due_at: float) -> None:
    sql = f"UPDATE frontier SET {_WAITING}, tries = tries + 1, due_at = ? WHERE id = ?"
    db.execute(sql, due_at, row)


def requeue_retries(db: Database, now: float) -> list[str]:
    """Returns the host of each URL whose wait is over."""
    due = _free(db, f"{_WAITING} AND due_at <= ?")
    return [host for (host,) in db.rows(f"{_REQUEUE} WHERE {due} RETURNING host", now)]


# Deferring


def defer(db: Database, row: int, result: Result, cause: Cause) -> None:
    db.execute(f"{_DEFER}, tries = 0 WHERE id = ?", result, cause.code, cause.text, row)


def defer_hosts(
    db: Database, hosts: Iterable[str], scheme: str, result: Result, cause: Cause
) -> list[Row]:
    """Returns the host and URL of each queued URL that was deferred."""
    queued = _free(db, f"{_QUEUED} AND url LIKE ? AND host IN (...)")
    sql = f"{_DEFER} WHERE {queued} RETURNING host, url"
    return db.among(sql, hosts, result, cause.code, cause.text, f"{scheme}%")


def defer_deeper(db: Database, depth: int) -> list[Row]:
    sql = f"{_DEFER} WHERE {_QUEUED} AND depth > ? RETURNING host, url"
    return db.rows(sql, Result.SKIPPED, TOO_DEEP.code, TOO_DEEP.text, depth)


def requeue_deferred(db: Database, depth: int) -> list[tuple[str, Result, Cause, int]]:
    """Those down to that depth. Returns how many there were, by host, result and cause."""
    which = f"{_DEFERRED} AND depth <= ?"
    sql = f"SELECT host, outcome, code, cause, count(*) FROM frontier WHERE {which}"
    rows = db.rows(f"{sql} GROUP BY 1, 2, 3, 4", depth)
    db.execute(f"{_REQUEUE} WHERE {which}", depth)
    return [(host, Result(result), Cause(code, text), n) for host, result, code, text, n in rows]


def count_queued(db: Database) -> int:
    """Slower than the sum of the hosts' counts, but right after `remove` too."""
    return int(db.value(f"SELECT count(*) FROM frontier WHERE {_QUEUED}"))


def recount_queues(db: Database) -> None:
    """`remove` may have erased queued URLs while the run was stopped."""
    queued = f"SELECT count(*) FROM frontier WHERE host = name AND {_QUEUED}"
    db.execute(f"UPDATE hosts SET queued = ({queued}) WHERE queued > 0")


def has_any(db: Database, state: State, worst: float = 1e300) -> bool:
    sql = f"SELECT 1 FROM frontier WHERE state = {state} AND rank <= ? LIMIT 1"
    return bool(db.rows(sql, worst))


def has_open(db: Database, host: str) -> bool:
    """Whether a URL of the host is queued, leased or waiting for a retry."""
    sql = "SELECT 1 FROM frontier WHERE {} AND host = ? LIMIT 1"
    return any(db.rows(sql.format(state), host) for state in (_QUEUED, _LEASED, _WAITING))


def count(db: Database, state: State) -> Row:
    """How many URLs are in a state, and one of them. A guessed sitemap does not count."""
    sql = f"SELECT count(*), min(url) FROM frontier WHERE state = {state} AND listing <> {GUESSED}"
    return db.rows(sql)[0]


# How URLs ended


def ends_of(db: Database, keys: Iterable[int]) -> list[End]:
    sql = f"SELECT outcome, code, cause, {_COLUMNS} FROM frontier WHERE key IN (...)"
    rows = db.among(sql, keys)
    return [End(Lease(*row[3:]), row[0] and Result(row[0]), Cause(*row[1:3])) for row in rows]


def redirects(db: Database) -> dict[int, str]:
    """The target of each URL that redirected, by key."""
    return dict(db.rows("SELECT key, target FROM frontier WHERE outcome = ?", Result.REDIRECT))


def missed(db: Database, causes: Iterable[Cause]) -> dict[int, int]:
    """The URLs that redirected or ended for one of the causes, with 1 for those that moved."""
    which = f"outcome = '{Result.REDIRECT}' OR code IN (...)"
    return db.mapping(f"SELECT key, moved FROM frontier WHERE {which}", (c.code for c in causes))


def pages_on(db: Database, host: str) -> list[int]:
    sql = f"SELECT key FROM frontier WHERE host = ? AND outcome = '{Result.PAGE}'"
    return [key for (key,) in db.rows(sql, host)]


def deferred_failures(db: Database) -> list[tuple[str, Cause, int]]:
    """How many URLs would be tried again if the run were resumed, by host and cause."""
    sql = f"SELECT host, code, count(*) FROM frontier WHERE {_DEFERRED} AND outcome = ?"
    rows = db.rows(f"{sql} GROUP BY 1, 2", Result.FAILED)
    return [(host, Cause(code), urls) for host, code, urls in rows]


# Ranking. A queued URL is given as its id, key and rank.


def ranks_of(db: Database, keys: Iterable[int]) -> list[Row]:
    return db.among(f"{_RANKS} AND key IN (...)", keys)


def best_ranks(db: Database, count: int, above: float = -1e300) -> list[Row]:
    return db.rows(f"{_RANKS} AND rank > ? ORDER BY rank, id LIMIT ?", above, count)


def ranks_after(db: Database, row: int, rows: int) -> tuple[list[Row], int]:
    """The queued URLs among the next `rows` ids, and where to go on: at 0 after the last."""
    last = db.value("SELECT max(id) FROM frontier") or 0
    found = db.rows(f"{_RANKS} AND id > ? AND id <= ?", row, row + rows)
    return found, row + rows if row + rows < last else 0


def set_ranks(db: Database, ranks: Sequence[tuple[float, int]]) -> None:
    """Each is a rank and an id. A URL that another worker is ranking or leasing is left to it."""
    free = _free(db, f"id = ? AND {_QUEUED}")
    db.execute_many(f"UPDATE frontier SET rank = ? WHERE {free}", ranks)
