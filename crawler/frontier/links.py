"""Letting links into the frontier: scope, repeats, depth and traps."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sitevec.crawler.config.arguments import Revisit
from sitevec.crawler.frontier.batch import TOO_DEEP, Candidate, FrontierBatch
from sitevec.crawler.frontier.outcomes import LEASE_COLUMNS, NOT_A_PAGE, OUTSIDE, Lease, Stored
from sitevec.crawler.frontier.plan import Plan
from sitevec.crawler.frontier.traps import TrapMemory, too_long, trap_in
from sitevec.features.base.urls import canonical, host_of, url_key
from sitevec.features.store.database import Database
from sitevec.features.store.pages import stored_links

_CACHED_URLS = 150_000
_IGNORED = -1  # the "depth" of a page that is known and not due: no link improves on it
# A colon marks pages about files, such as /wiki/File:Map.png.
_FILE = re.compile(
    r"/[^/:?]*\.(?:7z|apk|avi|avif|bmp|bz2|deb|dmg|docx?|epub|exe|flac|gif|ico|iso|jpe?g|m4[av]|mkv"
    r"|mov|mp[34]|msi|ogg|pdf|png|pptx?|rar|rpm|svg|tar(?:\.gz)?|tgz|tiff?|wav|web[mp]|whl|woff2?"
    r"|xlsx?|xz|zip)$",
    re.IGNORECASE,
)


@dataclass(slots=True)
class Finding:
    """The in-scope links of one page, sitemap or feed."""

    source: Lease
    links: dict[str, int]
    page: Stored | None = None
    promise: dict[int, float] | None = None
    may_trap: bool = False
    listings: bool = False  # whether the links are sitemaps or feeds


class LinkFilter:
    def __init__(self, db: Database, plan: Plan) -> None:
        self._db = db
        self._plan = plan
        self._traps = TrapMemory(db)
        self._max_depth = plan.arguments.max_depth
        self._landings = 0
        # Most links repeat on every page. These spare them the scope's checks and the store.
        self._keys: dict[str, int | None] = {}
        self._depths: dict[int, int] = {}

    def clear_cache(self) -> None:
        self._keys.clear()
        self._depths.clear()

    def refresh_scope(self) -> None:
        """Take in the seeds' redirects, which any worker may have found."""
        if self._db.value("SELECT count(*) FROM landings") != self._landings:
            landings = [url for (url,) in self._db.rows("SELECT url FROM landings")]
            self._plan.scope.widen(landings)
            self._landings = len(landings)
            self._keys.clear()
        if len(self._keys) > _CACHED_URLS:
            self.clear_cache()

    def in_scope(self, urls: Iterable[str]) -> dict[str, int]:
        keys, links = self._keys, {}
        for url in urls:
            if url not in keys:
                keys[url] = url_key(url) if self._plan.scope.contains(url) else None
            if (key := keys[url]) is not None:
                links[url] = key
        return links

    def admit(self, books: FrontierBatch, findings: Sequence[Finding]) -> None:
        while findings:
            findings = self._admit(books, findings)

    def _admit(self, books: FrontierBatch, findings: Sequence[Finding]) -> list[Finding]:
        """Queue new links. Returns the findings of done pages that turned out to lie nearer."""
        depths = self._depths
        self._look_up(
            {key for each in findings for key in each.links.values() if key not in depths}
        )
        candidates: list[Candidate] = []
        nearer: dict[int, int] = {}
        for finding in findings:
            # A sitemap is no step: what it lists is as near as what a page links to.
            depth = finding.source.depth + (not finding.listings)
            new = {}
            for url, key in finding.links.items():
                if key not in depths:
                    depths[key], new[url] = depth, key
                elif self._max_depth is not None and depth < depths[key]:
                    depths[key] = nearer[key] = depth
            if new:
                candidates += self._candidates(finding, new, depth)
        books.add(candidates)
        followed = (self.bring_nearer(books, key, depth) for key, depth in nearer.items())
        return [finding for findings in followed for finding in findings]

    def _look_up(self, keys: set[int]) -> None:
        if not keys:
            return
        if self._plan.arguments.revisit is Revisit.DUE:
            known = self._db.among("SELECT key FROM pages WHERE key IN (...)", keys)
            self._depths.update((key, _IGNORED) for (key,) in known)
        self._depths.update(
            self._db.among("SELECT key, depth FROM frontier WHERE key IN (...)", keys)
        )

    def _candidates(self, finding: Finding, new: dict[str, int], depth: int) -> list[Candidate]:
        source, trapped = finding.source, {}
        if finding.may_trap and self._plan.avoids_traps:
            trapped = self._traps.among(source.url, finding.page, list(new))
        candidates = []
        for url, key in new.items():
            # Of two spellings, ask for the one without tracking parameters, if the page has it.
            if "?" in url and (clean := canonical(url)) in finding.links:
                url = min(url, clean, key=len)
            candidate = Candidate(key, url, host_of(url), depth, source.seed, source.network)
            candidate.skipped = trapped.get(url) or self.objection(url, depth)
            if finding.listings:
                candidate.listing, candidate.hops = True, source.hops + 1
            if self._plan.guide:
                candidate.rank = -(finding.promise or {}).get(key, 0.0)
            candidates.append(candidate)
        return candidates

    def objection(self, url: str, depth: int) -> str | None:
        """Why a URL that is in scope is still not fetched."""
        if cause := too_long(url) or (self._plan.avoids_traps and trap_in(url)):
            return cause
        # The bytes would tell for sure, but where there is a delay, asking costs a page's turn.
        is_file = "?" not in url and _FILE.match(url, url.rfind("/"))
        if is_file and self._plan.politeness.pace(host_of(url), 0).delay:
            return NOT_A_PAGE
        return TOO_DEEP if self._max_depth is not None and depth > self._max_depth else None

    def bring_nearer(self, books: FrontierBatch, key: int, depth: int) -> list[Finding]:
        """Record a shorter way to a URL, so that `max_depth` does not depend on timing."""
        row = self._db.row(
            "UPDATE frontier SET depth = ? WHERE key = ? AND depth > ?"
            " RETURNING id, url, host, outcome, cause, target",
            *(depth, key, depth),
        )
        if row is None or self._max_depth is None:
            return []
        row_id, url, host, outcome, cause, target = row
        if cause == TOO_DEEP and depth <= self._max_depth:
            books.requeue(row_id, host)
            books.tally("skipped", TOO_DEEP, url, -1)
        if outcome == "redirect":
            return self.bring_nearer(books, url_key(target), depth)
        return self.stored_findings(key)

    def stored_findings(self, key: int) -> list[Finding]:
        """The links of a page that this run is done with, if they are to be followed."""
        rows = self._db.rows(
            f"SELECT {LEASE_COLUMNS} FROM frontier"
            " WHERE key = ? AND outcome = 'page' AND cause <> ?",
            *(key, OUTSIDE),
        )
        return [Finding(Lease(*row), self.in_scope(stored_links(self._db, key))) for row in rows]
