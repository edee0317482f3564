import random

import pytest

from sitevec.crawler.frontier.leases import Redirected
from sitevec.features.store.origins import record_seeds
from sitevec.features.store.snapshot import read_snapshot
from sitevec.features.upgrades.opening import open_database

from support.server import page
from support.simulation import Simulation

A, B, C = "https://a.example/", "https://b.example/", "https://c.example/"


def seeds_of_pages(location, seeds, web, seconds):
    """`web` maps a URL to its links, or to the one URL that it redirects to."""

    def answer(lease):
        found = web.get(lease.url, [])
        if isinstance(found, str):
            return seconds(lease.url), Redirected(lease, found, permanent=True)
        return seconds(lease.url), page(lease.url, *found)

    with open_database(location, create=True) as db:
        simulation = Simulation(db, seeds, answer, workers=2)
        with db.writing():
            record_seeds(db, 1, {seed: {} for seed in seeds})
        assert simulation.run()
        with read_snapshot(db) as snapshot:
            return {p.url: o.seed for p, o in zip(snapshot.pages, snapshot.origins, strict=True)}


@pytest.mark.parametrize(
    ("seeds", "web", "expected"),
    [
        pytest.param(
            [A, B],
            {A: [B + "deep", C], B: [B + "deep"], B + "deep": [C + "x"]},
            {A: A, C: A, B: B, B + "deep": B, C + "x": B},
            id="a link into another seed's host",
        ),
        pytest.param(
            [A + "x/index.html", A + "y"],
            {A + "x/index.html": [A + "y/1"], A + "y": [A + "x/1", A + "z"]},
            {A + "x/index.html": A + "x/index.html", A + "x/1": A + "x/index.html"}
            | dict.fromkeys([A + "y", A + "y/1", A + "z"], A + "y"),
            id="folders of one host",
        ),
        pytest.param(
            [A, A + "post"],
            {A + "post": [A + "reply", A]},
            {A: A, A + "post": A + "post", A + "reply": A + "post"},
            id="the home page takes nothing from its neighbours",
        ),
        pytest.param(
            [A + "?id=1", A + "?id=2"],
            {A + "?id=1": [A + "one"], A + "?id=2": [A + "two"]},
            dict.fromkeys([A + "?id=1", A + "one"], A + "?id=1")
            | dict.fromkeys([A + "?id=2", A + "two"], A + "?id=2"),
            id="queries",
        ),
        pytest.param(
            [A, B],
            {A: [C + "home"], B: B + "go", B + "go": C + "home"},
            {A: A, C + "home": B},
            id="a seed's target that another seed links to",
        ),
        pytest.param([A, B], {A: C, B: C}, {C: A}, id="two seeds with one target"),
        pytest.param([A, B], {A: B}, {B: B}, id="a seed that redirects to a seed"),
    ],
)
def test_whichever_reply_comes_first(seeds, web, expected, tmp_path):
    for trial in range(4):
        chance = random.Random(trial)

        def seconds(url, chance=chance):
            return chance.choice([0.01, 0.3, 1.5])

        assert seeds_of_pages(tmp_path / f"{trial}.db", seeds, web, seconds) == expected
