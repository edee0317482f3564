"""A redirect is an outcome, and its target is checked and queued like any link."""

from collections.abc import Callable

from sitevec.crawler.frontier import seed_table, url_table
from sitevec.crawler.frontier.batch import FrontierBatch
from sitevec.crawler.frontier.leases import Candidate, sitemap_key
from sitevec.crawler.frontier.links import LinkFilter
from sitevec.crawler.frontier.outcomes import Redirected
from sitevec.features.base.urls import host_of, url_key
from sitevec.features.store import causes
from sitevec.features.store.database import Database
from sitevec.features.store.tallies import Result

_MAX_HOPS = 10


def follow(batch: FrontierBatch, links: LinkFilter, redirect: Redirected) -> bool:
    """Record a redirect. Returns whether the page now lives at another URL."""
    db, lease, target = batch.db, redirect.lease, redirect.target
    key_of = sitemap_key if lease.is_sitemap else url_key
    key = key_of(target)
    batch.write_ends()
    if lease.hops >= _MAX_HOPS or target == lease.url or _leads_back(db, key, lease.key, key_of):
        batch.end(lease, Result.FAILED, causes.BAD_REDIRECT.about("redirect loop"))
        return False
    if key == lease.key:
        # The same page in another spelling, as when the server adds a session id.
        url_table.respell(db, lease.id, target)
        batch.requeue(lease.id, lease.host)
        return False
    if not _in_scope(batch, links, redirect):
        batch.end(lease, Result.SKIPPED, causes.BAD_REDIRECT.about("redirects out of scope"))
        return True
    batch.end(lease, Result.REDIRECT, target=target)
    if batch.plan.strategy:
        batch.plan.strategy.redirect(lease.key, key)
    if url_table.depths(db, [key]):
        queued = url_table.ranks_of(db, [key])
        url_table.set_ranks(db, [(min(rank, lease.rank), row) for row, _, rank in queued])
        links.admit(batch, links.bring_nearer(batch, key, lease.depth))
        return True
    successor = Candidate(key, target, host_of(target), lease.depth, lease.seed, lease.network)
    successor.rank, successor.is_sitemap = lease.rank, bool(lease.is_sitemap)
    successor.hops, successor.skipped = lease.hops + 1, links.why_skipped(target, lease.depth)
    batch.add([successor])
    return True


def _in_scope(batch: FrontierBatch, links: LinkFilter, redirect: Redirected) -> bool:
    scope, lease, target = batch.plan.scope, redirect.lease, redirect.target
    if lease.is_sitemap:
        return scope.permits_resource(target, lease.url)
    if not lease.is_seed:
        return scope.contains(target)
    # A seed need not match `allow`, and neither need its target on the same host.
    same_host = host_of(target).removeprefix("www.") == lease.host.removeprefix("www.")
    if scope.denies(target) or not (same_host or scope.permits(target)):
        return False
    seed_table.add_landing(batch.db, target)
    links.refresh_scope()
    return True


def _leads_back(db: Database, start: int, key: int, key_of: Callable[[str], int]) -> bool:
    for _ in range(_MAX_HOPS):
        if (target := url_table.redirect_target(db, start)) is None:
            return False
        if (start := key_of(target)) == key:
            return True
    return True
