"""Keeping stand-ins out of the store as outcomes are committed.

A reply that its markup gives away is set aside at once. One that is only suspected goes into
quarantine, until the host's other replies can be weighed (quarantine.py). Meanwhile it counts as a
page, so that a limit on pages leaves room for it.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from urllib.parse import urlsplit

from sitevec.crawler.frontier.batch import FrontierBatch
from sitevec.crawler.frontier.leases import (
    SEED_RANK,
    Candidate,
    Failed,
    Lease,
    Outcome,
    Quarantined,
    Redirected,
    Returned,
    RobotsFailed,
    RobotsRead,
    Skipped,
    Stored,
)
from sitevec.crawler.frontier.tables import url_table
from sitevec.crawler.stand_ins import quarantine, tables
from sitevec.crawler.stand_ins.marks import StandIn
from sitevec.crawler.stand_ins.probes import Probe, place_of, probe_url
from sitevec.crawler.stand_ins.signs import Signs, condensed
from sitevec.crawler.stand_ins.tables import PageHashes, SuspectState
from sitevec.crawler.stand_ins.verdicts import LITTLE_LEFT, MANY_URLS, Answer, Replaced
from sitevec.features.base.urls import fingerprint, is_probe, origin_of, url_key
from sitevec.features.page.document import Page
from sitevec.features.store.database import Database
from sitevec.features.store.known import StoredText, main_text, stored_terms, stored_texts
from sitevec.features.store.pages import stored_download
from sitevec.features.store.set_aside import accepted_among
from sitevec.features.store.urls import Result
from sitevec.features.text.tokens import words

_PROBES_PER_HOST = 4
_CUT = 2 / 3  # A page that keeps no more of its words and of its length is a suspect.


class StandInScreen:
    """The frontier's `Screen`."""

    def screen(self, batch: FrontierBatch, outcomes: Sequence[Outcome]) -> list[Outcome]:
        return _screen(batch, outcomes)

    def idle_hosts(self, db: Database, hosts: Iterable[str]) -> list[str]:
        return quarantine.idle_hosts(db, hosts)

    def judge_idle(self, batch: FrontierBatch, hosts: Iterable[str]) -> None:
        quarantine.judge_idle(batch, hosts)

    def judge_all(self, batch: FrontierBatch) -> bool:
        return quarantine.judge_all(batch)

    def in_doubt(self, db: Database, pages: Iterable[int]) -> set[int]:
        return tables.with_twins(db, pages)

    def forget(self, db: Database, pages: Iterable[int]) -> None:
        tables.delete_hashes(db, pages)

    def clear(self, db: Database) -> None:
        tables.clear(db)


def is_accepted(db: Database, key: int, signs: Signs) -> bool:
    """Whether the user has overturned the verdict on this URL, and it has not been replaced."""
    if (text := accepted_among(db, [key]).get(key)) is None:
        return False
    before = stored_texts(db, [key]).get(key)
    return text == signs.text or not before or _words_left(db, before, signs) > LITTLE_LEFT


def _screen(batch: FrontierBatch, outcomes: Sequence[Outcome]) -> list[Outcome]:
    db, screened, hashes = batch.db, [], []
    copies = defaultdict(list)
    for each in tables.hashes_with(db, {o.signs.text for o in outcomes if o.signs}):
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
            place = fingerprint(place_of(lease.url))
            own = PageHashes(lease.key, place, signs.text, signs.whole, signs.extras)
            before = next((known[key] for key in expected[lease] if key in known), None)
            outcome = _screened(batch, outcome, before, own, copies[signs.text])
            if isinstance(outcome, Stored) and signs.is_blank:
                # Blank pages are not copies of each other, so each gets a hash of its own.
                hashes.append(own._replace(text=lease.key))
            elif isinstance(outcome, Stored) and own not in copies[signs.text]:
                copies[signs.text].append(own)
                hashes.append(own)
        screened.append(outcome)
    tables.save_hashes(db, hashes)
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
    before: StoredText | None,
    own: PageHashes,
    copies: list[PageHashes],
) -> Outcome:
    """`before` is the stored page that was expected here, and `copies` those with this text."""
    db, lease, reply = batch.db, outcome.lease, outcome.reply
    signs: Signs = outcome.signs
    page = outcome if isinstance(outcome, Stored) else None
    is_known = before is not None and before.key == lease.key
    kind = signs.proof or (signs.placeholder if _is_front_door(batch, lease) else None)
    if not kind and signs.may_be_login and signs.is_bare and _was_diverted(db, lease):
        kind = StandIn.LOGIN
    if kind and reply and not is_accepted(db, lease.key, signs):
        quarantine.set_aside(batch, lease, kind, reply, signs.text)
        # Most sites link to their login form, and nothing is wrong with that.
        is_mere_link = kind is StandIn.LOGIN and not (before or lease.is_seed or lease.hops)
        if is_mere_link:
            return Skipped(lease, kind.value)
        return Failed(lease, kind.value, links=page.links if page and kind is StandIn.GATE else ())
    if is_known and any(copy.key == lease.key for copy in copies):
        if page:
            page.is_as_before = True
        return outcome
    others = [copy for copy in copies if copy.key != lease.key]
    canonical = page.record.canonical if page else None
    if page:
        page.is_copy = any(canonical or copy.whole == own.whole for copy in others)
    # An archive cannot be probed, so there only markup tells a stand-in.
    if lease.released or not (reply and batch.plan.online) or isinstance(outcome, Redirected):
        return outcome
    replaced = _replaced(db, before, signs) if before else None
    # A long page often has two URLs, so it takes a third to make it a suspect.
    has_copies = len({copy.place for copy in others} | {own.place}) >= (2 if signs.is_short else 3)
    may_be_gate = signs.asks_to_choose and lease.is_seed and lease.hops
    looks_odd = signs.hint or signs.names_itself or (signs.is_tiny and may_be_gate)
    if not (replaced or (page and (has_copies or looks_odd))) or is_accepted(db, lease.key, signs):
        return outcome
    is_probed = _queue_probe(batch, lease)
    places = {each.place for each in (own, *others) if each.extras == own.extras}
    may_be_wall = signs.hint or may_be_gate or signs.may_be_login
    is_mild = not (replaced or may_be_wall or len(places) >= MANY_URLS)
    if is_mild and tables.probes_found_nothing(db, lease.host):
        return outcome
    evidence = condensed(signs, lease.url)
    answer = Answer(lease.key, lease.url, evidence, lease.is_seed, is_known, lease.hops > 0)
    answer.canonical, answer.replaced = canonical, replaced
    tables.add(
        db,
        lease.host,
        answer,
        reply,
        SuspectState.AWAITS_PROBE if is_mild else SuspectState.AWAITS_VERDICT,
    )
    url_table.quarantine(db, lease.id)
    # A suspect counts as a page, so that a limit on pages leaves room for it. If it has just sent
    # a probe, that request needs the room first, and the page is counted when the answer comes.
    batch.pages[lease.host] += not is_probed
    # A suspect's links usually wait for its verdict. But the crawl would stall without those of
    # a seed, or of a long page whose whole text is new, as a front page's often is.
    follows = ((is_mild or may_be_gate) and lease.is_seed) or not (signs.is_short or has_copies)
    return Quarantined(lease, page.links if page and follows else ())


