"""Committing outcomes: pages, new terms, vectors, outlinks and the end of each lease, together."""

from collections.abc import Sequence
from typing import Any

from sitevec.crawler.config.arguments import Revisit
from sitevec.crawler.frontier import redirects, revisits
from sitevec.crawler.frontier.batch import FrontierBatch
from sitevec.crawler.frontier.links import Finding, LinkFilter
from sitevec.crawler.frontier.outcomes import (
    OUTSIDE,
    Failed,
    Lease,
    Listed,
    Outcome,
    Redirected,
    RobotsFailed,
    RobotsRead,
    Skipped,
    Stored,
    Unchanged,
    listing_key,
)
from sitevec.crawler.frontier.plan import Plan
from sitevec.crawler.frontier.robots import record_failure, record_rules
from sitevec.crawler.frontier.strategy import Appraiser, FetchedPage
from sitevec.crawler.web.scope import ScopeKind
from sitevec.features.store.database import Database
from sitevec.features.store.pages import PageWriter, stored_links
from sitevec.features.store.ratings import rate

_MAX_LISTING_DEPTH = 5
_LISTED_PROMISE = 0.5  # of what a seed lists, when a guide orders the frontier


class Committer:
    """Every method but `clear_cache` needs a write transaction."""

    def __init__(self, db: Database, run: int, plan: Plan) -> None:
        self._db = db
        self._run = run
        self._plan = plan
        self._pages = PageWriter(db, run)
        self._intake = LinkFilter(db, plan)

    def clear_cache(self) -> None:
        """Drop what was cached from a transaction that did not commit."""
        self._pages.vocabulary.clear_cache()
        self._intake.clear_cache()
        if self._plan.guide:
            self._plan.guide.clear_cache()

    def record(self, books: FrontierBatch, outcomes: Sequence[Outcome]) -> None:
        self._intake.refresh_scope()
        if self._plan.arguments.max_depth is not None:
            self._refresh_depths([outcome.lease for outcome in outcomes])
        # Redirects come first, since a seed's redirect widens the scope.
        for outcome in outcomes:
            if isinstance(outcome, Redirected):
                moved = redirects.follow(self._db, self._plan, books, self._intake, outcome)
                if moved and outcome.permanent:
                    self._pages.remove(outcome.lease.key)
        pages = self._store([outcome for outcome in outcomes if isinstance(outcome, Stored)])
        findings = []
        for outcome in outcomes:
            findings += self._end(books, outcome, pages)
        books.write_ends()
        if self._plan.online:
            self._intake.admit(books, findings)
        self._count([each.page for each in pages.values() if each.page], books.pages.total())
        if self._plan.guide:
            self._plan.guide.rerank()

    def _refresh_depths(self, leases: list[Lease]) -> None:
        """A shorter way to a URL may have been found while it was leased."""
        ids = [lease.id for lease in leases]
        depths = self._db.mapping("SELECT id, depth FROM frontier WHERE id IN (...)", ids)
        for lease in leases:
            lease.depth = depths[lease.id]

    def _store(self, pages: list[Stored]) -> dict[int, Finding]:
        """Save pages, and return their links by the id of their lease."""
        in_scope = self._intake.in_scope if self._plan.online else lambda links: {}
        findings = [
            Finding(page.lease, in_scope(page.links), page, may_trap=True) for page in pages
        ]
        if self._plan.guide and pages:
            sightings = [_sighting(*pair) for pair in zip(pages, findings, strict=True)]
            advised = zip(pages, findings, self._plan.guide.score_pages(sightings), strict=True)
            for page, finding, advice in advised:
                page.relevance, page.record.outside = advice.relevance, advice.outside
                finding.promise = advice.promise
                if advice.outside:
                    finding.links = {}
        for page in pages:
            page.record.depth, page.record.network = page.lease.depth, int(page.lease.network)
        self._pages.save([page.record for page in pages])
        rated = {page.record.key: page.relevance for page in pages if page.relevance is not None}
        rate(self._db, self._run, self._plan.topic_key, rated)
        return {finding.source.id: finding for finding in findings}

    def _end(
        self, books: FrontierBatch, outcome: Outcome, pages: dict[int, Finding]
    ) -> list[Finding]:
        """End one lease, and return the links that it found."""
        lease, in_scope = outcome.lease, self._intake.in_scope
        match outcome:
            case Stored():
                books.end(lease.id, lease.url, "page", OUTSIDE if outcome.record.outside else "")
                books.pages[lease.host] += 1
                return [pages[lease.id], *self._discover(lease, outcome.record.feeds)]
            case Unchanged():
                feeds = self._pages.confirm(lease.key, books.now, lease.depth)
                books.end(lease.id, lease.url, "page", "not modified")
                books.pages[lease.host] += 1
                links = in_scope(stored_links(self._db, lease.key))
                return [Finding(lease, links), *self._discover(lease, feeds)]
            case Listed():
                books.end(lease.id, lease.url, "listing")
                return self._listed(books, outcome)
            case RobotsRead():
                record_rules(self._db, outcome, books.now)
                books.requeue(lease.id, lease.host)
                return self._discover(lease, outcome.sitemaps)
            case RobotsFailed():
                books.requeue(lease.id, lease.host)
                if record_failure(self._db, outcome, books.now, self._plan.politeness.tries):
                    scheme = lease.url.partition("//")[0]
                    books.shelve(lease.host, "failed", outcome.cause, scheme)
            case Skipped():
                books.end(lease.id, lease.url, "skipped", outcome.cause)
                if outcome.removes:
                    self._pages.remove(lease.key)
                return [self._unjudged(lease, in_scope(outcome.links), may_trap=True)]
            case Failed():
                self._fail(books, outcome)
            case Redirected():
                pass
            case _:
                books.requeue(lease.id, lease.host)
        return []

    def _fail(self, books: FrontierBatch, failure: Failed) -> None:
        lease = failure.lease
        if failure.transient and lease.tries + 1 < self._plan.politeness.tries:
            self._db.execute(
                "UPDATE frontier SET state = 2, tries = tries + 1, due_at = ? WHERE id = ?",
                *(books.now + min(2**lease.tries, 60), lease.id),
            )
            return
        books.end(lease.id, lease.url, "failed", failure.cause)
        if failure.removes:
            self._pages.remove(lease.key)

    def _discover(self, lease: Lease, urls: Sequence[str]) -> list[Finding]:
        """Sitemaps and feeds that nobody asked for. They must not carry a crawl past its bounds."""
        plan, scope = self._plan, self._plan.scope
        if not urls or not plan.discovery or plan.arguments.max_depth is not None:
            return []
        if scope.kind is ScopeKind.SITE or (scope.is_open and not scope.is_home(lease.url)):
            return []
        return [self._listings(lease, urls)]

    def _listings(self, lease: Lease, urls: Sequence[str]) -> Finding:
        scope = self._plan.scope
        wanted = (url for url in urls if scope.permits_aid(url, lease.url))
        links = {url: listing_key(url) for url in wanted if not scope.is_seed(url)}
        return Finding(lease, links, promise=dict.fromkeys(links.values(), 1.0), listings=True)

    def _listed(self, books: FrontierBatch, listed: Listed) -> list[Finding]:
        lease, listing = listed.lease, listed.listing
        links = self._intake.in_scope(entry.url for entry in listing.pages)
        if self._plan.arguments.revisit is Revisit.DUE:
            hints = {links[each.url]: each.modified for each in listing.pages if each.url in links}
            revisits.queue_modified(self._db, books, self._plan, hints)
        findings = [self._unjudged(lease, links)]
        if lease.hops < _MAX_LISTING_DEPTH:
            findings.append(self._listings(lease, [entry.url for entry in listing.listings]))
        return findings

    def _unjudged(self, lease: Lease, links: dict[str, int], may_trap: bool = False) -> Finding:
        """Links that no guide has seen. Those of a seed are promising on the user's word."""
        promise = dict.fromkeys(links.values(), _LISTED_PROMISE) if lease.is_seed else None
        if links and isinstance(self._plan.guide, Appraiser):
            promise = self._plan.guide.score_urls(links)
        return Finding(lease, links, promise=promise, may_trap=may_trap)

    def _count(self, stored: list[Stored], pages: int) -> None:
        if pages:
            self._db.execute(
                "UPDATE runs SET pages = pages + ?, relevance = relevance + ?, shells = shells + ?"
                " WHERE id = ?",
                pages,
                float(sum(page.relevance or 0 for page in stored)),
                sum(page.is_shell for page in stored),
                self._run,
            )


def _sighting(page: Stored, finding: Finding) -> FetchedPage[Any]:
    lease = page.lease
    return FetchedPage(
        lease.key, lease.url, lease.depth, lease.is_seed, page.evidence, finding.links
    )
