import json
import signal
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager

import psutil
import pytest

from support.cli import wait_until
from support.postgres import PASSWORD
from support.processes import children_of, find, is_alive, kill_family, send
from support.server import Reply, closed_port, free_port, page, tree, word


def enlisted(sitevec, count):
    return sitevec.page_count() and len(sitevec.query("SELECT id FROM workers")) == count


def holder(sitevec):
    """A live worker that holds leases. A dead one holds its own until they expire."""
    sql = "SELECT name FROM workers WHERE id IN (SELECT worker FROM frontier WHERE state = 1)"

    def first_alive():
        pids = (int(name.split()[1]) for (name,) in sitevec.query(sql))
        return next(filter(None, map(find, pids)), None)

    return wait_until(first_alive)


def gated(routes, gate):
    """Routes that crawl slowly until `gate` has an entry, so that a test has time to interfere."""
    return {
        path: lambda hit, html=html: Reply(html, delay=0.01 if gate else 1)
        for path, html in routes.items()
    }


def test_workers_share_limits_manners_and_one_feed(serve, new_sitevec, sitevec_on_each_store):
    sitevec = sitevec_on_each_store
    polite = serve(tree(12) | {"/robots.txt": Reply("User-agent: *\nCrawl-delay: 0.25")})
    fast = serve(tree(400), address="127.0.0.2", delay=0.1)
    settings = {"CONCURRENT_REQUESTS_PER_DOMAIN": 5}
    result = sitevec.crawl(
        [polite.url(), fast.url()], "-o", "pages.json", workers=3, max_pages=200, settings=settings
    )
    assert result.stderr.count("finished") == 1
    assert len(polite.paths()) + len(fast.paths()) == len(sitevec.urls()) == 200
    assert min(polite.gaps()) >= 0.25
    assert max(hit.parallel for hit in fast.hits) <= 5
    items = json.loads((sitevec.folder / "pages.json").read_text())
    assert sorted(item["url"] for item in items) == sitevec.urls()


def test_a_dead_worker_is_replaced_and_a_stalled_one_cannot_commit(
    serve, new_sitevec, sitevec_on_each_store
):
    gate, sitevec, alone = [], sitevec_on_each_store, new_sitevec()
    site = serve(gated(tree(700, 8), gate))
    crawl = sitevec.start_crawl(site.url(), workers=2, settings={"SITEVEC_LEASE_SECONDS": 5})
    wait_until(lambda: enlisted(sitevec, 2))
    victim = holder(sitevec)
    victim.kill()
    wait_until(lambda: len(set(children_of(crawl)) - {victim}) == 2 and enlisted(sitevec, 2))

    stalled = holder(sitevec)
    stalled.suspend()
    name = f"process {stalled.pid} on%"
    wait_until(lambda: not sitevec.query("SELECT 1 FROM workers WHERE name LIKE ?", name))
    send(stalled, signal.SIGCONT)
    gate.append("open")
    sitevec.finish(crawl)
    alone.crawl(site.url())
    assert sitevec.features() == alone.features()
    assert sitevec.query("SELECT pages FROM runs") == [(700,)]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_no_worker_outlives_its_parent(serve, sitevec, stop):
    site = serve(tree(3000), delay=0.5)
    crawl = sitevec.start_crawl(site.url(), workers=2)
    wait_until(lambda: enlisted(sitevec, 2))
    workers = children_of(crawl)
    crawl.send_signal(stop)
    sitevec.finish(crawl, -9 if stop == signal.SIGKILL else 130)
    assert len(workers) == 2
    wait_until(lambda: not any(map(is_alive, workers)), 20)


def test_work_joins_a_live_run_with_its_settings(serve, sitevec_on_each_store):
    gate, sitevec = [], sitevec_on_each_store
    site = serve(gated(tree(500, 8), gate))
    crawl = sitevec.start_crawl(
        site.url(), "-o", "pages.jsonl", settings={"USER_AGENT": "mine", "SITEVEC_STEM": True}
    )
    wait_until(sitevec.page_count)
    helper = sitevec.start("work")
    wait_until(
        lambda: len(sitevec.query("SELECT DISTINCT worker FROM frontier WHERE state = 3")) == 2
    )
    gate.append("open")
    sitevec.finish(crawl)
    sitevec.finish(helper)
    assert Counter(site.paths()) == Counter(list(site.routes))
    assert {hit.headers["User-Agent"] for hit in site.hits} == {"mine"}
    assert all(("body", "stori") in terms for terms in sitevec.features().values())
    assert len((sitevec.folder / "pages.jsonl").read_text().splitlines()) == 500
    assert "no crawl is running" in sitevec.run("work", status=1).stderr


