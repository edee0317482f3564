"""Dropping URLs of a pattern that only ever gives noindex pages or copies, such as `?action=edit`.

A few are still fetched. If one gives a page, or leads to one, all the others come back.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from sitevec.crawler.frontier import url_table
from sitevec.crawler.frontier.batch import FrontierBatch
from sitevec.crawler.frontier.leases import Lease
from sitevec.crawler.frontier.outcomes import Outcome, Skipped, Stored, Unchanged
from sitevec.crawler.web.stand_ins.probes import is_probe
from sitevec.features.base.urls import canonical, fingerprint
from sitevec.features.store import causes
from sitevec.features.store.database import Database
from sitevec.features.store.known import stored_keys
from sitevec.features.store.tallies import Result

MAX_USELESS = 10
SAMPLE = 64  # One URL in so many is fetched anyway.

_NUMBER = re.compile(r"\d+")
_WORD = re.compile(r"[a-z]{1,12}")
_DROPPED = f"is_useful = 0 AND unindexed + copies >= {MAX_USELESS}"
_CACHED = 100_000


def patterns_of(url: str) -> tuple[list[int], list[int]]:
    """The patterns that keep the URL's path and vary its query, and those that vary the path."""
    path, _, query = canonical(url).partition("?")
    host, rest = path.split("/", 3)[2:]
    folder, _, name = rest.rstrip("/").rpartition("/")
    pairs = [pair.partition("=") for pair in query.split("&") if pair]
    names = "&".join(name for name, _, _ in pairs)
    # A value that is a word often says what to do with the page: view, edit or print it.
    verbs = (f"{name}={value}" for name, _, value in pairs if _WORD.fullmatch(value))
    narrow = [f"{path}?{names} {verb}" for verb in ("", *verbs)] if query else []
    wide = [f"{host}/{_NUMBER.sub('0', folder)}/*?{names}"]
    if folder and _WORD.fullmatch(name):
        wide.append(f"{host}/*/{name}?{names}")
    return list(map(fingerprint, narrow)), list(map(fingerprint, wide))


def _all_patterns(url: str) -> list[int]:
    return [key for keys in patterns_of(url) for key in keys]


def mark_dropped(db: Database, leases: Sequence[Lease]) -> None:
    """Mark those of the leases that are not worth fetching. A known page always is."""
    if not db.rows(f"SELECT 1 FROM url_patterns WHERE {_DROPPED} LIMIT 1"):
        return
    plain = (at for at in leases if at.depth and not (at.is_sitemap or at.hops or at.released))
    keys = {at: _all_patterns(at.url) for at in plain if at.key % SAMPLE and not is_probe(at.url)}
    dropped = _dropped_among(db, [key for patterns in keys.values() for key in patterns])
    matching = [lease for lease, patterns in keys.items() if not dropped.isdisjoint(patterns)]
    known = stored_keys(db, [lease.key for lease in matching])
    for lease in matching:
        lease.is_dropped = lease.key not in known


def reset(db: Database) -> None:
    """A site may lift its noindex. Copies stay counted, or each run would store a few more."""
    db.execute("UPDATE url_patterns SET unindexed = 0 WHERE unindexed > 0")


def _dropped_among(db: Database, keys: Iterable[int]) -> set[int]:
    sql = f"SELECT key FROM url_patterns WHERE {_DROPPED} AND key IN (...)"
    return {key for (key,) in db.among(sql, keys)}


class PatternCounter:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._useful: set[int] = set()

    def clear_cache(self) -> None:
        self._useful.clear()

    def count(self, batch: FrontierBatch, outcomes: Sequence[Outcome]) -> None:
        useful: list[Lease] = []
        unindexed, copies = [], []
        for outcome in outcomes:
            lease, has_query = outcome.lease, "?" in outcome.lease.url
            match outcome:
                case Skipped(cause=causes.NOINDEX | causes.LOGIN_WALL):
                    unindexed.append(lease.url)
                case Stored(is_copy=True) if has_query:
                    copies.append(lease.url)
                # Whether such a page is a copy was counted when it was stored.
                case Unchanged() | Stored(is_as_before=True) if has_query:
                    useful += url_table.sources(self._db, lease)
                case Unchanged() | Stored():
                    useful += [lease, *url_table.sources(self._db, lease)]
        self._count_useless(unindexed, "unindexed")
        self._count_useless(copies, "copies")
        self._count_useful(batch, useful)

    def _count_useless(self, urls: list[str], column: str) -> None:
        patterns, added = list(map(patterns_of, urls)), Counter[int]()
        sql = f"SELECT key, {column} FROM url_patterns WHERE key IN (...)"
        before = self._db.mapping(sql, (narrow[0] for narrow, _ in patterns if narrow))
        for narrow, wide in patterns:
            # One script's URLs say nothing about the others in its folder, so a path counts once.
            if not narrow or not (before.get(narrow[0]) or added[narrow[0]]):
                added.update(wide)
            added.update(narrow)
        counts = "?, 0" if column == "unindexed" else "0, ?"
        sql = f"INSERT INTO url_patterns VALUES (?, 0, {counts}) ON CONFLICT (key) DO UPDATE"
        sql += f" SET {column} = url_patterns.{column} + excluded.{column}"
        self._db.execute_in_turn(sql, list(added.items()))

    def _count_useful(self, batch: FrontierBatch, leases: list[Lease]) -> None:
        if len(self._useful) > _CACHED:
            self.clear_cache()
        found = ((key, lease.host) for lease in leases for key in _all_patterns(lease.url))
        hosts = {key: host for key, host in found if key not in self._useful}
        if not hosts:
            return
        for host in {hosts[key] for key in _dropped_among(self._db, hosts)}:
            # Those of other patterns are dropped again when their turn comes.
            urls_back = url_table.requeue_ended(self._db, host, causes.USELESS_PATTERN)
            batch.queued[host] += urls_back
            batch.tally(Result.SKIPPED, causes.USELESS_PATTERN, host, -urls_back)
        sql = "INSERT INTO url_patterns VALUES (?, 1, 0, 0) ON CONFLICT (key) DO UPDATE"
        self._db.execute_in_turn(f"{sql} SET is_useful = 1", [(key,) for key in hosts])
        self._useful.update(hosts)
