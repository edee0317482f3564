from types import SimpleNamespace

import pytest

from sitevec.crawler.frontier.policies import backoff
from sitevec.features.upgrades.opening import open_database

from support.simulation import Simulation


@pytest.fixture
def db(tmp_path):
    with open_database(tmp_path / "sitevec.db", create=True) as db:
        yield db


@pytest.fixture
def simulate(db, monkeypatch):
    def start(*arguments, **options):
        simulation = Simulation(db, *arguments, **options)
        monkeypatch.setattr(backoff, "time", SimpleNamespace(monotonic=db.now))
        return simulation

    return start