@contextmanager
def dask_cluster(sitevec, log):
    address = f"tcp://127.0.0.1:{free_port()}"
    quiet = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    commands = [
        ["distributed.cli.dask_scheduler", "--host", address, *quiet],
        [
            "distributed.cli.dask_worker",
            address,
            "--host",
            "127.0.0.1",
            "--nworkers",
            "3",
            "--nthreads",
            "1",
            *quiet,
        ],
    ]
    environment = {
        name: value for name, value in sitevec.environment.items() if "STORE" not in name
    }
    with log.open("w") as output:
        processes = [
            subprocess.Popen(
                [sys.executable, "-m", *words], stderr=output, env=environment, cwd=log.parent
            )
            for words in commands
        ]
        try:
            wait_until(lambda: log.read_text().count("Register worker") == 3)
            yield address
        finally:
            for process in reversed(processes):
                kill_family(process)


def test_dask_workers_survive_a_kill_and_a_restart_of_the_database(
    serve, new_sitevec, postgres, tmp_path
):
    gate, sitevec, alone = [], new_sitevec(postgres.new_database()), new_sitevec()
    polite = serve(tree(30) | {"/robots.txt": Reply("User-agent: *\nCrawl-delay: 0.3")})
    fast = serve(gated(tree(1000, 8), gate), address="127.0.0.2")
    seeds = [polite.url(), fast.url()]
    with dask_cluster(sitevec, tmp_path / "dask.log") as address:
        crawl = sitevec.start_crawl(
            seeds, workers=3, dask=address, settings={"SITEVEC_LEASE_SECONDS": 8}
        )
        wait_until(lambda: enlisted(sitevec, 3))
        dask_worker = holder(sitevec).parent()
        # An orphan's parent would be a process that this test did not start.
        assert dask_worker in psutil.Process().children(recursive=True)
        dask_worker.kill()
        pages = sitevec.page_count()
        wait_until(lambda: sitevec.page_count() > pages + 10)
        postgres.stop()
        postgres.start()
        gate.append("open")
        result = sitevec.finish(crawl)

        saved = tmp_path / "saved"
        saved.mkdir()
        for number in range(40):
            (saved / f"{number}.html").write_text(page(word(number)))
        reader = new_sitevec(postgres.new_database())
        reader.crawl(None, spider="archive", source=saved, workers=2, dask=address)
        assert len(reader.urls()) == 40

    assert min(polite.gaps()) >= 0.3
    assert PASSWORD not in result.stderr + (tmp_path / "dask.log").read_text()
    del polite.routes["/robots.txt"]
    alone.crawl(seeds)
    assert sitevec.features() == alone.features()


def test_a_scheduler_that_is_not_there_is_one_line(serve, sitevec):
    result = sitevec.crawl(serve({}).url(), dask=f"tcp://127.0.0.1:{closed_port()}", status=1)
    assert "no Dask scheduler answers" in result.stderr.splitlines()[-1]


def test_a_worker_that_stalls_while_it_holds_sqlites_lock_is_ended(serve, sitevec):
    site = serve(tree(20) | {"/p1": page("One", "/stall"), "/stall": page("Stall")})
    pipelines = {"support.faults.FaultyPipeline": 1, "sitevec.crawler.pipelines.VectorPipeline": 2}
    sitevec.crawl(
        site.url(), workers=2, settings={"ITEM_PIPELINES": pipelines, "SITEVEC_LEASE_SECONDS": 3}
    )
    assert (sitevec.folder / "stalled").exists()
    assert "/stall" in sitevec.paths()


@pytest.mark.parametrize(
    "limits",
    [{"topic": "story"}, {"scope": "site"}, {"max_depth": 2}, {"max_pages_per_seed": 40}],
    ids=str,
)
def test_commits_side_by_side_lose_nothing_when_workers_are_killed(
    serve, new_sitevec, postgres, limits
):
    gate, sitevec = [], new_sitevec(postgres.new_database())
    sites = [serve(gated(tree(100, 7), gate), address=f"127.0.0.{n}") for n in (1, 2)]
    seeds = [site.url() for site in sites]
    crawl = sitevec.start_crawl(seeds, "-o", "pages.jsonl", workers=3, **limits)
    wait_until(lambda: enlisted(sitevec, 3))
    holder(sitevec).kill()
    pages = sitevec.page_count()
    wait_until(lambda: sitevec.page_count() > pages)
    holder(sitevec).kill()
    gate.append("open")
    assert "deadlock" not in sitevec.finish(crawl).stderr
    each = 1 + 7 + 49 if "max_depth" in limits else limits.get("max_pages_per_seed", 100)
    urls = sitevec.urls()
    assert Counter(url[:16] for url in urls) == {seed[:16]: each for seed in seeds}
    items = map(json.loads, (sitevec.folder / "pages.jsonl").read_text().splitlines())
    assert sorted(item["url"] for item in items) == urls
    assert sitevec.query("SELECT pages FROM runs") == [(2 * each,)]