def _was_diverted(db: Database, lease: Lease) -> bool:
    """Whether a page other than the home page redirected here, from a different path."""
    sources = url_table.sources(db, lease) if lease.hops else []
    paths = {urlsplit(place_of(each.url)).path for each in sources[:1]}
    return bool(paths - {"", urlsplit(place_of(lease.url)).path})


def _is_front_door(batch: FrontierBatch, lease: Lease) -> bool:
    """Whether this is a seed at the top of its host, or where a seed redirects."""
    is_top = place_of(lease.url) == origin_of(lease.url) and "?" not in lease.url
    return batch.plan.online and lease.is_seed and (is_top or lease.hops > 0)


def _words_left(db: Database, before: StoredText, signs: Signs) -> float:
    """The share of a stored page's words that a reply still has."""
    if signs.title == before.title and not signs.is_short and signs.length > _CUT * before.length:
        return 1
    terms = stored_terms(db, before.key)
    own = terms["body"] - terms["title"]
    return len(own.intersection(signs.words)) / len(own) if own else 1


def _replaced(db: Database, before: StoredText, signs: Signs) -> Replaced | None:
    left = _words_left(db, before, signs)
    # A notice can keep some of the page's words, since parts of the template pass for content.
    # So a page that has become much shorter counts as replaced even then.
    if left > LITTLE_LEFT and max(left, signs.length / max(before.length, 1)) > _CUT:
        return None
    old, new = (set(words(title)) for title in (before.title, signs.title))
    lost_title = not old <= new
    gained_password = False
    if signs.has_password and (stored := stored_download(db, before.key)):
        earlier = Page(stored.body, stored.url, stored.content_type)
        gained_password = not earlier.tree.css_first("input[type=password i]")
    text = fingerprint(f"{before.title}\n{main_text(db, before.key)}")
    return Replaced(before.key, text, before.length, left, lost_title, gained_password)


def _queue_probe(batch: FrontierBatch, lease: Lease) -> bool:
    if (url := probe_url(lease.url, batch.plan.scope)) is None:
        return False
    key = url_key(url)
    if url_table.depths(batch.db, [key]):
        return False
    if is_new := tables.add_probe(batch.db, key, lease.host, _PROBES_PER_HOST):
        place = lease.depth, lease.seed, lease.network
        batch.add([Candidate(key, url, lease.host, *place, rank=SEED_RANK)])
    return is_new


def _end_probe(batch: FrontierBatch, outcome: Outcome) -> None:
    lease, target = outcome.lease, outcome.target if isinstance(outcome, Redirected) else None
    has_text = outcome.signs and not outcome.signs.is_blank
    signs = condensed(outcome.signs, lease.url) if has_text else None
    batch.pages[lease.host] += tables.answer_probe(
        batch.db, lease.key, Probe(lease.url, signs, target)
    )
    batch.end(lease, Result.PROBE)
    if tables.probes_found_nothing(batch.db, lease.host):
        cleared = tables.advance(
            batch.db, lease.host, SuspectState.AWAITS_PROBE, SuspectState.RELEASED
        )
        batch.queued[lease.host] += url_table.release(batch.db, cleared)
        batch.pages[lease.host] -= len(cleared)
