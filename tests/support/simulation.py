"""Real workers and dispatchers on a real store, with a fake clock and no network."""

import heapq
from dataclasses import dataclass, field
from itertools import count

from sitevec.crawler.components.polling import POLL_SECONDS
from sitevec.crawler.config.arguments import Arguments
from sitevec.crawler.config.politeness import Pace, Politeness
from sitevec.crawler.focus.choice import choose_strategy
from sitevec.crawler.frontier.cycle.dispatcher import Dispatcher
from sitevec.crawler.frontier.cycle.lifecycle import start_run
from sitevec.crawler.frontier.cycle.worker import Worker
from sitevec.crawler.frontier.leases import SEED_RANK, Candidate, Stored
from sitevec.crawler.frontier.plan import Plan
from sitevec.crawler.web.scope import Scope, ScopeKind
from sitevec.features.base.urls import host_of, url_key
from sitevec.features.changes.recording import page_record
from sitevec.features.extraction import Extraction, parse_page
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.store.pages import Download
from sitevec.features.store.runs import adopt_recipe
from sitevec.settings import CONCURRENT_REQUESTS

STEP = 0.05


@dataclass
class _Process:
    plan: Plan
    worker: Worker
    dispatcher: Dispatcher
    in_flight: list = field(default_factory=list)
    polled_at: float = 0


class Simulation:
    """`answer` takes a lease, and gives the seconds that it takes and an outcome or some HTML."""

    def __init__(
        self,
        db,
        seeds,
        answer,
        *,
        workers=1,
        pace=(0, 16),
        concurrency=CONCURRENT_REQUESTS,
        robots=False,
        scope=ScopeKind.WEB,
        **arguments,
    ):
        self.now, self.requests = 1000.0, []  # the time and the URL of each
        self.commits = []  # the outcomes of each
        self._db, self._answer, self._order = db, answer, count()
        db.now = lambda: self.now
        given, manners = (
            Arguments(scope=scope, **arguments),
            Politeness(
                Pace(*pace),
                Pace(*pace),
                obeys_robots=robots,
                chosen=frozenset({"delay", "concurrency"}),
            ),
        )
        plans = [
            Plan(given, Scope(scope, seeds), manners, choose_strategy(db, given), concurrency)
            for _ in range(workers)
        ]
        with db.writing():
            adopt_recipe(db, Recipe())
        starts = [
            Candidate(url_key(url), url, host_of(url), seed=n, rank=SEED_RANK)
            for n, url in enumerate(seeds)
        ]
        run, _ = start_run(db, plans[0], "site", 1, {}, starts)
        self._workers = [
            _Process(
                plan, Worker(db, run, plan), Dispatcher(concurrency, plan.commits_in_order, db.now)
            )
            for plan in plans
        ]
        for each in self._workers:
            each.worker.join()

    def run(self, seconds=600):
        """Returns whether the run finished in that time."""
        until = self.now + seconds
        while self.now < until:
            for each in self._workers:
                self._step(each)
            first = self._workers[0]
            if first.dispatcher.is_idle and first.worker.finish_if_done():
                return True
            self.now += STEP
        return False

    def _step(self, process):
        """The store is polled when the scheduler would poll it."""
        dispatcher, in_flight = process.dispatcher, process.in_flight
        while in_flight and in_flight[0][0] <= self.now:
            _, _, lease, reply = heapq.heappop(in_flight)
            outcome = _stored(process.plan, lease, reply) if isinstance(reply, str) else reply
            outcome.ended = self.now
            dispatcher.end(outcome)
        self._start(process)
        if dispatcher.is_due or dispatcher.is_idle or self.now >= process.polled_at + POLL_SECONDS:
            self._poll(process.worker, dispatcher)
            process.polled_at = self.now - STEP / 2
            self._start(process)

    def _poll(self, worker, dispatcher):
        dispatcher.end_late_batches()
        while True:
            self.commits.append(dispatcher.take_ended())
            worker.commit(self.commits[-1])
            if not dispatcher.ended:
                break
        for host in worker.paused(dispatcher.waiting_hosts):
            dispatcher.recall(host)
        if wanted := dispatcher.wanted:
            dispatcher.accept(worker.lease(wanted, dispatcher.busy_hosts))

    def _start(self, process):
        while lease := process.dispatcher.start():
            self.requests.append((self.now, lease.url))
            seconds, reply = self._answer(lease)
            heapq.heappush(process.in_flight, (self.now + seconds, next(self._order), lease, reply))


def _stored(plan, lease, html):
    extraction = Extraction(parse_page(html, lease.url), Recipe())
    features = extraction.run()
    links = list(features.groups["hyperlink"])
    record = page_record(Download(lease.url, html.encode(), "", 0), extraction, features, links)
    evidence = plan.strategy and plan.strategy.observe(extraction.page, features)
    return Stored(lease, record, features.text, links, evidence=evidence)
