"""Setting when each host may next be asked, from how its last requests went."""

import time
from collections import defaultdict
from collections.abc import Sequence

from sitevec.crawler.config.politeness import MAX_ROUNDS, Politeness, pause
from sitevec.crawler.frontier.batch import FrontierBatch
from sitevec.crawler.frontier.outcomes import Failed, Outcome, RobotsFailed, RobotsRead
from sitevec.features.store.database import Database

_LONGEST_RETRY_AFTER = 7 * 86400
_ROUNDS_FOR_BROKEN_PAGES = 3


def pace_hosts(
    db: Database, books: FrontierBatch, politeness: Politeness, outcomes: Sequence[Outcome]
) -> float | None:
    """Returns the seconds until the first of the hosts that must wait is ready."""
    by_host: defaultdict[str, list[Outcome]] = defaultdict(list)
    for outcome in outcomes:
        if outcome.contacted:
            by_host[outcome.lease.host].append(outcome)
    hosts = db.among(
        "SELECT name, ready_at, delay, failures FROM hosts WHERE name IN (...)", by_host
    )
    # Read in this order, the clocks can only make a wait longer.
    clock, now = time.monotonic(), db.now()
    updates, waits = [], []
    for host, ready_at, crawl_delay, rounds in hosts:
        results = by_host[host]
        delays = [each.crawl_delay for each in results if isinstance(each, RobotsRead)]
        delay = max(crawl_delay or 0, *delays) if delays else crawl_delay
        troubles = [each for each in results if isinstance(each, Failed) and each.transient]
        failures = _rounds(rounds, troubles, ready_at > now) if len(troubles) == len(results) else 0
        wait = pause(politeness.pace(host, delay).delay, failures)
        for trouble in troubles:
            # Nothing can be fetched without robots.txt, so its few tries are spread out.
            floor = 2 * failures if isinstance(trouble, RobotsFailed) else 0
            wait = max(wait, floor, min(trouble.retry_after, _LONGEST_RETRY_AFTER))
        if not wait and (delay, failures) == (crawl_delay, rounds):
            continue
        ready_at = max(ready_at, now + wait - (clock - max(each.ended for each in results)))
        given_up = f"{troubles[-1].cause}, host given up" if failures >= MAX_ROUNDS else None
        updates.append((ready_at, delay, failures, given_up, host))
        books.queued[host] += 0  # so that its queue is shelved if the host is now closed
        if wait:
            waits.append(ready_at - now)
    db.execute_many(
        "UPDATE hosts SET ready_at = ?, delay = ?, failures = ?, given_up = ? WHERE name = ?",
        updates,
    )
    return min(waits, default=None)


def _rounds(before: int, troubles: Sequence[Failed], paused: bool) -> int:
    """The rounds of failure in a row. Requests that end during a round's pause belong to it."""
    rounds = before + (not paused)
    if any(trouble.cause != "HTTP 500" for trouble in troubles):
        return rounds
    # A 500 is as often a broken page as a broken host, above all when it comes again.
    retried = all(trouble.lease.tries for trouble in troubles)
    return min(rounds, 1 if retried else _ROUNDS_FOR_BROKEN_PAGES)
