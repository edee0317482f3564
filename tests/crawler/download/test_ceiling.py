"""The ceiling for one server, on a made-up clock. Nothing is contacted."""

import heapq
from collections import Counter
from itertools import pairwise

import pytest
from scrapy.settings import Settings

from sitevec.crawler.config.politeness import Politeness
from sitevec.crawler.download.errors import Postponed
from sitevec.crawler.download.politeness import Turns
from sitevec.crawler.web.addresses import server_of

PUBLIC, OTHER = "93.184.216.34", "93.184.216.35"


def starts(hosts, workers=1, seconds=600, **given):
    """When each request to one server begins, if every host is asked as often as its delay lets."""
    settings = Settings()
    settings.setmodule("sitevec.settings")
    settings.setdict(given)
    politeness = Politeness.from_settings(settings)
    turns, begun = [Turns(politeness) for _ in range(workers)], []
    ready = [(0.0, n) for n in range(hosts)]
    while ready[0][0] < seconds:
        now, n = heapq.heappop(ready)
        host = f"s{n}.example.org"
        try:
            wait = turns[n % workers].take("server", host, now, workers, leased=True)
            assert wait < 2.01
            begun.append((now + wait, n))
            heapq.heappush(ready, (now + wait + politeness.pace(host, 0).delay + 0.001, n))
        except Postponed as later:
            heapq.heappush(ready, (now + later.seconds, n))
    return sorted(each for each in begun if each[0] < seconds)


@pytest.mark.parametrize("hosts", [6, 30, 400])
@pytest.mark.parametrize("workers", [1, 3])
def test_many_hosts_share_the_ceiling_and_each_gets_turns(hosts, workers):
    begun = starts(hosts, workers)
    assert 3.8 < len(begun) / 600 <= 4.01
    by_host = Counter(host for _, host in begun)
    assert min(by_host[n] for n in range(hosts)) > len(begun) / hosts / 2
    if workers == 1:
        assert min(b - a for (a, _), (b, _) in pairwise(begun)) >= 0.25 - 1e-9


@pytest.mark.parametrize(
    ("hosts", "workers", "settings", "rate"),
    [
        (30, 1, {"SITEVEC_SERVER_RATE": "0.5"}, 0.5),
        (30, 1, {"SITEVEC_SERVER_RATE": "0"}, 30),
        (1, 8, {}, 1),
        (1, 2, {"DOWNLOAD_DELAY": 0.1}, 10),
        (30, 1, {"DOWNLOAD_DELAY": 0.1}, 10),
        (1, 1, {"DOWNLOAD_DELAY": 0, "SITEVEC_SERVER_RATE": "4"}, 4),
    ],
)
def test_the_ceiling_follows_the_settings(hosts, workers, settings, rate):
    assert len(starts(hosts, workers, 100, **settings)) / 100 == pytest.approx(rate, rel=0.05)


def test_a_server_is_one_registered_domain_at_one_public_address():
    server = server_of("a.example.org", [PUBLIC, OTHER])
    assert server == server_of("b.example.org:8080", [OTHER, PUBLIC])
    assert server != server_of("a.example.org", [OTHER])
    assert server != server_of("a.example.com", [PUBLIC])
    assert server_of("ann.github.io", [PUBLIC]) != server_of("bob.github.io", [PUBLIC])
    assert server_of("a.example.org", []) == server_of("b.example.org", [])
    assert server_of("a.example.org", ["10.0.0.1"]) is server_of("localhost", ["::1"]) is None
