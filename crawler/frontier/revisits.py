"""Queueing pages that earlier runs stored: all of them, or those likely to have changed."""

import heapq
import math
from collections.abc import Iterator, Mapping
from itertools import islice

from sitevec.crawler.frontier.batch import Candidate, FrontierBatch
from sitevec.crawler.frontier.plan import Plan
from sitevec.features.base.urls import host_of
from sitevec.features.store.database import Database, Row

DUE_CHANCE = 0.25
# A URL that no run has stored is news for certain, so due pages rank after all new ones.
_AFTER_NEW_URLS = 1e12
_CHUNK = 5000
_NOT_QUEUED = (
    "SELECT key, url, depth, network,"
    " (SELECT relevance FROM ratings WHERE ratings.page = key ORDER BY ratings.id DESC LIMIT 1),"
    " checks, changes, first_at, checked_at"
    " FROM pages JOIN versions ON id = version WHERE outside = 0"
    " AND NOT EXISTS (SELECT 1 FROM frontier WHERE frontier.key = pages.key)"
)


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


def queue_unlinked(db: Database, books: FrontierBatch, plan: Plan) -> None:
    """Queue the known pages in scope that no link has led to in this run."""
    rows = _known(db, plan)
    while chunk := list(islice(rows, _CHUNK)):
        books.add([_candidate(row, -(row[4] or 0.0) if plan.guide else None) for row in chunk])


def queue_due(db: Database, books: FrontierBatch, plan: Plan) -> None:
    """Queue the known pages in scope that are due, the likeliest first."""
    due: list[tuple[float, Row]] = []
    for row in _known(db, plan):
        checks, changes, first_at, checked_at = row[5:]
        chance = change_chance(checks, changes, checked_at - first_at, books.now - checked_at)
        if chance >= DUE_CHANCE:
            due.append((chance, row))
        else:
            books.tally("skipped", "not due", row[1])
    likeliest = heapq.nlargest(plan.arguments.max_pages or len(due), due, key=lambda pair: pair[0])
    books.add([_candidate(row, _due_rank(plan, chance)) for chance, row in likeliest])


def queue_modified(
    db: Database, books: FrontierBatch, plan: Plan, hints: Mapping[int, float | None]
) -> None:
    """Queue the known pages that a sitemap or feed says changed after their last check."""
    rows = db.among(f"{_NOT_QUEUED} AND key IN (...)", hints)
    modified = [row for row in rows if (hints[row[0]] or 0) > row[8]]
    books.add([_candidate(row, _due_rank(plan, 1.0)) for row in modified])
    if modified:
        books.tally("skipped", "not due", modified[0][1], -len(modified))


def _due_rank(plan: Plan, chance: float) -> float:
    return -chance if plan.guide else _AFTER_NEW_URLS - chance


def _known(db: Database, plan: Plan) -> Iterator[Row]:
    max_depth, last = plan.arguments.max_depth, -(2**63)
    while rows := db.rows(f"{_NOT_QUEUED} AND key > ? ORDER BY key LIMIT {_CHUNK}", last):
        last = rows[-1][0]
        for row in rows:
            if plan.scope.contains(row[1]) and (max_depth is None or row[2] <= max_depth):
                yield row


def _candidate(row: Row, rank: float | None) -> Candidate:
    key, url, depth, network = row[:4]
    # An earlier run's seed is an ordinary page in this one.
    return Candidate(key, url, host_of(url), max(depth, 1), 0, network, rank)
