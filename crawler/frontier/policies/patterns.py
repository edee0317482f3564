"""Dropping views of pages that only ever give noindex pages or copies, such as `?action=edit`.

A view is a URL that names the page which links to it. An ordinary link is never dropped, whatever
its neighbours gave. A few views are still fetched: if one gives a page, or leads to one, all the
others come back.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from urllib.parse import unquote

from sitevec.crawler.frontier.batch import FrontierBatch
from sitevec.crawler.frontier.leases import Lease
from sitevec.crawler.frontier.outcomes import Outcome, Skipped, Stored, Unchanged
from sitevec.crawler.frontier.tables import url_table
from sitevec.features.base.urls import canonical, fingerprint, is_probe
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
_SEPARATOR = re.compile(r"[/:]|[?&][^=&]*=?")
_ANY_SUBJECT = 0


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


def mark_views(db: Database, source: str, links: Iterable[str], *, is_detour: bool) -> None:
    """Note those of a page's new links that are views, each with its subject: what it names.

    `is_detour` says that the page is itself noindex or a copy.
    """
    names, rows = _names_in(source), []
    path, _, query = source.partition("?")
    for link in links:
        link_path, _, link_query = link.partition("?")
        # Filters and sort orders breed: each useless page links to itself with one of them varied.
        is_variant = link_path == path and "&" in link_query
        if is_detour and is_variant and set(query.split("&")) & set(link_query.split("&")):
            rows.append((_view_key(link), _ANY_SUBJECT))
        elif shared := names & _parts(link):
            rows.append((_view_key(link), fingerprint(" ".join(sorted(shared))) % 2**30 + 1))
    _remember(db, rows)


def _parts(url: str) -> set[str]:
    """The segments of the path and the values of the query."""
    rest = unquote(url.split("/", 3)[3].replace("+", "_")).replace(" ", "_")
    return {part.removesuffix(".html") for part in _SEPARATOR.split(rest)} - {""}


def _names_in(url: str) -> set[str]:
    """What tells a page from the others in its folder."""
    path, mark, query = url.partition("?")
    return _parts(f"///{path.split('/', 3)[3].rstrip('/').rpartition('/')[2]}{mark}{query}")


def _view_key(url: str) -> int:
    return fingerprint(f"view {canonical(url)}")


def _recall(db: Database, keys: Iterable[int]) -> dict[int, int]:
    return db.mapping("SELECT key, repeats FROM echoes WHERE key IN (...)", keys)


def _remember(db: Database, rows: list[tuple[int, int]]) -> None:
    db.execute_in_turn("INSERT INTO echoes VALUES (?, ?) ON CONFLICT (key) DO NOTHING", rows)


def mark_dropped(db: Database, leases: Sequence[Lease]) -> None:
    """Mark those of the leases that are not worth fetching. A known page always is."""
    if not db.rows(f"SELECT 1 FROM url_patterns WHERE {_DROPPED} LIMIT 1"):
        return
    plain = (at for at in leases if at.depth and not (at.is_sitemap or at.hops or at.released))
    keys = {at: _all_patterns(at.url) for at in plain if at.key % SAMPLE and not is_probe(at.url)}
    dropped = _dropped_among(db, [key for patterns in keys.values() for key in patterns])
    matching = [lease for lease, patterns in keys.items() if not dropped.isdisjoint(patterns)]
    known = stored_keys(db, [lease.key for lease in matching])
    views = _recall(db, [_view_key(lease.url) for lease in matching])
    for lease in matching:
        lease.is_dropped = lease.key not in known and _view_key(lease.url) in views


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
        subjects, added = _recall(self._db, map(_view_key, urls)), Counter[int]()
        # A URL counts against a pattern only if each of its voters is new to that pattern.
        ballots: list[tuple[int, set[int]]] = []
        for url in urls:
            if (subject := subjects.get(_view_key(url))) is None:
                continue
            narrow, wide = patterns_of(url)
            # The many links of one list say nothing about other lists, and one script's URLs
            # say nothing about the others in its folder.
            for key in (*narrow, *wide):
                voters = [subject or url, *[url.partition("?")[0]] * (key in wide)]
                ballots.append((key, {fingerprint(f"vote {key} {each}") for each in voters}))
        before = _recall(self._db, {vote for _, votes in ballots for vote in votes})
        cast = set(before)
        for key, votes in ballots:
            if cast.isdisjoint(votes):
                cast |= votes
                added[key] += 1
        _remember(self._db, [(vote, 1) for vote in cast - before.keys()])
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
