"""Moving URLs between states, while the hosts' counts and the run's tallies stay in step."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Self

from sitevec.crawler.config.politeness import MAX_WAIT
from sitevec.crawler.frontier.leases import GUESSED, Candidate, Lease
from sitevec.crawler.frontier.plan import Plan
from sitevec.crawler.frontier.tables import host_table, prospect_table, seed_table, url_table
from sitevec.crawler.frontier.tables.host_table import Host
from sitevec.features.base.urls import is_probe
from sitevec.features.store import causes
from sitevec.features.store.causes import Cause
from sitevec.features.store.database import Database, Row
from sitevec.features.store.removal import removed_among
from sitevec.features.store.urls import Result, Tally, add_tallies


class FrontierBatch:
    """One transaction's changes. The counts are gathered here, and written when `with` ends.

    So are new URLs, if the transaction runs beside others that may be inserting the same ones.
    """

    def __init__(self, db: Database, run: int, plan: Plan) -> None:
        self.db = db
        self.plan = plan
        self.now = db.now()
        self.queued: Counter[str] = Counter()
        self.pages: Counter[str] = Counter()
        self.run = run
        self._tallies: dict[tuple[Result, str], Tally] = {}
        self.hosts: list[str] = []  # those whose counts were written
        self.unfilled: set[int] = set()  # capped seeds that may need URLs queued after the commit
        # The rows for the `prospects` table of URLs that are about to be added, by key and seed.
        self.prospects: dict[tuple[int, int], Row] = {}
        self._shortcuts: dict[int, int] = {}
        self._new: dict[int, Candidate] = {}
        self._ends: list[tuple[Result, Cause, str | None, int]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *details: object) -> None:
        if error is None:
            self.write_ends()
            self.write_new()
            url_table.add_shortcuts(self.db, self._shortcuts)
            self.hosts = self._write_counts()
            self._defer_closed()
            self._write_counts()
            add_tallies(self.db, self.run, self._tallies.values())

    def add(self, candidates: list[Candidate]) -> None:
        """Insert URLs that the frontier did not have when they were looked up."""
        for each in candidates:
            if self._new.setdefault(each.key, each) is not each:
                self.add_shortcut(each.key, each.depth)
        if self.db.is_alone:
            self.write_new()

    def add_shortcut(self, key: int, depth: int) -> None:
        """Leave it to a later transaction to lower a URL's depth, if it lies deeper."""
        if self.plan.arguments.max_depth is not None and not self.db.is_alone:
            self._shortcuts[key] = min(depth, self._shortcuts.get(key, depth))

    def write_new(self) -> None:
        """Beside others, call it once the last URL is added: they may now wait for this one."""
        candidates, self._new = list(self._new.values()), {}
        # What was named as a sitemap may turn out to be a page, so its page key counts.
        keys = [~each.key if each.is_sitemap else each.key for each in candidates]
        if removed := removed_among(self.db, keys):
            for each, key in zip(candidates, keys, strict=True):
                each.skipped = causes.REMOVED if key in removed else each.skipped
        seed_table.rank_in_turn(self.db, [each for each in candidates if each.rank is None])
        known = url_table.insert(self.db, candidates)
        prospects = []
        for each in candidates:
            if each.key in known:
                self.add_shortcut(each.key, each.depth)
                continue
            if each.skipped:
                self.tally(Result.SKIPPED, each.skipped, each.url)
            else:
                self.queued[each.host] += 1
            # A URL counts against the cap of the seed that inserted it, and of no other.
            if prospect := self.prospects.get((each.key, each.seed)):
                prospects.append(prospect)
        prospect_table.save(self.db, prospects)

    def end(
        self, lease: Lease, result: Result, cause: Cause = causes.NONE, target: str | None = None
    ) -> None:
        if lease.is_sitemap == GUESSED and result is not Result.SITEMAP:
            # Nobody said that it was there, so its absence is no failure and is not counted.
            self._ends.append((Result.SKIPPED, causes.NOT_A_SITEMAP, None, lease.id))
            return
        self._ends.append((result, cause, target, lease.id))
        self.tally(result, cause, lease.url)
        self.pages[lease.host] += result is Result.PAGE

    def write_ends(self) -> None:
        url_table.finish(self.db, self._ends)
        self._ends = []

    def requeue(self, row: int, host: str) -> None:
        self.requeue_all({row: host})

    def requeue_all(self, hosts_by_row: Mapping[int, str]) -> None:
        url_table.requeue(self.db, hosts_by_row)
        self.queued.update(hosts_by_row.values())

    def tally(self, result: Result, cause: Cause, example: str, urls: int = 1) -> None:
        tally = self._tallies.setdefault((result, cause.text), Tally(result, cause, 0, example))
        tally.urls += urls

    def defer(self, lease: Lease, result: Result, cause: Cause) -> None:
        """End a lease, to be tried again if the run is resumed."""
        url_table.defer(self.db, lease.id, result, cause)
        self.tally(result, cause, lease.url)

    def defer_hosts(self, hosts: list[str], result: Result, cause: Cause, scheme: str = "") -> None:
        """Set the hosts' queued URLs aside, or those of one scheme, until the run is resumed."""
        self._deferred(url_table.defer_hosts(self.db, hosts, scheme, result, cause), result, cause)

    def apply_max_depth(self, depth: int) -> None:
        """Queue all that was deferred down to that depth, and defer what lies deeper."""
        for host, result, cause, urls in url_table.requeue_deferred(self.db, depth):
            self.queued[host] += urls
            self.tally(result, cause, host, -urls)
        self._deferred(url_table.defer_deeper(self.db, depth), Result.SKIPPED, causes.TOO_DEEP)

    def recheck(self, hosts: Iterable[str]) -> None:
        """Have it checked at the end whether the run will fetch more from these hosts."""
        self.queued.update(dict.fromkeys(hosts, 0))

    def closed_hosts(self, among: Iterable[str] | None = None) -> list[Host]:
        """Those that have URLs queued, though this run will fetch no more from them."""
        return host_table.closed(self.db, self.plan.max_pages_per_host, self.now + MAX_WAIT, among)

    def _deferred(self, deferred: list[Row], result: Result, cause: Cause) -> None:
        for host, url in deferred:
            self.queued[host] -= 1
            self.tally(result, cause, url, 0 if is_probe(url) else 1)

    def _write_counts(self) -> list[str]:
        hosts = host_table.add_counts(self.db, self.queued, self.pages)
        self.queued, self.pages = Counter(), Counter()
        return hosts

    def _defer_closed(self) -> None:
        full = []
        for host in self.closed_hosts(self.hosts):
            if host.pages >= self.plan.max_pages_per_host:
                full.append(host.name)
            else:
                why = host.given_up or "the host asked for a long wait"
                self.defer_hosts([host.name], Result.FAILED, causes.HOST_GIVEN_UP.about(why))
        self.defer_hosts(full, Result.SKIPPED, causes.PAST_LIMIT.about("past max_pages_per_host"))
