import json
import random
import resource
import signal
import time
from collections import Counter

import pytest

from sitevec.features import extract

from support.cli import crawl_words, wait_until
from support.server import Reply, page, tree

PIPELINES = {
    "support.faults.FaultyPipeline": 50,
    "sitevec.crawler.pipelines.LinkPipeline": 100,
    "sitevec.crawler.pipelines.VectorPipeline": 900,
}


def test_kills_at_any_moment_lose_and_double_nothing(serve, new_sitevec, sitevec_on_each_store):
    site, sitevec, unbroken = serve(tree(500), delay=0.05), sitevec_on_each_store, new_sitevec()
    unbroken.crawl(site.url())
    site.hits.clear()
    chance, stops = (
        random.Random(7),
        [signal.SIGKILL, signal.SIGINT, signal.SIGKILL, signal.SIGTERM],
    )
    for stop in stops:
        target = len(site.hits) + chance.randrange(1, 70)
        crawl = sitevec.start_crawl(site.url())
        wait_until(lambda target=target: len(site.hits) >= target)
        time.sleep(chance.random() / 50)
        crawl.send_signal(stop)
        result = sitevec.finish(crawl, -9 if stop == signal.SIGKILL else 130)
        assert stop == signal.SIGKILL or "run the same command to resume" in result.stderr
    assert "Run 1 finished" in sitevec.crawl(site.url()).stderr
    assert sitevec.features() == unbroken.features()
    assert sitevec.query("SELECT pages FROM runs") == [(500,)]
    assert len(site.paths()) - 500 <= len(stops) * (48 + 16)


def test_ctrl_c_does_not_wait_for_a_slow_host_and_the_feed_has_each_page_once(serve, sitevec):
    site = serve(tree(30) | {"/p3": Reply(delay=230)})
    words = crawl_words(site.url(), "-O", "pages.jsonl", settings={"DOWNLOAD_TIMEOUT": 300})
    crawl = sitevec.start(*words)
    wait_until(lambda: "/p3" in site.paths() and sitevec.page_count() > 9)
    crawl.send_signal(signal.SIGINT)
    assert crawl.wait(60) == 130
    site.routes = tree(30)
    sitevec.run(*words)
    written = Counter(json.loads(line)["url"] for line in (sitevec.folder / "pages.jsonl").open())
    assert written == Counter(map(site.url, site.routes))


@pytest.mark.parametrize("workers", [1, 2])
def test_a_kill_while_the_feed_is_written_loses_and_doubles_no_line(serve, sitevec, workers):
    site, feed = serve(tree(18)), sitevec.folder / "pages.jsonl"
    feed.write_text('{"url": "of an earlier run"}\n')
    settings = {"FEED_EXPORTERS": {"jsonl": "support.faults.DyingExporter"}}
    for status in (-9, -9, 0):
        sitevec.crawl(site.url(), "-o", feed, workers=workers, settings=settings, status=status)
    written = Counter(json.loads(line)["url"] for line in feed.read_text().splitlines())
    assert written == Counter(["of an earlier run", *map(site.url, site.routes)])


def test_a_limit_holds_across_a_resume_and_other_seeds_close_the_run(serve, sitevec):
    site = serve(tree(200))
    for seed, cap, requests in ((site.url("/p1"), 100, 25), (site.url(), 70, 60)):
        with site.stalling(after=requests):
            before, crawl = sitevec.page_count(), sitevec.start_crawl(seed, max_pages=cap)
            wait_until(lambda before=before: sitevec.page_count() > before + 5)
            crawl.kill()
            crawl.wait()
    assert "Resuming run 2" in sitevec.crawl(site.url(), max_pages=70).stderr
    assert sitevec.query("SELECT state FROM runs ORDER BY id") == [("closed",), ("finished",)]
    assert sitevec.query("SELECT pages FROM runs WHERE id = 2") == [(70,)]


