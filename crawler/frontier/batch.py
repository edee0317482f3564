"""Moving URLs between states, and keeping the hosts' and the run's counts in step."""

from collections import Counter
from dataclasses import dataclass

from sitevec.crawler.config.politeness import MAX_WAIT
from sitevec.crawler.frontier.outcomes import DONE, QUEUED, SHELVED
from sitevec.crawler.frontier.plan import Plan
from sitevec.features.store.database import Database

TOO_DEEP = "past max_depth"


@dataclass(slots=True)
class Candidate:
    """A URL that may enter the frontier."""

    key: int
    url: str
    host: str
    depth: int
    seed: int
    network: int
    rank: float | None = None  # None: next in its seed's line
    listing: bool = False
    hops: int = 0
    target: str | None = None
    skipped: str | None = None  # the cause, for one that is only recorded


class FrontierBatch:
    """The changes of one transaction. Counts gather here, and `close` writes them once."""

    def __init__(self, db: Database, run: int, plan: Plan) -> None:
        self._db = db
        self._run = run
        self._plan = plan
        self.now = db.now()
        self.queued: Counter[str] = Counter()
        self.pages: Counter[str] = Counter()
        self._tallies: Counter[tuple[str, str]] = Counter()
        self._examples: dict[tuple[str, str], str] = {}
        self._ended: list[tuple[str, str, str | None, int]] = []

    def add(self, candidates: list[Candidate]) -> None:
        """Insert URLs that the frontier does not have."""
        self._rank([each for each in candidates if each.rank is None])
        rows = []
        for each in candidates:
            state, outcome = QUEUED, None
            if each.skipped:
                state, outcome = SHELVED if each.skipped == TOO_DEEP else DONE, "skipped"
                self.tally("skipped", each.skipped, each.url)
            else:
                self.queued[each.host] += 1
            place = (each.key, each.url, each.host, state, each.rank, each.depth, each.seed)
            origin = (int(each.network), int(each.listing), each.hops, each.target)
            rows.append((*place, *origin, outcome, each.skipped))
        self._db.execute_many(
            "INSERT INTO frontier (key, url, host, state, rank, depth, seed, network, listing,"
            " hops, target, outcome, cause) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            rows,
        )

    def _rank(self, candidates: list[Candidate]) -> None:
        """The n-th URL found from each seed gets rank n: breadth first, seeds taking turns."""
        if not candidates:
            return
        seeds = {each.seed for each in candidates}
        found = self._db.mapping("SELECT id, found FROM seeds WHERE id IN (...)", seeds)
        for each in candidates:
            each.rank = found[each.seed] = found.get(each.seed, 0) + 1
        rows = [(count, seed) for seed, count in found.items()]
        self._db.execute_many("UPDATE seeds SET found = ? WHERE id = ?", rows)

    def end(
        self, row: int, url: str, outcome: str, cause: str = "", target: str | None = None
    ) -> None:
        self._ended.append((outcome, cause, target, row))
        self.tally(outcome, cause, url)

    def requeue(self, row: int, host: str) -> None:
        self._db.execute(
            "UPDATE frontier SET state = 0, outcome = NULL, cause = NULL WHERE id = ?", row
        )
        self.queued[host] += 1

    def tally(self, outcome: str, cause: str, example: str, urls: int = 1) -> None:
        self._tallies[outcome, cause] += urls
        self._examples.setdefault((outcome, cause), example[:300])

    def write_ends(self) -> None:
        self._db.execute_many(
            "UPDATE frontier SET state = 3, outcome = ?, cause = ?, target = ? WHERE id = ?",
            self._ended,
        )
        self._ended = []

    def shelve(self, host: str, outcome: str, cause: str, scheme: str = "") -> None:
        """Put a host's queued URLs aside, or those of one scheme, until the run is resumed."""
        queue, prefix = "host = ? AND state = 0 AND url LIKE ?", f"{scheme}%"
        example = self._db.value(f"SELECT url FROM frontier WHERE {queue} LIMIT 1", host, prefix)
        urls = self._db.execute(
            f"UPDATE frontier SET state = 4, outcome = ?, cause = ? WHERE {queue}",
            *(outcome, cause, host, prefix),
        )
        self.queued[host] -= urls
        self.tally(outcome, cause, example or host, urls)

    def close(self) -> None:
        self.write_ends()
        self._shelve_closed(self._write_hosts())
        self._write_hosts()
        self._db.execute_many(
            "INSERT INTO tallies VALUES (?, ?, ?, ?, ?) ON CONFLICT (run, outcome, cause)"
            " DO UPDATE SET urls = tallies.urls + excluded.urls",
            [
                (self._run, *kind, urls, self._examples[kind])
                for kind, urls in self._tallies.items()
            ],
        )

    def _write_hosts(self) -> list[str]:
        hosts = sorted(self.queued.keys() | self.pages.keys())
        if hosts:
            # A new host takes its turn after all that are waiting.
            turn = last_turn(self._db) + 1
            self._db.execute_many(
                "INSERT INTO hosts (name, queued, pages, turn) VALUES (?, ?, ?, ?)"
                " ON CONFLICT (name) DO UPDATE SET queued = hosts.queued + excluded.queued,"
                " pages = hosts.pages + excluded.pages",
                [(host, self.queued.pop(host, 0), self.pages.pop(host, 0), turn) for host in hosts],
            )
        return hosts

    def _shelve_closed(self, hosts: list[str]) -> None:
        """Empty the queues of hosts that this run will fetch no more from."""
        cap = self._plan.arguments.max_pages_per_host or 2**62
        for host, pages, given_up in self._db.among(
            "SELECT name, pages, given_up FROM hosts WHERE queued > 0"
            " AND (pages >= ? OR given_up IS NOT NULL OR ready_at > ?) AND name IN (...)",
            *(hosts, cap, self.now + MAX_WAIT),
        ):
            if pages >= cap:
                self.shelve(host, "skipped", "past max_pages_per_host")
            else:
                self.shelve(host, "failed", given_up or "the host asked for a long wait")


def last_turn(db: Database) -> int:
    return int(db.value("SELECT turn FROM hosts WHERE queued > 0 ORDER BY turn DESC LIMIT 1") or 0)
