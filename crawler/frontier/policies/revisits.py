"""Queueing pages that earlier runs stored: all of them, or those likely to have changed."""

import heapq
import math
from collections.abc import Iterator, Mapping

from sitevec.crawler.frontier.batch import FrontierBatch
from sitevec.crawler.frontier.leases import NO_SEED, Candidate
from sitevec.crawler.frontier.tables import url_table
from sitevec.features.base.urls import host_of
from sitevec.features.store import causes
from sitevec.features.store.known import KnownPage, all_known, known_among
from sitevec.features.store.urls import Result

DUE_CHANCE = 0.25
# A URL that no run has stored is news for certain, so due pages rank after all new ones.
_AFTER_NEW_URLS = 1e12


def change_chance(checks: int, changes: int, watched: float, unwatched: float) -> float:
    """The chance that a page changed in the `unwatched` seconds since its last check.

    Changes are taken for a Poisson process. If `changes` of `checks` evenly spaced checks over
    `watched` seconds found one, the rate per interval is about -ln(1 - p), where
    p = (changes + 0.5) / (checks + 1) keeps a page that never changed from being dropped for good.
    """
    if checks == 0 or watched <= 0:
        return 1.0
    per_interval = -math.log(1 - (changes + 0.5) / (checks + 1))
    return 1 - math.exp(-per_interval * max(unwatched, 0) * checks / watched)


def queue_unlinked(batch: FrontierBatch) -> None:
    """Queue the known pages in scope that no link has led to in this run."""
    ranked = batch.plan.strategy is not None
    for pages in _in_scope(batch):
        batch.add([_candidate(p, -(p.relevance or 0.0) if ranked else None) for p in pages])


def queue_due(batch: FrontierBatch) -> None:
    """Queue the known pages in scope that are due, the likeliest first."""
    due: list[tuple[float, KnownPage]] = []
    for page in (page for pages in _in_scope(batch) for page in pages):
        watched, unwatched = page.checked_at - page.first_at, batch.now - page.checked_at
        if (chance := change_chance(page.checks, page.changes, watched, unwatched)) >= DUE_CHANCE:
            due.append((chance, page))
        else:
            batch.tally(Result.SKIPPED, causes.NOT_DUE, page.url)
    likeliest = heapq.nlargest(batch.plan.max_pages, due, key=lambda pair: pair[0])
    batch.add([_candidate(page, _due_rank(batch, chance)) for chance, page in likeliest])


def queue_modified(batch: FrontierBatch, dates: Mapping[int, float | None]) -> None:
    """Queue the known pages that a sitemap or feed says changed after their last check."""
    pages = _not_met(batch, known_among(batch.db, dates))
    if modified := [page for page in pages if (dates[page.key] or 0) > page.checked_at]:
        batch.add([_candidate(page, _due_rank(batch, 1.0)) for page in modified])
        batch.tally(Result.SKIPPED, causes.NOT_DUE, modified[0].url, -len(modified))


def _due_rank(batch: FrontierBatch, chance: float) -> float:
    return -chance if batch.plan.strategy else _AFTER_NEW_URLS - chance


def _in_scope(batch: FrontierBatch) -> Iterator[list[KnownPage]]:
    scope, max_depth = batch.plan.scope, batch.plan.arguments.max_depth
    for pages in all_known(batch.db):
        near = (p for p in _not_met(batch, pages) if max_depth is None or p.depth <= max_depth)
        yield [page for page in near if scope.contains(page.url)]


def _not_met(batch: FrontierBatch, pages: list[KnownPage]) -> list[KnownPage]:
    met = url_table.depths(batch.db, [page.key for page in pages])
    return [page for page in pages if page.key not in met]


def _candidate(page: KnownPage, rank: float | None) -> Candidate:
    # An earlier run's seed is an ordinary page in this one.
    depth = max(page.depth, 1)
    return Candidate(page.key, page.url, host_of(page.url), depth, NO_SEED, page.network, rank)
