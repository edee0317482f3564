"""A redirect is an outcome, and its target is checked and queued like any link."""

from collections.abc import Callable

from sitevec.crawler.frontier.batch import Candidate, FrontierBatch
from sitevec.crawler.frontier.links import LinkFilter
from sitevec.crawler.frontier.outcomes import Redirected, listing_key
from sitevec.crawler.frontier.plan import Plan
from sitevec.features.base.urls import host_of, url_key
from sitevec.features.store.database import Database

MAX_HOPS = 10


def follow(
    db: Database, plan: Plan, books: FrontierBatch, intake: LinkFilter, redirect: Redirected
) -> bool:
    """Record a redirect. Returns whether the page now lives at another URL."""
    lease, target = redirect.lease, redirect.target
    key_of = listing_key if lease.listing else url_key
    key = key_of(target)
    books.write_ends()
    if lease.hops >= MAX_HOPS or target == lease.url or _leads_back(db, key, lease.key, key_of):
        books.end(lease.id, lease.url, "failed", "redirect loop")
        return False
    if key == lease.key:
        # The same page in another spelling, as when the server adds a session id.
        db.execute("UPDATE frontier SET url = ?, hops = hops + 1 WHERE id = ?", target, lease.id)
        books.requeue(lease.id, lease.host)
        return False
    if not _in_scope(db, plan, intake, redirect):
        books.end(lease.id, lease.url, "skipped", "redirects out of scope")
        return True
    books.end(lease.id, lease.url, "redirect", target=target)
    if plan.guide:
        plan.guide.redirect(lease.key, key)
    if db.rows("SELECT 1 FROM frontier WHERE key = ?", key):
        db.execute(
            "UPDATE frontier SET rank = ? WHERE key = ? AND state = 0 AND rank > ?",
            *(lease.rank, key, lease.rank),
        )
        intake.admit(books, intake.bring_nearer(books, key, lease.depth))
        return True
    successor = Candidate(key, target, host_of(target), lease.depth, lease.seed, lease.network)
    successor.rank, successor.listing = lease.rank, bool(lease.listing)
    successor.hops, successor.skipped = lease.hops + 1, intake.objection(target, lease.depth)
    books.add([successor])
    return True


def _in_scope(db: Database, plan: Plan, intake: LinkFilter, redirect: Redirected) -> bool:
    lease, target = redirect.lease, redirect.target
    if lease.listing:
        return plan.scope.permits_aid(target, lease.url)
    if not lease.is_seed:
        return plan.scope.contains(target)
    # Like the seed itself, where it lands on its own host need not match `allow`.
    same_host = host_of(target).removeprefix("www.") == lease.host.removeprefix("www.")
    if plan.scope.denies(target) or not (same_host or plan.scope.permits(target)):
        return False
    db.execute("INSERT INTO landings VALUES (?)", target)
    intake.refresh_scope()
    return True


def _leads_back(db: Database, start: int, key: int, key_of: Callable[[str], int]) -> bool:
    for _ in range(MAX_HOPS):
        target = db.value(
            "SELECT target FROM frontier WHERE key = ? AND outcome = 'redirect'", start
        )
        if target is None:
            return False
        if (start := key_of(target)) == key:
            return True
    return True
