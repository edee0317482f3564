"""Setting when each host may next be asked, from how its last requests went."""

import time
from collections import defaultdict
from collections.abc import Sequence

from sitevec.crawler.frontier.batch import FrontierBatch
from sitevec.crawler.frontier.leases import Failed, Outcome, Returned, RobotsFailed, RobotsRead
from sitevec.crawler.frontier.tables import host_table
from sitevec.crawler.frontier.tables.host_table import Host
from sitevec.features.store import causes

_MAX_ROUNDS = 8  # of failures in a row, after which a host is given up for the run
_ROUNDS_FOR_BROKEN_PAGES = 3
_MAX_PAUSE = 60.0
_LONGEST_RETRY_AFTER = 7 * 86400


def pace_hosts(batch: FrontierBatch, outcomes: Sequence[Outcome]) -> None:
    by_host: defaultdict[str, list[Outcome]] = defaultdict(list)
    for outcome in outcomes:
        if outcome.contacted:
            by_host[outcome.lease.host].append(outcome)
        elif isinstance(outcome, Returned) and outcome.wait:
            host_table.postpone(batch.db, outcome.lease.host, batch.now + outcome.wait)
    hosts = host_table.named(batch.db, by_host)
    # Our clock is read before the store's, so the time between the two only lengthens a wait.
    clock, now = time.monotonic(), batch.db.now()
    updates = []
    for host in hosts:
        results = by_host[host.name]
        delays = [each.crawl_delay for each in results if isinstance(each, RobotsRead)]
        delay = max(host.delay or 0, *delays) if delays else host.delay
        failed = [each for each in results if isinstance(each, Failed) and each.transient]
        rounds = _rounds(host.failures, failed, host.ready_at > now) if failed == results else 0
        pace = batch.plan.politeness.pace(host.name, delay)
        wait = _pause(pace.delay, rounds)
        for failure in failed:
            # Nothing can be fetched without robots.txt, so its few tries are spread out.
            floor = 2 * rounds if isinstance(failure, RobotsFailed) else 0
            wait = max(wait, floor, min(failure.retry_after, _LONGEST_RETRY_AFTER))
        if not wait and (delay, rounds) == (host.delay, host.failures):
            continue
        if pace.concurrency > 1 and not failed:
            since = max(each.lease.started for each in results)
        else:
            since = max(each.lease.answered or each.ended for each in results)
        ready_at = max(host.ready_at, now + wait - (clock - since))
        given_up = f"{failed[-1].cause.text}, host given up" if rounds >= _MAX_ROUNDS else None
        updates.append(Host(ready_at, delay, rounds, given_up, host.name, host.queued, host.pages))
    host_table.save_pace(batch.db, updates)
    batch.recheck(host.name for host in updates)


def _rounds(before: int, failed: Sequence[Failed], paused: bool) -> int:
    """The rounds of failure in a row. Requests that end during a round's pause belong to it."""
    rounds = before + (not paused)
    if any(failure.cause != causes.SERVER_ERROR for failure in failed):
        return rounds
    # A 500 is as often a broken page as a broken host, above all when the same page gives it again.
    retried = all(failure.lease.tries for failure in failed)
    return min(rounds, 1 if retried else _ROUNDS_FOR_BROKEN_PAGES)


def _pause(delay: float, rounds: int) -> float:
    """The time to leave a host alone after a request. It doubles with each round of failures."""
    doubled = min(_MAX_PAUSE, max(delay, 0.25) * 2.0 ** (rounds - 1)) if rounds else 0
    return max(delay, doubled)
