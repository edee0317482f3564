"""Judging the replies in quarantine, once their host has nothing more to show."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from urllib.parse import urlsplit

from sitevec.crawler.frontier.batch import FrontierBatch
from sitevec.crawler.frontier.leases import Lease, Reply
from sitevec.crawler.frontier.tables import host_table, outbox, seed_table, url_table
from sitevec.crawler.stand_ins import tables
from sitevec.crawler.stand_ins.marks import StandIn
from sitevec.crawler.stand_ins.probes import Probe
from sitevec.crawler.stand_ins.tables import SuspectState
from sitevec.crawler.stand_ins.verdicts import Answer, verdicts
from sitevec.features.base.urls import url_key
from sitevec.features.store import causes, known
from sitevec.features.store.changes import added_among, undo
from sitevec.features.store.database import Database
from sitevec.features.store.pages import stored_download
from sitevec.features.store.ratings import unrate
from sitevec.features.store.runs import count_pages
from sitevec.features.store.set_aside import SetAside, accepted_among, add_set_aside
from sitevec.features.store.urls import Result

_SAMPLES = 3  # pages that show a host's template


def idle_hosts(db: Database, hosts: Iterable[str]) -> list[str]:
    """Those of the hosts whose verdict need not wait for the end of the run."""
    idle = (host for host in tables.hosts_to_judge(db, hosts) if not url_table.has_open(db, host))
    # Known pages that nothing links to are checked last, and may tell more.
    return [host for host in idle if not any(each.replaced for each in tables.answers(db, host))]


def judge_idle(batch: FrontierBatch, hosts: Iterable[str]) -> None:
    for host in idle_hosts(batch.db, hosts):
        _judge(batch, host, tables.answers(batch.db, host))


def judge_all(batch: FrontierBatch) -> bool:
    """Returns whether there was anything to judge."""
    if hosts := tables.hosts_to_judge(batch.db):
        redirects = url_table.redirects(batch.db)
        moved = known.stored_keys(batch.db, redirects)
        arrivals = Counter(url_key(redirects[key]) for key in moved)
        for host in hosts:
            answers = tables.answers(batch.db, host)
            for answer in answers:
                if answer.replaced:
                    answer.replaced.pages = max(1, arrivals[answer.key])
            _judge(batch, host, answers)
    return bool(hosts)


def set_aside(batch: FrontierBatch, lease: Lease, kind: StandIn, reply: Reply, text: int) -> None:
    """Keep a stand-in where the user can see it, and accept it. `text` is as in `Signs`."""
    seed = seed_table.by_id(batch.db, [lease.seed]).get(lease.seed)
    record = record_of(lease.url, kind, reply, text)
    record.depth, record.seed = lease.depth, url_key(seed.url) if seed else None
    add_set_aside(batch.db, batch.run, record)


def record_of(url: str, kind: StandIn, reply: Reply, text: int) -> SetAside:
    said = url, kind.value.text, reply.title, reply.text, reply.fetched_at, text
    [content_type], html = reply.headers["Content-Type"], reply.body if reply.may_be_kept else None
    return SetAside(*said, content_type, html, network=reply.network)


def _judge(batch: FrontierBatch, host: str, suspects: list[Answer]) -> None:
    db = batch.db
    waiting = tables.advance(db, host, SuspectState.AWAITS_VERDICT, SuspectState.JUDGED)
    tables.advance(db, host, SuspectState.RELEASED, SuspectState.JUDGED)
    unanswered = tables.drop_unanswered_probes(db, host)
    batch.queued[host] -= url_table.delete(db, unanswered)
    # They were counted as pages. Those that are released will be counted again.
    uncounted = len(waiting) - len(unanswered)
    surroundings = _StoredHostFacts(batch, host, suspects, uncounted)
    stand_ins = verdicts(surroundings.answers, surroundings)
    batch.queued[host] += url_table.release(db, waiting - stand_ins.keys())
    texts, relevance = {each.key: each.signs.text for each in surroundings.answers}, 0.0
    for lease, result, cause in url_table.ends_of(db, stand_ins):
        if result is not Result.PAGE and lease.key not in waiting:
            continue
        reply = tables.reply_of(db, lease.key) or _stored_reply(db, lease)
        set_aside(batch, lease, stand_ins[lease.key], reply, texts[lease.key])
        if result is Result.PAGE:
            tables.delete_hashes(db, undo(db, batch.run, [lease.key]))
            outbox.withdraw(db, lease.key)
            relevance += unrate(db, batch.run, lease.key)
            batch.tally(result, cause, lease.url, -1)
            uncounted += 1
        batch.end(lease, Result.FAILED, stand_ins[lease.key].value)
    batch.pages[host] -= uncounted
    count_pages(db, batch.run, -uncounted, -relevance, 0)


def _stored_reply(db: Database, lease: Lease) -> Reply:
    title, text = (
        known.stored_texts(db, [lease.key])[lease.key].title,
        known.main_text(db, lease.key),
    )
    page = stored_download(db, lease.key)
    body, content_type = (page.body, page.content_type) if page else (b"", "")
    headers, fetched_at = {"Content-Type": [content_type]}, page.fetched_at if page else db.now()
    return Reply(body, headers, fetched_at, lease.network, title, text, page is not None)


class _StoredHostFacts:
    """A host's suspects, the stored pages that are like them, and what else the run has of it."""

    def __init__(self, batch: FrontierBatch, host: str, suspects: list[Answer], uncounted: int):
        self._db, self._run, self._host = batch.db, batch.run, host
        self.probes: Sequence[Probe] = tables.answered_probes(self._db, host)
        self._stored: defaultdict[int, set[int]] = defaultdict(set)
        self.answers = [*suspects, *self._twins(suspects)]
        ends = url_table.ends_of(self._db, [each.key for each in self.answers])
        among_pages = sum(end.result is Result.PAGE for end in ends)
        self.pages = host_table.named(self._db, [host])[0].pages - uncounted - among_pages

    def _twins(self, suspects: list[Answer]) -> list[Answer]:
        """The first page with a text raises no suspicion, and so was stored."""
        db, twins = self._db, []
        signs = {probe.signs.text: probe.signs for probe in self.probes if probe.signs}
        signs |= {each.signs.text: each.signs for each in suspects}
        hashes = {each.key: each for each in tables.hashes_with(db, signs)}
        for each in hashes.values():
            self._stored[each.text].add(each.key)
        keys = hashes.keys() - {each.key for each in suspects} - accepted_among(db, hashes).keys()
        added, canonical = added_among(db, self._run, keys), known.canonical_keys(db, keys)
        for lease, result, cause in url_table.ends_of(db, keys):
            if result is Result.PAGE and cause != causes.OUTSIDE:
                own = hashes[lease.key]
                alike = replace(signs[own.text], whole=own.whole, extras=own.extras)
                twin = Answer(lease.key, lease.url, alike, lease.is_seed, lease.key not in added)
                twin.is_redirected, twin.canonical = lease.hops > 0, canonical.get(lease.key)
                twins.append(twin)
        return twins

    @cached_property
    def _others(self) -> list[Lease]:
        keys = set(url_table.pages_on(self._db, self._host)) - {each.key for each in self.answers}
        return [end.lease for end in url_table.ends_of(self._db, keys)]

    @cached_property
    def _margins(self) -> list[set[str]]:
        first = sorted(self._others, key=lambda lease: lease.id)[:_SAMPLES]
        return [self.stored_margin(lease.key) for lease in first]

    def pages_under(self, folder: str) -> int:
        prefix = folder.rstrip("/") + "/"
        return sum(urlsplit(lease.url).path.startswith(prefix) for lease in self._others)

    def margins(self) -> list[set[str]]:
        return self._margins

    def stored_margin(self, key: int) -> set[str]:
        terms = known.stored_terms(self._db, key)
        return terms["boilerplate"] | terms["hyperlink"]

    def stored_with(self, text: int) -> set[int]:
        return self._stored[text]
