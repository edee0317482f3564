"""Committing outcomes: pages, new terms, vectors, outlinks and the end of each lease, together."""

from collections.abc import Sequence

from sitevec.crawler.config.arguments import Revisit
from sitevec.crawler.frontier.batch import FrontierBatch
from sitevec.crawler.frontier.leases import (
    GUESSED,
    NAMED,
    Failed,
    Lease,
    Outcome,
    Quarantined,
    Redirected,
    RobotsFailed,
    RobotsRead,
    SitemapRead,
    Skipped,
    Stored,
    Unchanged,
    sitemap_key,
)
from sitevec.crawler.frontier.plan import FetchedPage, Plan
from sitevec.crawler.frontier.policies import (
    examples,
    lineage,
    profiles,
    redirects,
    revisits,
    twins,
)
from sitevec.crawler.frontier.policies.links import LinkFilter, Outlinks
from sitevec.crawler.frontier.policies.patterns import PatternCounter
from sitevec.crawler.frontier.tables import host_table, robots, url_table
from sitevec.crawler.web.scope import ScopeKind
from sitevec.features.base.urls import origin_of
from sitevec.features.store import causes
from sitevec.features.store.database import Database
from sitevec.features.store.pages import PageWriter
from sitevec.features.store.ratings import rate
from sitevec.features.store.runs import count_pages, pages_of
from sitevec.features.store.urls import Result

_MAX_SITEMAP_NESTING = 5
_SEED_LINK_SCORE = 0.5


