"""A redirect is an outcome, and its target is checked and queued like any link."""

import math

from sitevec.crawler.frontier.batch import FrontierBatch
from sitevec.crawler.frontier.leases import Candidate, Lease, Redirected, example_key, sitemap_key
from sitevec.crawler.frontier.policies.links import LinkFilter
from sitevec.crawler.frontier.tables import seed_table, url_table
from sitevec.features.base.urls import host_of, url_key
from sitevec.features.store import causes
from sitevec.features.store.urls import Result

_MAX_HOPS = 10
_NEEDS_COOKIES = " that sets a cookie (add -s COOKIES_ENABLED=True)"


def follow(batch: FrontierBatch, links: LinkFilter, redirect: Redirected) -> bool:
    """Record a redirect. Returns whether the page now lives at another URL."""
    db, lease, target = batch.db, redirect.lease, redirect.target
    key_of = sitemap_key if lease.is_sitemap else example_key if lease.is_only_learned else url_key
    key = key_of(target)
    batch.write_ends()
    onward = [
        (end.lease, end.cause)
        for end in url_table.redirect_chain(db, key, key_of)[:_MAX_HOPS]
        if end.result is Result.REDIRECT
    ]
    loops = target == lease.url or any(key_of(at.target or "") == lease.key for at, _ in onward)
    # A site may set a cookie and send us back, and then the same URL gives another answer.
    has_cookie = redirect.sets_cookie or any(cause == causes.SETS_COOKIE for _, cause in onward)
    may_differ = has_cookie and batch.plan.keeps_cookies
    if lease.hops >= _MAX_HOPS or (loops and not may_differ):
        advice = _NEEDS_COOKIES if has_cookie and not may_differ else ""
        batch.end(lease, Result.FAILED, causes.BAD_REDIRECT.about(f"redirect loop{advice}"))
        return False
    if key == lease.key:
        # The same page in another spelling, as when the server adds a session id.
        _ask_again(batch, lease, target, lease.hops + 1)
        return False
    if not _in_scope(batch, links, redirect):
        batch.end(lease, Result.SKIPPED, causes.BAD_REDIRECT.about("redirects out of scope"))
        return True
    remark = causes.SETS_COOKIE if redirect.sets_cookie else causes.NONE
    batch.end(lease, Result.REDIRECT, remark, target)
    if may_differ and onward:
        earlier, remark = onward[0]
        batch.tally(Result.REDIRECT, remark, target, -1)
        _ask_again(batch, earlier, target, lease.hops + 1)
    if batch.plan.strategy:
        batch.plan.strategy.redirect(lease.key, key)
    if url_table.depths(db, [key]):
        batch.recheck(url_table.promote(db, key, lease.rank, lease.depth))
        if lease.is_seed or batch.plan.arguments.max_depth is not None:
            links.admit(batch, links.bring_nearer(batch, key, lease.depth))
        return True
    successor = Candidate(key, target, host_of(target), lease.depth, lease.seed, lease.network)
    # Ahead of URLs with the same score, which may be thousands more that only redirect.
    successor.rank = min(lease.rank, math.nextafter(lease.rank, -1))
    successor.is_sitemap = lease.is_sitemap
    successor.hops, successor.skipped = lease.hops + 1, links.why_skipped(target, lease.depth)
    successor.source = lease.key
    batch.add([successor])
    return True


def _ask_again(batch: FrontierBatch, row: Lease, url: str, hops: int) -> None:
    url_table.respell(batch.db, row.id, url, hops)
    batch.requeue(row.id, row.host)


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
    if not lease.is_only_learned:
        seed_table.add_landing(batch.db, target)
        links.refresh_scope()
    return True
