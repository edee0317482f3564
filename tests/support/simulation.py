"""Real workers and dispatchers on a real store, with a fake clock and no network."""

import heapq
from itertools import count

from sitevec.crawler.config.arguments import Arguments
from sitevec.crawler.config.politeness import Pace, Politeness
from sitevec.crawler.focus.choice import choose_strategy
from sitevec.crawler.frontier.dispatcher import Dispatcher
from sitevec.crawler.frontier.leases import SEED_RANK, Candidate
from sitevec.crawler.frontier.lifecycle import start_run
from sitevec.crawler.frontier.outcomes import Stored
from sitevec.crawler.frontier.plan import Plan
from sitevec.crawler.frontier.worker import Worker
from sitevec.crawler.web.scope import Scope, ScopeKind
from sitevec.features.base.urls import host_of, url_key
from sitevec.features.extraction import Extraction, parse_page
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.store.pages import Download, PageRecord
from sitevec.features.store.recipes import adopt_recipe

STEP = 0.05


class Simulation:
    """`answer` takes a lease, and gives the seconds that it takes and an outcome or some HTML."""

    def __init__(self, db, seeds, answer, *, workers=1, pace=(0, 16), concurrency=64, **arguments):
        self.now, self.requests = 1000.0, []  # the time and the URL of each
        self._db, self._answer, self._order = db, answer, count()
        db.now = lambda: self.now
        given, manners = (
            Arguments(**arguments),
            Politeness(Pace(*pace), Pace(*pace), obeys_robots=False),
        )
        plans = [
            Plan(
                given, Scope(ScopeKind.WEB, seeds), manners, choose_strategy(db, given), concurrency
            )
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
            (plan, Worker(db, run, plan), Dispatcher(concurrency, plan.commits_in_order), [])
            for plan in plans
        ]
        for _, worker, _, _ in self._workers:
            worker.join()

    def run(self, seconds=600):
        """Returns whether the run finished in that time."""
        until = self.now + seconds
        while self.now < until:
            for each in self._workers:
                self._poll(*each)
            if self._workers[0][1].finish_if_done():
                return True
            self.now += STEP
        return False

    def _poll(self, plan, worker, dispatcher, in_flight):
        while in_flight and in_flight[0][0] <= self.now:
            _, _, lease, reply = heapq.heappop(in_flight)
            dispatcher.end(_stored(plan, lease, reply) if isinstance(reply, str) else reply)
        outcomes = dispatcher.take_ended()
        for outcome in outcomes:
            outcome.ended = self.now
        worker.commit(outcomes)
        if wanted := dispatcher.wanted:
            dispatcher.accept(worker.lease(wanted, dispatcher.busy_hosts))
        while lease := dispatcher.start():
            self.requests.append((self.now, lease.url))
            seconds, reply = self._answer(lease)
            heapq.heappush(in_flight, (self.now + seconds, next(self._order), lease, reply))


def _stored(plan, lease, html):
    extraction = Extraction(parse_page(html, lease.url), Recipe())
    features = extraction.run()
    links = list(features.groups["hyperlink"])
    record = PageRecord.of(Download(lease.url, html.encode(), "", 0), extraction, features, links)
    evidence = plan.strategy and plan.strategy.observe(extraction.page, features)
    return Stored(lease, record, features.text, links, evidence=evidence)