def test_a_second_crawl_is_refused_and_the_live_one_named(serve, sitevec_on_each_store):
    site, sitevec = serve({"/": Reply(delay=100)}), sitevec_on_each_store
    first = sitevec.start_crawl(site.url(), settings={"DOWNLOAD_TIMEOUT": 100})
    wait_until(site.paths)
    (line,) = sitevec.crawl(site.url(), status=1).stderr.splitlines()
    assert f"run 1, process {first.pid}" in line
    assert sitevec.json("status")[0]["runs"][0]["state"] == "running"


def test_a_full_disk_stops_the_crawl_and_leaves_a_sound_store(serve, sitevec):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (900_000, 900_000))

    site = serve(tree(600))
    result = sitevec.run(*crawl_words(site.url()), status=1, preexec_fn=small_disk)
    assert "disk is full" in result.stderr.splitlines()[-1]
    assert sitevec.query("PRAGMA integrity_check") == [("ok",)]
    assert 0 < sitevec.page_count() < 600
    sitevec.crawl(site.url())
    assert sitevec.query("SELECT id, pages FROM runs") == [(1, 600)]


def test_a_page_that_breaks_or_hangs_a_pipeline_is_recorded(serve, sitevec):
    faults = ["/raise", "/spin", "/wait", "/drop"]
    site = serve({"/": page("Home", *faults), "*": page("Any", "/behind")})
    settings = {"ITEM_PIPELINES": PIPELINES, "SITEVEC_EXTRACTION_TIMEOUT": 2}
    sitevec.crawl(site.url(), settings=settings)
    assert sitevec.paths() == ["/", "/behind"]
    assert sitevec.causes("failed") == {
        "extraction failed (ZeroDivisionError)": 1,
        "extraction took longer than 2 s": 2,
    }
    assert sitevec.causes("skipped") == {"dropped by a pipeline": 1}


def test_pages_that_arrive_with_a_refused_one_get_their_own_features(serve, sitevec):
    routes = tree(60, 60)
    site = serve(routes | {"/p7": "<!doctype html>" + "<div>" * 20_000}, delay=0.05)
    sitevec.crawl(site.url())
    del routes["/p7"]
    assert list(sitevec.causes("failed").values()) == [1]
    assert {row["url"]: row["text"] for row in sitevec.json("pages")} == {
        site.url(path): extract(html, site.url(path)).text for path, html in routes.items()
    }


@pytest.mark.parametrize("workers", [1, 2])
def test_a_page_that_kills_the_process_is_skipped_after_a_few_tries(serve, sitevec, workers):
    site = serve(tree(20, 20) | {"/p1": page("One", "/die"), "/die": page("Fatal")})
    arguments = {"workers": workers, "settings": {"ITEM_PIPELINES": PIPELINES}}
    deaths = 4 if workers == 1 else 0
    for status in [-9] * deaths + [0]:
        sitevec.crawl(site.url(), status=status, **arguments)
    assert site.paths().count("/die") == 4
    assert len(sitevec.paths()) == 20
    assert sitevec.causes("failed") == {"extraction crashed or hung the process": 1}


def test_a_request_that_a_middleware_swallows_still_ends(serve, sitevec):
    site = serve({"/": page("Home", "/ignore", "/swallow"), "*": page("Any")})
    middleware = {"support.faults.FaultyMiddleware": 1}
    sitevec.crawl(
        site.url(),
        settings={"DOWNLOADER_MIDDLEWARES": middleware, "SPIDER_MIDDLEWARES": middleware},
    )
    assert sitevec.paths() == ["/"]
    assert sitevec.causes("skipped") == sitevec.causes("failed") == {"dropped by a middleware": 1}


def test_a_run_that_is_resumed_with_looser_patterns_finds_what_they_let_in(serve, sitevec):
    site = serve(
        {"/": page("Home", "/slow", "/denied"), "/slow": Reply(delay=60), "/denied": page("D")}
    )
    crawl = sitevec.start_crawl(site.url(), deny="denied")
    wait_until(lambda: "/slow" in site.paths())
    crawl.kill()
    crawl.wait()
    site.routes["/slow"] = page("Slow")
    assert "Resuming run 1" in sitevec.crawl(site.url()).stderr
    assert sitevec.paths() == ["/", "/denied", "/slow"]