class Committer:
    """`record` needs a write transaction, which is alone if `must_be_alone` says so."""

    def __init__(self, db: Database, run: int, plan: Plan) -> None:
        self._db = db
        self._run = run
        self._plan = plan
        self._pages = PageWriter(db, run)
        self._patterns = PatternCounter(db)
        self.links = LinkFilter(db, plan)

    def clear_cache(self) -> None:
        """Drop what was cached from a transaction that did not commit."""
        self._pages.vocabulary.clear_cache()
        self._patterns.clear_cache()
        self.links.clear_cache()
        if self._plan.strategy:
            self._plan.strategy.clear_cache()

    def must_be_alone(self, outcomes: Sequence[Outcome]) -> bool:
        """Whether recording them may change any URL's row, or must see all that came before."""
        plan = self._plan
        for outcome in outcomes:
            match outcome:
                case _ if plan.online and twins.takes_part(self._db, self._run, outcome):
                    return True
                case Redirected() if outcome.lease.is_seed or plan.keeps_cookies:
                    return True
                case SitemapRead() if plan.arguments.revisit is Revisit.DUE:
                    return True
        return False

    def record(self, batch: FrontierBatch, outcomes: Sequence[Outcome]) -> None:
        self.links.refresh_scope()
        if self._plan.arguments.max_depth is not None:
            # A shorter way to a URL may have been found while it was leased.
            depths = url_table.nearest_depths(self._db, [each.lease.key for each in outcomes])
            for outcome in outcomes:
                outcome.lease.depth = depths[outcome.lease.key]
        learned = examples.learn(
            batch, self.links, [o for o in outcomes if o.lease.is_only_learned]
        )
        outcomes = [outcome for outcome in outcomes if not outcome.lease.is_only_learned]
        if self._plan.screen:
            outcomes = self._plan.screen.screen(batch, outcomes)
        if self._plan.online:
            outcomes = twins.try_twins(batch, outcomes)
            is_capped = bool(self._plan.max_pages_per_seed)
            seeds = lineage.trace(self._db, self._run, outcomes, is_capped)
            if is_capped:
                profiles.count_arrivals(batch, seeds, outcomes)
        # Redirects come first, since a seed's redirect widens the scope.
        for outcome in outcomes:
            if isinstance(outcome, Redirected) and redirects.follow(batch, self.links, outcome):
                self._pages.redirect(outcome.lease.key, outcome.target)
                if outcome.permanent:
                    url_table.mark_moved(self._db, outcome.lease.id)
        stored = [outcome for outcome in outcomes if isinstance(outcome, Stored)]
        unchanged = [outcome for outcome in outcomes if isinstance(outcome, Unchanged)]
        outlinks = self._store(stored) | self._confirm(unchanged, batch.now)
        found = [each for end in (*learned, *outcomes) for each in self._end(batch, end, outlinks)]
        batch.write_ends()
        if self._plan.online:
            self.links.admit(batch, found)
            self._patterns.count(batch, outcomes)
        if self._plan.arguments.max_depth is not None:
            self.links.take_shortcuts(batch)
        if self._plan.max_pages_per_seed and self._db.is_alone:
            profiles.fill(batch, {outcome.lease.seed for outcome in outcomes})
        elif self._plan.max_pages_per_seed:
            batch.unfilled = {outcome.lease.seed for outcome in outcomes}
        if pages := batch.pages.total():
            relevance = float(sum(page.relevance or 0 for page in stored))
            count_pages(self._db, self._run, pages, relevance, sum(p.is_shell for p in stored))
        if self._plan.strategy:
            batch.write_new()
            self._plan.strategy.rerank()

    def _store(self, pages: list[Stored]) -> dict[Lease, list[Outlinks]]:
        outlinks = {}
        for page in pages:
            links = self.links.in_scope(page.links) if self._plan.online else {}
            outlinks[page.lease] = Outlinks(
                page.lease, links, page, may_trap=True, is_detour=page.is_copy
            )
            page.record.depth, page.record.network = page.lease.depth, int(page.lease.network)
        if self._plan.strategy and pages:
            fetched = [
                FetchedPage(
                    at.key, at.url, at.depth, at.is_seed, page.evidence, found.links, at.label
                )
                for page, (at, found) in zip(pages, outlinks.items(), strict=True)
            ]
            for page, score in zip(pages, self._plan.strategy.score_pages(fetched), strict=True):
                page.relevance, page.record.outside = score.relevance, score.outside
                outlinks[page.lease].scores = score.link_scores
                if score.outside:
                    outlinks[page.lease].links = {}
            rated = {page.lease.key: page.relevance for page in pages if page.relevance is not None}
            rate(self._db, self._run, self._plan.topic_key, rated)
        self._pages.save([page.record for page in pages])
        return {
            page.lease: [outlinks[page.lease], *self._discover(page.lease, page.record.feeds)]
            for page in pages
        }

    def _confirm(self, pages: list[Unchanged], now: float) -> dict[Lease, list[Outlinks]]:
        feeds = self._pages.confirm({page.lease.key: page.lease.depth for page in pages}, now)
        self._pages.renew({page.lease.key: page.download for page in pages if page.download})
        followed = self.links.stored_outlinks([page.lease for page in pages if not page.nofollow])
        return {
            each.source: [each, *self._discover(each.source, feeds[each.source.key])]
            for each in followed
        }

    def _end(
        self, batch: FrontierBatch, outcome: Outcome, outlinks: dict[Lease, list[Outlinks]]
    ) -> list[Outlinks]:
        """End one lease, and return the links that it found."""
        lease = outcome.lease
        if isinstance(outcome, Failed) and outcome.transient:
            host_table.note_failure(self._db, lease.host, pages_of(self._db, self._run))
        match outcome:
            case Stored(record=record):
                batch.end(lease, Result.PAGE, causes.OUTSIDE if record.outside else outcome.remark)
                return outlinks[lease]
            case Unchanged():
                remark = causes.NONE if outcome.download else causes.NOT_MODIFIED
                batch.end(lease, Result.PAGE, remark)
                return outlinks.get(lease, [])
            case SitemapRead():
                batch.end(lease, Result.SITEMAP)
                return self._sitemap_links(batch, outcome)
            case RobotsRead():
                robots.record_rules(self._db, outcome, batch.now)
                batch.requeue(lease.id, lease.host)
                return self._site_sitemaps(lease, outcome.sitemaps)
            case RobotsFailed():
                batch.requeue(lease.id, lease.host)
                if robots.record_failure(self._db, outcome, batch.now, self._plan.politeness.tries):
                    scheme = lease.url.partition("//")[0]
                    batch.defer_hosts([lease.host], Result.FAILED, outcome.cause, scheme)
            case Skipped():
                batch.end(lease, Result.SKIPPED, outcome.cause)
                return [self._detour(lease, outcome.links)]
            case Quarantined():
                return [self._detour(lease, outcome.links)]
            case Failed(transient=True) if self._may_retry(lease):
                url_table.retry_at(self._db, lease.id, batch.now + min(2**lease.tries, 60))
            case Failed(transient=True) if lease.is_sitemap != GUESSED:
                batch.defer(lease, Result.FAILED, outcome.cause)
            case Failed():
                batch.end(lease, Result.FAILED, outcome.cause)
                return [self._detour(lease, outcome.links)] if outcome.links else []
            case Redirected():
                pass
            case _:
                batch.requeue(lease.id, lease.host)
        return []

    def _may_retry(self, lease: Lease) -> bool:
        return lease.tries + 1 < self._plan.politeness.tries and lease.is_sitemap != GUESSED

    def _may_discover(self, lease: Lease) -> bool:
        """Whether to read a site's sitemaps and feeds. They must not lead out of bounds."""
        plan, scope = self._plan, self._plan.scope
        if not plan.discovery or plan.max_pages_per_seed or plan.arguments.max_depth is not None:
            return False
        is_ours = scope.is_home(lease.url) if scope.is_open else scope.covers_host(lease.url)
        return is_ours and scope.kind is not ScopeKind.SITE

    def _discover(self, lease: Lease, feeds: Sequence[str]) -> list[Outlinks]:
        return [self._named(lease, feeds)] if feeds and self._may_discover(lease) else []

    def _site_sitemaps(self, lease: Lease, named: Sequence[str]) -> list[Outlinks]:
        """Those that robots.txt names, which may be on any host, or else the usual one."""
        urls, kind = (named, NAMED) if named else ([f"{origin_of(lease.url)}/sitemap.xml"], GUESSED)
        wanted = [url for url in urls if not self._plan.scope.denies(url)]
        return [self._sitemaps(lease, wanted, kind)] if self._may_discover(lease) else []

    def _named(self, lease: Lease, urls: Sequence[str]) -> Outlinks:
        wanted = [url for url in urls if self._plan.scope.permits_resource(url, lease.url)]
        return self._sitemaps(lease, wanted, NAMED)

    def _sitemaps(self, lease: Lease, urls: Sequence[str], kind: int) -> Outlinks:
        links = {url: sitemap_key(url) for url in urls if not self._plan.scope.is_seed(url)}
        return Outlinks(lease, links, scores=dict.fromkeys(links.values(), 1.0), sitemaps=kind)

    def _sitemap_links(self, batch: FrontierBatch, read: SitemapRead) -> list[Outlinks]:
        lease, sitemap = read.lease, read.sitemap
        links = self.links.in_scope(entry.url for entry in sitemap.pages)
        if self._plan.arguments.revisit is Revisit.DUE:
            dates = {links[each.url]: each.modified for each in sitemap.pages if each.url in links}
            revisits.queue_modified(batch, dates)
        found = [self._unscored(lease, links)]
        if lease.hops < _MAX_SITEMAP_NESTING:
            found.append(self._named(lease, [entry.url for entry in sitemap.sitemaps]))
        return found

    def _detour(self, lease: Lease, urls: Sequence[str]) -> Outlinks:
        outlinks = self._unscored(lease, self.links.in_scope(urls))
        outlinks.may_trap = outlinks.is_detour = True
        return outlinks

    def _unscored(self, lease: Lease, links: dict[str, int]) -> Outlinks:
        """Links of no stored page. Unless the strategy can score them, a seed's go first."""
        scores = self._plan.strategy.score_urls(links) if self._plan.strategy and links else None
        if scores is None and lease.is_seed:
            scores = dict.fromkeys(links.values(), _SEED_LINK_SCORE)
        return Outlinks(lease, links, scores=scores)
