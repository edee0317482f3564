"""Dropping views of pages that only ever give noindex pages or copies, such as `?action=edit`.

A view is a URL that names the page which links to it. An ordinary link is never dropped, whatever
its neighbours gave. A few views are still fetched: if one gives a page, or leads to one, all the
others come back.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from sitevec.crawler.frontier.batch import FrontierBatch
from sitevec.crawler.frontier.leases import Lease, Outcome, Skipped, Stored, Unchanged
from sitevec.crawler.frontier.policies.shapes import URLShape
from sitevec.crawler.frontier.tables import pattern_table, url_table
from sitevec.features.base.urls import canonical, fingerprint, is_probe
from sitevec.features.store import causes
from sitevec.features.store.database import Database
from sitevec.features.store.known import stored_keys
from sitevec.features.store.urls import Result

MAX_USELESS = 10
SAMPLE = 64  # One URL in so many is fetched anyway.

_CACHED = 100_000
_ANY_SUBJECT = 0


def _all_patterns(url: str) -> list[int]:
    return [key for keys in URLShape(url).patterns() for key in keys]


def mark_views(db: Database, source: str, links: Iterable[str], *, is_detour: bool) -> None:
    """Note those of a page's new links that are views, each with its subject: what it names.

    `is_detour` says that the page is itself noindex or a copy.
    """
    names, rows = URLShape(source).names(), []
    path, _, query = source.partition("?")
    for link in links:
        link_path, _, link_query = link.partition("?")
        # Filters and sort orders breed: each useless page links to itself with one of them varied.
        is_variant = link_path == path and "&" in link_query
        if is_detour and is_variant and set(query.split("&")) & set(link_query.split("&")):
            rows.append((_view_key(link), _ANY_SUBJECT))
        elif shared := names & URLShape(link).parts():
            rows.append((_view_key(link), fingerprint(" ".join(sorted(shared))) % 2**30 + 1))
    pattern_table.add_new_echoes(db, rows)


def _view_key(url: str) -> int:
    return fingerprint(f"view {canonical(url)}")


def mark_dropped(db: Database, leases: Sequence[Lease]) -> None:
    """Mark those of the leases that are not worth fetching. A known page always is."""
    if not pattern_table.has_useless(db, MAX_USELESS):
        return
    plain = (at for at in leases if at.depth and not (at.is_sitemap or at.hops or at.released))
    keys = {at: _all_patterns(at.url) for at in plain if at.key % SAMPLE and not is_probe(at.url)}
    dropped = pattern_table.useless_among(
        db, MAX_USELESS, [key for patterns in keys.values() for key in patterns]
    )
    matching = [lease for lease, patterns in keys.items() if not dropped.isdisjoint(patterns)]
    known = stored_keys(db, [lease.key for lease in matching])
    views = pattern_table.echoes(db, [_view_key(lease.url) for lease in matching])
    for lease in matching:
        lease.is_dropped = lease.key not in known and _view_key(lease.url) in views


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
        pattern_table.count_useless(self._db, self._votes(unindexed), self._votes(copies))
        self._count_useful(batch, useful)

    def _votes(self, urls: list[str]) -> Counter[int]:
        """How many of these useless URLs count against each pattern."""
        subjects, added = pattern_table.echoes(self._db, map(_view_key, urls)), Counter[int]()
        # Each subject counts once against a pattern, and each path once against a wide one.
        ballots: list[tuple[int, set[int]]] = []
        for url in urls:
            if (subject := subjects.get(_view_key(url))) is None:
                continue
            narrow, wide = URLShape(url).patterns()
            # Otherwise the many links of one list would condemn other lists, and one script's
            # URLs the other scripts in its folder.
            for key in (*narrow, *wide):
                voters = [subject or url, *[url.partition("?")[0]] * (key in wide)]
                ballots.append((key, {fingerprint(f"vote {key} {each}") for each in voters}))
        before = pattern_table.echoes(self._db, {vote for _, votes in ballots for vote in votes})
        cast = set(before)
        for key, votes in ballots:
            if cast.isdisjoint(votes):
                cast |= votes
                added[key] += 1
        pattern_table.add_new_echoes(self._db, [(vote, 1) for vote in cast - before.keys()])
        return added

    def _count_useful(self, batch: FrontierBatch, leases: list[Lease]) -> None:
        if len(self._useful) > _CACHED:
            self.clear_cache()
        found = ((key, lease.host) for lease in leases for key in _all_patterns(lease.url))
        hosts = {key: host for key, host in found if key not in self._useful}
        if not hosts:
            return
        for host in {
            hosts[key] for key in pattern_table.useless_among(self._db, MAX_USELESS, hosts)
        }:
            # Those of other patterns are dropped again when their turn comes.
            urls_back = url_table.requeue_ended(self._db, host, causes.USELESS_PATTERN)
            batch.queued[host] += urls_back
            batch.tally(Result.SKIPPED, causes.USELESS_PATTERN, host, -urls_back)
        pattern_table.mark_useful(self._db, hosts)
        self._useful.update(hosts)
