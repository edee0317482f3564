"""Keeping stand-ins out of the store as outcomes are committed.

A reply that its markup gives away ends at once. One that is only suspected goes into quarantine,
until the host's other answers can be weighed (quarantine.py). Meanwhile it counts as a page, so
that a limit on pages leaves room for it.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile

from sitevec.crawler.frontier import quarantine_table, url_table
from sitevec.crawler.frontier.batch import FrontierBatch
from sitevec.crawler.frontier.leases import SEED_RANK, Candidate, Lease
from sitevec.crawler.frontier.outcomes import (
    Failed,
    Outcome,
    Quarantined,
    Redirected,
    Returned,
    RobotsFailed,
    RobotsRead,
    Skipped,
    Stored,
)
from sitevec.crawler.frontier.quarantine_table import PageHashes, State
from sitevec.crawler.web.stand_ins.marks import StandIn
from sitevec.crawler.web.stand_ins.probes import Probe, is_probe, place_of, probe_url
from sitevec.crawler.web.stand_ins.signs import Signs
from sitevec.crawler.web.stand_ins.verdict import MANY_URLS, Answer
from sitevec.features.base.urls import fingerprint, url_key
from sitevec.features.store.database import Database
from sitevec.features.store.known import StoredText, stored_texts, stored_words
from sitevec.features.store.tallies import Result

_PROBES_PER_HOST = 4
_WORDS_LEFT = 0.3  # A page that keeps no more of its words than this was replaced, not edited.


def screen(batch: FrontierBatch, outcomes: Sequence[Outcome]) -> list[Outcome]:
    """The outcomes without those of probes, and with others in place of the stand-ins'."""
    db, screened, hashes = batch.db, [], []
    copies = defaultdict(list)
    for each in quarantine_table.hashes_with(db, {o.signs.text for o in outcomes if o.signs}):
        copies[each.text].append(each)
    expected = {each.lease: _expected(db, each.lease) for each in outcomes if each.signs}
    known = stored_texts(db, [key for keys in expected.values() for key in keys])
    for outcome in outcomes:
        lease, signs = outcome.lease, outcome.signs
        was_fetched = not isinstance(outcome, Returned | RobotsRead | RobotsFailed)
        if was_fetched and is_probe(lease.url):
            _end_probe(batch, outcome)
            continue
        if signs:
            own = PageHashes(lease.key, fingerprint(place_of(lease.url)), signs.text, signs.whole)
            before = next((known[key] for key in expected[lease] if key in known), None)
            outcome = _screened(batch, outcome, signs, before, own, copies[signs.text])
            if isinstance(outcome, Stored) and own not in copies[signs.text]:
                copies[signs.text].append(own)
                hashes.append(own)
        screened.append(outcome)
    quarantine_table.save_hashes(db, hashes)
    kept = {outcome.lease for outcome in screened if isinstance(outcome, Stored)}
    for outcome in outcomes:
        if isinstance(outcome, Stored) and outcome.lease not in kept:
            outcome.item = None
    return screened


def _expected(db: Database, lease: Lease) -> list[int]:
    """The keys of a URL and of those that redirected to it."""
    redirects = takewhile(lambda source: source.target, url_table.sources(db, lease))
    return [lease.key, *(source.key for source in redirects)]


def _screened(
    batch: FrontierBatch,
    outcome: Outcome,
    signs: Signs,
    before: StoredText | None,
    own: PageHashes,
    copies: list[PageHashes],
) -> Outcome:
    """`before` is the stored page that was expected here, and `copies` those with this text."""
    lease, page = outcome.lease, outcome if isinstance(outcome, Stored) else None
    if signs.is_proven and signs.hint:
        # Most sites link to their login form, and nothing is wrong with that.
        is_mere_link = signs.hint is StandIn.LOGIN and not (before or lease.is_seed or lease.hops)
        return (Skipped if is_mere_link else Failed)(lease, signs.hint.value)
    is_known = before is not None and before.key == lease.key
    if is_known and any(copy.key == lease.key for copy in copies):
        if page:
            page.is_as_before = True
        return outcome
    others = [copy for copy in copies if copy.key != lease.key]
    canonical = page.record.canonical if page else None
    if page:
        page.is_copy = any(canonical or copy.whole == own.whole for copy in others)
    if lease.released or outcome.reply is None:
        return outcome
    answer = Answer(lease.key, lease.url, signs.whole, lease.is_seed, is_known, canonical=canonical)
    if before and _is_replaced(batch, before, signs, page):
        answer.replaces, answer.replaced_length = 1, before.length
    # Sites often have a long page twice, but seldom three times.
    places = len({copy.place for copy in others} | {own.place})
    has_copies = places >= (2 if signs.is_short else 3)
    looks_odd = signs.hint or (signs.names_itself and signs.is_tiny)
    if not (answer.replaces or (page and (has_copies or looks_odd))):
        return outcome
    is_probed = _queue_probe(batch, lease)
    is_mild = not (answer.replaces or signs.hint or places >= MANY_URLS)
    if is_mild and quarantine_table.probes_found_nothing(batch.db, lease.host):
        return outcome
    state = State.AWAITS_PROBE if is_mild else State.AWAITS_VERDICT
    quarantine_table.add(batch.db, lease, answer, signs, outcome.reply, state)
    url_table.quarantine(batch.db, lease.id)
    # Until a probe is answered, it takes the page's room under a limit.
    batch.pages[lease.host] += not is_probed
    # The crawl depends on the links of a seed, and of a front page that is all new.
    follows = (is_mild and lease.is_seed) or not (signs.is_short or has_copies)
    return Quarantined(lease, page.links if page and follows else ())


def _is_replaced(
    batch: FrontierBatch, before: StoredText, signs: Signs, page: Stored | None
) -> bool:
    same_title = page is not None and page.record.title == before.title
    if same_title and not signs.is_short and signs.length > before.length / 2:
        return False
    words = stored_words(batch.db, before.key)
    return bool(words) and len(words.intersection(signs.words)) <= _WORDS_LEFT * len(words)


def _queue_probe(batch: FrontierBatch, lease: Lease) -> bool:
    if (url := probe_url(lease.url, batch.plan.scope)) is None:
        return False
    key = url_key(url)
    if url_table.depths(batch.db, [key]):
        return False
    if is_new := quarantine_table.add_probe(batch.db, key, lease.host, _PROBES_PER_HOST):
        place = lease.depth, lease.seed, lease.network
        batch.add([Candidate(key, url, lease.host, *place, rank=SEED_RANK)])
    return is_new


def _end_probe(batch: FrontierBatch, outcome: Outcome) -> None:
    lease, target = outcome.lease, outcome.target if isinstance(outcome, Redirected) else None
    probe = Probe(lease.url, outcome.signs, target)
    batch.pages[lease.host] += quarantine_table.answer_probe(batch.db, lease.key, probe)
    batch.end(lease, Result.PROBE)
    if quarantine_table.probes_found_nothing(batch.db, lease.host):
        cleared = quarantine_table.advance(batch.db, lease.host, State.AWAITS_PROBE, State.RELEASED)
        batch.queued[lease.host] += url_table.release(batch.db, cleared)
        batch.pages[lease.host] -= len(cleared)
