"""Slow and uneven hosts, long seed lists and large sitemaps, on a fake clock."""

import random
from collections import Counter
from itertools import pairwise

import pytest

from sitevec.crawler.frontier.cycle import dispatcher
from sitevec.crawler.frontier.leases import Redirected, RobotsRead, SitemapRead, Skipped
from sitevec.crawler.web.scope import ScopeKind
from sitevec.crawler.web.sitemaps import Entry, Sitemap
from sitevec.features.base.urls import host_of
from sitevec.features.store import causes

from support.server import page, word
from support.simulation import STEP
from support.topics import Magazine, article, prose

HOME = "http://a.example/"
POLITE = (1, 1)


def homes(count):
    return [f"http://h{n}.example/" for n in range(count)]


def index(size):
    return page("Home", *(f"/{n}" for n in range(size)))


def no_page(lease):
    """Takes a request's time like a page, but is quicker to simulate."""
    return Skipped(lease, causes.NOT_A_PAGE)


def path_of(url):
    return "/" + url.split("/", 3)[3]


@pytest.mark.parametrize(
    ("hosts", "arguments"),
    [
        (300, {}),
        (300, {"max_pages": 5000}),
        (300, {"scope": ScopeKind.SITE}),
        (100, {"max_pages": 800}),
        (100, {"scope": ScopeKind.SITE, "max_pages": 2000}),
    ],
    ids=str,
)
def test_many_hosts_are_fetched_as_fast_as_their_delay_allows(simulate, hosts, arguments):
    seeds, chance = homes(hosts), random.Random(0)
    latency = {host_of(url): chance.uniform(0.05, 2) for url in seeds}
    latency |= {host_of(url): 1000 for url in seeds[::10]}

    def answer(lease):
        return latency[lease.host], index(14) if lease.is_seed else no_page(lease)

    crawl = simulate(seeds, answer, pace=POLITE, **arguments)
    crawl.run(seconds=11)
    ceiling = sum(1 + 11 // (1 + seconds) for seconds in latency.values())
    assert len(crawl.requests) > 0.95 * ceiling
    last = {}
    for at, url in crawl.requests:
        host = host_of(url)
        assert at - last.get(host, -1000) >= 1 + latency[host] - 1e-6
        last[host] = at


@pytest.mark.parametrize("max_pages", [None, 5000])
def test_a_topic_does_not_wait_for_a_slow_host(simulate, max_pages):
    seeds = homes(8)
    magazine = Magazine(origin_of=lambda path: seeds[int(path[2:]) % 8][:-1])

    def answer(lease):
        return 1.4 if lease.url.startswith(seeds[0]) else 0.05, magazine.routes[path_of(lease.url)]

    crawl = simulate(seeds, answer, pace=POLITE, topic="birds", max_pages=max_pages)
    crawl.run(seconds=12)
    assert len(crawl.requests) > 0.8 * 12 * (7 / 1.05 + 1 / 2.4)


@pytest.mark.parametrize(("latency", "pace"), [(0.3, (0, 16)), (3, (0, 16)), (2, POLITE)])
def test_a_poor_host_does_not_use_up_the_pages(simulate, latency, pace):
    def answer(lease):
        is_good, number = lease.url.startswith(HOME), int("0" + lease.url.partition("/p")[2])
        subject, chance = "birds" if is_good else "money", random.Random(number)
        links = (
            f'<p>{prose(subject, 30, chance)} <a href="/p{4 * number + n}">more</a></p>'
            for n in range(1, 5)
        )
        return latency if is_good else 0, article(word(number), "".join(links))

    crawl = simulate([HOME, *homes(1)], answer, pace=pace, topic="birds", max_pages=48)
    assert crawl.run()
    assert len(crawl.requests) == 48
    assert sum(url.startswith(HOME) for _, url in crawl.requests) >= 38


@pytest.mark.parametrize("arguments", [{}, {"topic": "birds"}, {"scope": ScopeKind.SITE}], ids=str)
def test_under_a_cap_a_slow_url_holds_one_connection_only(simulate, arguments):
    def answer(lease):
        if lease.is_seed:
            return 0, index(2000)
        return 30 if len(crawl.requests) % 100 == 3 else 0.25, no_page(lease)

    crawl = simulate([HOME], answer, max_pages=1000, **arguments)
    crawl.run(seconds=12)
    at_once = 4 if "topic" in arguments else 16
    assert len(crawl.requests) > 0.6 * 12 * at_once / (0.25 + STEP)


@pytest.mark.parametrize("moved", [False, True])
@pytest.mark.parametrize("arguments", [{}, {"concurrency": 1}, {"topic": "birds"}], ids=str)
def test_a_long_seed_list_costs_two_requests_a_page(simulate, arguments, moved):
    read = set()

    def answer(lease):
        if lease.host not in read:
            read.add(lease.host)
            return 0.1, RobotsRead(lease, b"", 0, ())
        if moved and not lease.hops:
            return 0.1, Redirected(lease, f"http://www.{lease.host}/", permanent=True)
        return 0.1, page(lease.host)

    crawl = simulate(homes(2000), answer, pace=POLITE, robots=True, max_pages=20, **arguments)
    assert crawl.run()
    assert len(crawl.requests) <= 20 * (4 if moved else 2) * 1.1


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize("max_pages", [None, 1000])
@pytest.mark.parametrize("latency", [0.1, 1])
def test_with_a_delay_and_a_concurrency_starts_are_a_delay_apart(
    simulate, workers, max_pages, latency
):
    def answer(lease):
        return (0, index(40)) if lease.is_seed else (latency, no_page(lease))

    crawl = simulate([HOME], answer, pace=(0.24, 8), workers=workers, max_pages=max_pages)
    assert crawl.run()
    gaps = [b - a for (a, _), (b, _) in pairwise(crawl.requests)]
    assert min(gaps) >= 0.24
    assert sum(gaps) / len(gaps) < 0.27


@pytest.mark.parametrize(("hosts", "pace"), [(2, (0, 16)), (200, POLITE)])
def test_a_commit_serves_many_replies(simulate, hosts, pace):
    chance = random.Random(0)

    def answer(lease):
        return chance.uniform(0, 1), index(1000 // hosts) if lease.is_seed else no_page(lease)

    crawl = simulate(homes(hosts), answer, pace=pace)
    crawl.run(seconds=5)
    assert len(crawl.commits) < 5 * 8  # of 20 steps a second


def test_a_commit_takes_only_so_many_links(simulate, monkeypatch):
    monkeypatch.setattr(dispatcher, "_LINKS_PER_COMMIT", 250)

    def answer(lease):
        if not lease.is_seed:
            return 1000, no_page(lease)
        return 0, SitemapRead(lease, Sitemap([Entry(f"{lease.url}{n}") for n in range(100)], []))

    crawl = simulate(homes(9), answer, pace=POLITE)
    crawl.run(seconds=1.5)
    assert [len(outcomes) for outcomes in crawl.commits if outcomes] == [2, 2, 2, 2, 1]
    assert set(Counter(host_of(url) for _, url in crawl.requests).values()) == {2}


def test_one_request_at_a_time_repeats_a_topics_order_whatever_the_latencies(simulate):
    seeds = homes(3)
    magazine = Magazine(origin_of=lambda path: seeds[int(path[2:]) % 3][:-1])
    orders = []
    for chance in map(random.Random, (1, 2)):

        def answer(lease, chance=chance):
            return chance.uniform(0, 2), magazine.routes[path_of(lease.url)]

        crawl = simulate(seeds, answer, pace=POLITE, concurrency=1, topic="bird", max_pages=16)
        assert crawl.run()
        orders.append([url for _, url in crawl.requests])
    assert orders[0] == orders[1]
