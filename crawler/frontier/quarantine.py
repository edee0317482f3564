"""Judging the replies in quarantine, once their host has nothing more to show."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from sitevec.crawler.frontier import host_table, quarantine_table, url_table
from sitevec.crawler.frontier.batch import FrontierBatch
from sitevec.crawler.frontier.quarantine_table import PageHashes, State
from sitevec.crawler.web.stand_ins.marks import StandIn
from sitevec.crawler.web.stand_ins.signs import Signs
from sitevec.crawler.web.stand_ins.verdict import Answer, original, verdict
from sitevec.features.base.urls import url_key
from sitevec.features.store import causes
from sitevec.features.store.database import Database
from sitevec.features.store.known import canonical_keys, stored_keys
from sitevec.features.store.losses import added_among, undo
from sitevec.features.store.ratings import unrate
from sitevec.features.store.runs import count_pages
from sitevec.features.store.tallies import Result

Evidence = list[tuple[Answer, Signs]]


def idle_hosts(db: Database, hosts: Iterable[str]) -> Iterator[tuple[str, Evidence]]:
    """Those of the hosts whose verdict need not wait for the end of the run."""
    for host in quarantine_table.hosts_to_judge(db, hosts):
        if not url_table.has_open(db, host):
            evidence = quarantine_table.evidence_on(db, host)
            # Known pages that nothing links to are checked last, and may tell more.
            if not any(answer.replaces for answer, _ in evidence):
                yield host, evidence


def judge_idle(batch: FrontierBatch, hosts: Iterable[str]) -> None:
    for host, evidence in idle_hosts(batch.db, hosts):
        _judge(batch, host, evidence)


def judge_all(batch: FrontierBatch) -> bool:
    """Returns whether there was anything to judge."""
    if hosts := quarantine_table.hosts_to_judge(batch.db):
        redirects = url_table.redirects(batch.db)
        arrivals = Counter(url_key(redirects[key]) for key in stored_keys(batch.db, redirects))
        for host in hosts:
            evidence = quarantine_table.evidence_on(batch.db, host)
            for answer, _ in evidence:
                answer.replaces *= max(1, arrivals[answer.key])
            _judge(batch, host, evidence)
    return bool(hosts)


def _judge(batch: FrontierBatch, host: str, evidence: Evidence) -> None:
    db = batch.db
    waiting = quarantine_table.advance(db, host, State.AWAITS_VERDICT, State.JUDGED)
    quarantine_table.advance(db, host, State.RELEASED, State.JUDGED)
    unanswered = quarantine_table.drop_unanswered_probes(db, host)
    batch.queued[host] -= url_table.delete(db, unanswered)
    # They were counted as pages. Those that are released will be counted again.
    uncounted = len(waiting) - len(unanswered)
    real_pages = host_table.named(db, [host])[0].pages - uncounted
    stand_ins = dict(_stand_ins(batch, host, evidence, waiting, real_pages))
    batch.queued[host] += url_table.release(db, waiting - stand_ins.keys())
    relevance = 0.0
    for lease, result, cause in url_table.ends_of(db, stand_ins):
        if result is Result.PAGE:
            undo(db, batch.run, [lease.key])
            relevance += unrate(db, batch.run, lease.key)
            batch.tally(result, cause, lease.url, -1)
            uncounted += 1
        if result is Result.PAGE or lease.key in waiting:
            batch.end(lease, Result.FAILED, stand_ins[lease.key].value)
    batch.pages[host] -= uncounted
    count_pages(db, batch.run, -uncounted, -relevance, 0)


def _stand_ins(
    batch: FrontierBatch, host: str, evidence: Evidence, waiting: set[int], real_pages: int
) -> Iterator[tuple[int, StandIn]]:
    probes = quarantine_table.answered_probes(batch.db, host)
    groups: defaultdict[int, Evidence] = defaultdict(list)
    for answer, signs in evidence:
        groups[signs.wording if signs.hint or answer.replaces else signs.text].append(
            (answer, signs)
        )
    # The first page with a text raises no suspicion, and so was stored.
    texts = {signs.text: key for key, group in groups.items() for _, signs in group}
    probed = {p.signs.text: p.signs for p in probes if p.signs and p.signs.text not in texts}
    hashes = quarantine_table.hashes_with(batch.db, [*texts, *probed])
    for text, answer in _stored_answers(batch, hashes, {answer.key for answer, _ in evidence}):
        group = groups[texts.get(text, text)]
        group.append((answer, group[0][1] if group else probed[text]))
    stored: defaultdict[int, set[int]] = defaultdict(set)
    for each in hashes:
        stored[each.text].add(each.key)
    for group in groups.values():
        signs, answers = group[0][1], [answer for answer, _ in group]
        has_real_pages = real_pages > sum(answer.key not in waiting for answer in answers)
        real = original(signs, answers, has_real_pages)
        has_real_pages |= real is not None and not real.replaces
        if kind := verdict(signs, answers, probes, stored[signs.text], has_real_pages):
            yield from ((answer.key, kind) for answer in answers if answer is not real)


def _stored_answers(
    batch: FrontierBatch, stored: list[PageHashes], but: set[int]
) -> Iterator[tuple[int, Answer]]:
    """Those of the stored pages that this run has checked, each with its text."""
    hashes = {each.key: each for each in stored if each.key not in but}
    added, canonical = added_among(batch.db, batch.run, hashes), canonical_keys(batch.db, hashes)
    for lease, result, cause in url_table.ends_of(batch.db, hashes):
        if result is Result.PAGE and cause != causes.OUTSIDE:
            own, is_known = hashes[lease.key], lease.key not in added
            answer = Answer(lease.key, lease.url, own.whole, lease.is_seed, is_known)
            answer.canonical = canonical.get(lease.key)
            yield own.text, answer
