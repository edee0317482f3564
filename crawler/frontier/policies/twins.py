"""Finding the site of a seed that was typed without a scheme, if it does not answer as spelled.

Its twins, with the other scheme and with or without `www.`, are queued one at a time. One that
gives no answer leaves no trace, so the seed's own failure is what the run reports. Once one
answers, that failure becomes a redirect to it.
"""

from collections.abc import Sequence

from sitevec.crawler.frontier.batch import FrontierBatch
from sitevec.crawler.frontier.leases import (
    Candidate,
    Failed,
    Lease,
    Outcome,
    Redirected,
    Returned,
    RobotsFailed,
    RobotsRead,
    Skipped,
)
from sitevec.crawler.frontier.tables import robots, url_table
from sitevec.features.base.urls import host_of, origin_of, twins, url_key
from sitevec.features.store import causes
from sitevec.features.store.database import Database
from sitevec.features.store.known import stored_keys
from sitevec.features.store.origins import has_twins
from sitevec.features.store.urls import Result

_SLOW_SECONDS = 5  # A failure that took longer is not waited for again, where a twin may answer.
_NO_ANSWER = (causes.NETWORK, causes.NO_ROBOTS)
_NO_SITE = (causes.GONE, causes.DEFAULT_PAGE)  # from a server that has the site under another name


def takes_part(db: Database, run: int, outcome: Outcome) -> bool:
    """Whether `try_twins` may act on it, which needs a transaction that is alone."""
    lease = outcome.lease
    if not lease.is_seed or lease.hops or isinstance(outcome, Returned | RobotsRead):
        return False
    is_twin_or_failed = bool(lease.source) or isinstance(outcome, Failed)
    return is_twin_or_failed and has_twins(db, run, lease.source or lease.key)


def try_twins(batch: FrontierBatch, outcomes: Sequence[Outcome]) -> list[Outcome]:
    """The outcomes that are left to record, with a redirect for each seed that has been found."""
    left: list[Outcome] = []
    for outcome in outcomes:
        left += _go_on(batch, outcome) if takes_part(batch.db, batch.run, outcome) else [outcome]
    return left


def _go_on(batch: FrontierBatch, outcome: Outcome) -> list[Outcome]:
    db, lease = batch.db, outcome.lease
    seed = next((end.lease for end in url_table.ends_of(db, [lease.source or lease.key])), lease)
    spellings = [seed.url, *twins(seed.url)]
    if lease.url not in spellings:
        return [outcome]
    place = spellings.index(lease.url)
    tried, untried = spellings[:place], spellings[place + 1 :]
    if not _is_dead_end(outcome, tried):
        return [*_found(batch, seed, lease.url), outcome] if place else [outcome]
    if _deserves_retry(batch, outcome, place):
        return [outcome]
    if isinstance(outcome, RobotsFailed):
        robots.record_failure(db, outcome, batch.now, tries=1)
    if place:
        url_table.delete(db, [lease.key])
    elif not isinstance(outcome, Failed):
        return [outcome]
    elif outcome.cause not in _NO_SITE:
        # Only this URL is set aside, since the host's other seeds have twins to try too.
        batch.defer(lease, Result.FAILED, outcome.cause)
    elif lease.url == f"{origin_of(lease.url)}/" and not stored_keys(db, [lease.key]):
        batch.end(lease, Result.FAILED, outcome.cause)
        untried = [url for url in untried if host_of(url) != lease.host]
    else:
        return [outcome]
    return _queue_next(batch, seed, untried)


def _is_dead_end(outcome: Outcome, tried: Sequence[str]) -> bool:
    match outcome:
        case Redirected():
            return outcome.target in tried
        case Failed():
            is_down = outcome.transient or outcome.cause in _NO_ANSWER
            has_no_site = outcome.cause in _NO_SITE and not tried
            # A host that asks for a pause is not to be reached under another name.
            return not outcome.retry_after and (is_down or has_no_site)
    return isinstance(outcome, Skipped) and outcome.cause == causes.PRIVATE_ADDRESS


def _deserves_retry(batch: FrontierBatch, outcome: Outcome, place: int) -> bool:
    """A spelling that has given a page before gets the usual tries, and so does a quick seed."""
    db, lease = batch.db, outcome.lease
    if not (isinstance(outcome, Failed) and outcome.transient and outcome.contacted):
        return False
    is_quick_seed = not place and outcome.ended - lease.started < _SLOW_SECONDS
    if not (is_quick_seed or stored_keys(db, [lease.key])):
        return False
    failures = robots.failures(db, lease.url) if isinstance(outcome, RobotsFailed) else lease.tries
    return failures + 1 < batch.plan.politeness.tries


def _queue_next(batch: FrontierBatch, seed: Lease, urls: Sequence[str]) -> list[Outcome]:
    for url in (url for url in urls if not batch.plan.scope.denies(url)):
        batch.write_ends()
        if not (chain := url_table.redirect_chain(batch.db, key := url_key(url))):
            place = 0, seed.seed, 0, seed.rank
            batch.add([Candidate(key, url, host_of(url), *place, source=seed.key)])
            break
        # The run has met it already, perhaps as another line of the list.
        if chain[-1].result is not Result.FAILED:
            return _found(batch, seed, url)
    return []


def _found(batch: FrontierBatch, seed: Lease, twin: str) -> list[Outcome]:
    """Nothing if the seed is being tried again, as after a resume."""
    batch.write_ends()
    for end in url_table.ends_of(batch.db, [seed.key]):
        if end.result is Result.FAILED:
            batch.tally(Result.FAILED, end.cause, seed.url, -1)
            return [Redirected(end.lease, twin, permanent=False)]
    return []
