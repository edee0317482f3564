"""Whatever workers do, and in whatever order, the frontier's counts stay right."""

import random
from collections import Counter

import pytest

from sitevec.crawler.config.arguments import Arguments
from sitevec.crawler.config.politeness import Pace, Politeness
from sitevec.crawler.frontier.cycle.lifecycle import start_run
from sitevec.crawler.frontier.cycle.worker import Evicted, Worker
from sitevec.crawler.frontier.leases import (
    SEED_RANK,
    Candidate,
    Failed,
    Redirected,
    Returned,
    Stored,
)
from sitevec.crawler.frontier.plan import Plan
from sitevec.crawler.frontier.tables.url_table import State
from sitevec.crawler.web.scope import Scope, ScopeKind
from sitevec.features.base.urls import host_of, url_key
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.store import causes
from sitevec.features.store.runs import adopt_recipe
from sitevec.features.upgrades.opening import open_database

from support.server import word
from support.stores import html_page, page_record

RECIPE = Recipe.from_dict({"noise": "off"})
SLOTS = 3


class Model:
    """A random web, and three workers that fetch it badly."""

    def __init__(self, db, chance, **limits):
        self.db, self.chance = db, chance
        urls = [f"http://h{number % 3}.example/{word(number)}" for number in range(45)]
        self.links = {url: chance.sample(urls, 3) for url in urls}
        self.moved = {url: chance.choice(urls[:38]) for url in urls[38:42]}
        self.gone = set(urls[42:])
        self.seed = urls[0]
        manners = Politeness(Pace(0, SLOTS), Pace(0, SLOTS), tries=1, obeys_robots=False)
        self.plan = Plan(Arguments(**limits), Scope(ScopeKind.WEB, [self.seed]), manners)
        with db.writing():
            adopt_recipe(db, RECIPE)
        self.workers, self.held = [], {}
        self.restart()
        self.workers = [Worker(db, self.run, self.plan) for _ in range(3)]

    def restart(self):
        seed = Candidate(url_key(self.seed), self.seed, host_of(self.seed), 0, 0, 0, SEED_RANK)
        self.run, _ = start_run(self.db, self.plan, "site", 1, {}, [seed])

    def outcome(self, lease):
        if self.chance.random() < 0.15:
            return Returned(lease)
        if lease.url in self.gone:
            return Failed(lease, causes.GONE.about(404))
        if lease.url in self.moved:
            return Redirected(lease, self.moved[lease.url], permanent=True)
        links = self.links[lease.url]
        record = page_record(lease.url, html_page(text="x", links=links), RECIPE, 1, False)
        return Stored(lease, record, "", links)

    def step(self):
        worker, luck = self.chance.choice(self.workers), self.chance.random()
        held = self.held.setdefault(worker, [])
        try:
            if luck < 0.01:
                self.restart()
            elif luck < 0.04:
                raise Evicted
            elif luck < 0.5:
                grants = worker.lease(self.chance.randint(1, 9), {lease.host for lease in held})
                held += [lease for grant in grants for lease in grant.leases]
            else:
                self.chance.shuffle(held)
                worker.commit(
                    [self.outcome(held.pop()) for _ in range(self.chance.randint(0, len(held)))]
                )
        except Evicted:
            held.clear()
            worker.join()

    def check(self):
        rows = self.db.rows("SELECT host, state, worker, slots, outcome FROM frontier")
        queued = Counter(host for host, state, *_ in rows if state == State.QUEUED)
        assert queued == +Counter(dict(self.db.rows("SELECT name, queued FROM hosts")))
        tallied = self.db.rows("SELECT outcome, sum(urls) FROM tallies GROUP BY outcome")
        assert Counter(
            row[4] for row in rows if row[1] in (State.DONE, State.DEFERRED)
        ) == +Counter(dict(tallied))
        pages = self.db.value("SELECT count(*) FROM pages")
        assert pages == self.db.value("SELECT pages FROM runs")
        leased = [row for row in rows if row[1] == State.LEASED]
        if cap := self.plan.arguments.max_pages:
            assert pages + len(leased) <= cap
        if cap := self.plan.arguments.max_pages_per_host:
            taken = Counter(row[0] for row in rows if row[1] == State.LEASED or row[4] == "page")
            assert max(taken.values(), default=0) <= cap
        shares = {(host, worker): slots for host, _, worker, slots, _ in leased}
        for name in {host for host, _ in shares}:
            assert sum(slots for (host, _), slots in shares.items() if host == name) <= SLOTS

    def reachable(self, max_depth):
        found, level = set(), {self.seed}
        for _ in range(max_depth + 1):
            level = {self.moved.get(url, url) for url in level} - self.gone - found
            found |= level
            level = {link for url in level for link in self.links[url]}
        return found


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "limits", [{}, {"max_pages": 11}, {"max_depth": 3}, {"max_pages_per_host": 4}], ids=str
)
def test_random_workers(store, seed, limits):
    with open_database(store, create=True) as db:
        model = Model(db, random.Random(seed), **limits)
        for _ in range(5000):
            model.step()
            model.check()
            if model.workers[0].finish_if_done():
                break
        assert db.value("SELECT state FROM runs") == "finished"
        stored = [url for (url,) in db.rows("SELECT url FROM versions")]
    assert len(stored) == len(set(stored))
    if "max_pages" in limits:
        assert len(stored) == 11
    elif "max_pages_per_host" in limits:
        assert max(Counter(map(host_of, stored)).values()) == 4
    else:
        assert set(stored) == model.reachable(limits.get("max_depth", len(model.links)))
