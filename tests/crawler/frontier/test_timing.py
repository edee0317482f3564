"""Back-off, dispatch and focus over time, on a fake clock."""

import random
from itertools import pairwise

import pytest

from sitevec.crawler.frontier.cycle.lifecycle import Outage
from sitevec.crawler.frontier.leases import Failed
from sitevec.features.base.urls import host_of
from sitevec.features.store import causes
from sitevec.features.store.urls import Result, read_tallies

from support.server import page
from support.simulation import STEP
from support.topics import Magazine

HOME = "http://a.example/"


def site(size, others, latency=0):
    """Each home page links to `size` URLs, which `others` answers."""
    home = page("Home", *(f"/{n}" for n in range(size)))
    return lambda lease: (latency, home) if lease.is_seed else others(lease)


def unavailable(lease, **options):
    return 0, Failed(lease, causes.HTTP_STATUS.about(503), transient=True, **options)


def pauses(crawl):
    """The gaps between the moments at which requests went out."""
    return [b - a for a, b in pairwise(sorted({at for at, _ in crawl.requests}))]


def test_a_failing_host_gets_ever_longer_pauses_and_is_then_given_up(db, simulate):
    crawl = simulate([HOME], site(300, unavailable))
    with pytest.raises(Outage, match="stopped answering, with 300 of the URLs"):
        crawl.run()
    assert pauses(crawl)[1:] == pytest.approx([0.25, 0.5, 1, 2, 4, 8, 16], abs=2.5 * STEP)
    assert len(crawl.requests) == 1 + 16 + 8 + 4 + 2 + 1 + 1 + 1 + 1
    failed = {tally.cause.text: tally.urls for tally in read_tallies(db, 1, Result.FAILED)}
    assert failed["HTTP 503, host given up"] > 290
    assert sum(failed.values()) == 300


def test_no_pause_is_longer_than_a_minute_or_shorter_than_the_delay(simulate):
    crawl = simulate([HOME], site(30, unavailable), pace=(5, 1))
    with pytest.raises(Outage):
        crawl.run()
    assert pauses(crawl) == pytest.approx([5, 5, 10, 20, 40, 60, 60, 60], abs=2.5 * STEP)


def test_one_success_ends_the_back_off(simulate):
    def others(lease):
        return unavailable(lease) if len(crawl.requests) <= 4 else (0, page("Back"))

    crawl = simulate([HOME], site(6, others), pace=(1, 1))
    assert crawl.run()
    assert pauses(crawl) == pytest.approx([1, 1, 2, 4, 1, 1, 1, 1, 1], abs=2.5 * STEP)


def test_retry_after_is_waited_for_by_every_worker(simulate):
    def others(lease):
        return unavailable(lease, retry_after=90) if len(crawl.requests) == 2 else (0, page("Back"))

    crawl = simulate([HOME], site(3, others), pace=(1, 1), workers=3)
    assert crawl.run()
    assert pauses(crawl) == pytest.approx([1, 90, 1, 1], abs=2.5 * STEP)


def test_slow_hosts_leave_connections_for_a_fast_one(simulate):
    def answer(lease):
        if lease.is_seed:
            return 2 if lease.url == HOME else 0, page("Home", *(f"/{n}" for n in range(40)))
        return 0 if lease.url.startswith(HOME) else 200, page("Any")

    crawl = simulate(
        [*(f"http://slow{n}.example/" for n in range(6)), HOME], answer, concurrency=64
    )
    assert not crawl.run(seconds=10)
    hosts = [host_of(url) for _, url in crawl.requests]
    assert hosts.count("a.example") == 41
    assert len(hosts) - 41 - 6 == 48  # three quarters of the 64


@pytest.mark.parametrize("seed", range(4))
def test_several_workers_on_several_hosts_keep_to_the_topic(simulate, seed):
    magazine = Magazine(origin_of=lambda path: f"http://h{int(path[2:]) % 3}.example")
    chance, first = random.Random(seed), magazine.paths["trains"][0]

    def answer(lease):
        return chance.uniform(0.05, 0.3), magazine.routes["/" + lease.url.split("/", 3)[3]]

    seeds = [f"http://h{int(first[2:]) % 3}.example{first}"]
    crawl = simulate(seeds, answer, workers=2, topic="train railway", max_pages=32)
    assert crawl.run()
    assert len({host_of(url) for _, url in crawl.requests}) == 3
    paths = ["/" + url.split("/", 3)[3] for _, url in crawl.requests]
    assert magazine.share("trains", paths) > 0.55  # one page in five is on trains


@pytest.mark.parametrize(("hosts", "size"), [(3, 150), (100, 0)])
def test_a_run_that_the_network_cut_off_is_resumed(db, simulate, hosts, size):
    seeds, stored = [f"http://h{n}.example/" for n in range(hosts)], set()

    def answer(lease):
        if len(stored) >= 28 and is_down:
            return unavailable(lease)
        stored.add(lease.url)
        return 0.1, page("Page", *(f"/{n}" for n in range(size) if lease.is_seed))

    is_down = True
    with pytest.raises(Outage):
        simulate(seeds, answer, pace=(0, 2), concurrency=1 if size == 0 else 8).run()
    is_down = False
    assert simulate(seeds, answer).run()
    assert len(stored) == hosts * (size + 1)
    assert read_tallies(db, 1, Result.FAILED) == []


def test_hosts_that_are_dead_from_the_start_are_no_outage(simulate):
    def answer(lease):
        return (0.5, page("Page")) if lease.host.startswith("h1") else unavailable(lease)

    assert simulate([f"http://h{n}.example/" for n in range(60)], answer).run()
