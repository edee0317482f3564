"""What a Scrapy user expects to work: signals, middlewares, handlers, extensions and feeds."""

import csv
import gzip
import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from sitevec.settings import ITEM_PIPELINES

from support.components import SIGNALS
from support.raw import RawSite
from support.server import Reply, page, tree

ROBOTS = Reply("User-agent: *\nDisallow: /private\nCrawl-delay: 0.2")
AIOHTTP = "scrapy.core.downloader.handlers._aiohttp.AiohttpDownloadHandler"


def ours(name, order=500):
    return {f"support.components.{name}": order}


def test_signals_and_statistics(serve, sitevec):
    sitevec.crawl(
        serve(tree(3)).url(), settings={"EXTENSIONS": ours("Observer"), "SITEVEC_DISCOVERY": False}
    )
    seen = json.loads((sitevec.folder / "observed.json").read_text())
    # robots.txt is the fourth download, and the seed is scheduled again after it.
    assert [seen[name] for name in SIGNALS] == [4, 4, 4, 4, 4, 3]
    assert seen["download_latency"] == seen["downloader/request_count"] == 4
    assert seen["downloader/response_status_count/200"] == seen["item_scraped_count"] == 3


@pytest.mark.parametrize("level", ["INFO", "DEBUG"])
def test_a_detailed_log_has_the_downloaders_statistics(serve, sitevec, level):
    settings = {"LOG_LEVEL": level, "SITEVEC_DISCOVERY": False}
    result = sitevec.crawl(serve(tree(3)).url(), settings=settings)
    assert "'downloader/response_status_count/200': 3" in result.stderr


def test_a_middlewares_posts_and_cookies_go_out_at_the_hosts_pace(serve, sitevec):
    login = Reply("welcome", headers={"Set-Cookie": "s=ab/c+d==; Path=/"})
    routes = {"/": page("Home", "/search", "/jar"), "/login": login, "/robots.txt": ROBOTS}
    site = serve(routes | {"/search": page("Results"), "/jar": page("Biscuits")})
    settings = {"DOWNLOADER_MIDDLEWARES": ours("Login"), "COOKIES_ENABLED": True}
    sitevec.crawl(site.url(), settings=settings)
    assert [(hit.method, hit.path, hit.body, hit.headers["Cookie"]) for hit in site.hits[1:]] == [
        ("POST", "/login", b"user=ann", None),
        ("GET", "/", b"", "s=ab/c+d=="),
        ("POST", "/search", b"q=otter", "s=ab/c+d=="),
        ("GET", "/jar", b"", "s=ab/c+d==; flavour=ginger"),
    ]
    assert sitevec.paths() == ["/", "/jar", "/search"]
    assert min(site.gaps()) >= 0.2


def test_requests_without_a_lease_keep_to_scope_and_manners(serve, sitevec):
    site = serve({"/": page("Home"), "/robots.txt": ROBOTS, "/api": Reply("42"), "*": page("Any")})
    elsewhere = serve({}, address="127.0.0.2")
    feeds = {
        f"{name}.jsonl": {"format": "jsonl", "item_classes": [path]}
        for name, path in (
            ("pages", "sitevec.crawler.items.PageItem"),
            ("notes", "support.components.Note"),
        )
    }
    settings = {
        "SPIDER_MIDDLEWARES": ours("MoreRequests"),
        "ELSEWHERE": elsewhere.url(),
        "FEEDS": feeds,
    }
    sitevec.crawl(site.url(), settings=settings)
    assert sorted(site.paths()) == ["/", "/a", "/api", "/unlinked"]
    assert {hit.path for hit in site.hits if hit.headers["X-Mine"]} == {"/a", "/unlinked"}
    assert min(site.gaps()) >= 0.2
    assert elsewhere.hits == []
    pages, notes = ([json.loads(line) for line in (sitevec.folder / name).open()] for name in feeds)
    assert (
        sorted(item["url"] for item in pages)
        == sitevec.urls()
        == [site.url(p) for p in ("/", "/a", "/unlinked")]
    )
    assert notes == [{"text": "42"}]


@pytest.mark.parametrize("form", ["{}", "http://{}", "https://{}"])
def test_a_proxys_password_goes_to_the_proxy_alone(serve, sitevec, tls, form):
    site, proxy = (
        serve({"/": page("Home")}, tls=tls),
        serve({}, tls=tls if "https" in form else None),
    )
    settings = {"DOWNLOADER_MIDDLEWARES": ours("OwnProxy"), "OWN_PROXY": form.format(proxy.host)}
    sitevec.crawl(site.url(), settings=settings | {"DOWNLOAD_VERIFY_CERTIFICATES": False})
    assert sitevec.paths() == ["/"]
    assert {(hit.method, hit.headers["Proxy-Authorization"]) for hit in proxy.hits} == {
        ("CONNECT", "Basic YW5uOnB3")
    }
    assert [hit.headers["Proxy-Authorization"] for hit in site.hits] == [None, None]


def test_the_http_cache_answers_a_second_crawl_and_holds_no_secret(serve, new_sitevec, tmp_path):
    packed = Reply(gzip.compress(page("Packed").encode()), headers={"Content-Encoding": "gzip"})
    film = Reply(headers={"Content-Type": "video/mp4", "Content-Length": 2**40})
    site, first, second = (
        serve(tree(6) | {"/p2": packed, "/p3": film}),
        new_sitevec(),
        new_sitevec(),
    )
    settings = {"HTTPCACHE_ENABLED": True, "HTTPCACHE_DIR": tmp_path / "cache"}
    settings["SITEVEC_HEADERS"] = {site.host: {"X-Token": "tell-nobody"}}
    first.crawl(site.url(), settings=settings)
    site.hits.clear()
    second.crawl(site.url(), settings=settings)
    assert site.paths() == ["/p3"]  # whose download was stopped
    assert second.features() == first.features()
    cached = b"".join(file.read_bytes() for file in (tmp_path / "cache").rglob("request_headers"))
    assert b"User-Agent" in cached
    assert b"tell-nobody" not in cached


def test_autothrottle_slows_a_crawl_to_the_hosts_latency(serve, sitevec):
    site = serve(tree(6, 6), delay=0.3)
    sitevec.crawl(
        site.url(), settings={"AUTOTHROTTLE_ENABLED": True, "AUTOTHROTTLE_START_DELAY": 0.3}
    )
    assert len(sitevec.urls()) == 6
    assert min(site.gaps()) >= 0.2


@pytest.mark.parametrize(
    "settings", [{"DOWNLOAD_HANDLERS": {"http": AIOHTTP}}, {"TWISTED_REACTOR_ENABLED": False}]
)
def test_manners_and_logins_hold_with_another_handler(serve, sitevec, settings):
    site = serve({"/": page("Home", "/a", "/private"), "/robots.txt": ROBOTS, "*": page("Any")})
    sitevec.crawl(f"http://ann:pw@{site.host}/", settings=settings)
    assert site.paths() == sitevec.paths() == ["/", "/a"]
    assert min(site.gaps()) >= 0.2
    assert all(hit.headers["Authorization"] for hit in site.hits)


def test_the_guard_decides_before_a_third_party_handler_is_asked(sitevec):
    settings = {"DOWNLOAD_HANDLERS": {"http": "support.components.OfflineHandler"}}
    sitevec.crawl("http://127.0.0.1:9/", scope="web", settings=settings)
    assert sitevec.paths() == ["/", "/a"]
    assert sitevec.causes("skipped") == {"private address, refused by the address guard": 1}
    assert "10.0.0.1" not in (sitevec.folder / "handled").read_text()


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("limit", ["PAGECOUNT", "ITEMCOUNT", "ERRORCOUNT"])
def test_closespider_counts_hold_for_the_whole_run(serve, sitevec, workers, limit):
    links = [f"/{'raise' if limit == 'ERRORCOUNT' else 'page'}{n}" for n in range(200)]
    site = serve({"/": page("Home", *links), "*": page("Any")}, delay=0.05)
    pipelines = {"support.faults.FaultyPipeline": 1, "sitevec.crawler.pipelines.VectorPipeline": 2}
    settings = {
        f"CLOSESPIDER_{limit}": 10,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 4,
        "ITEM_PIPELINES": pipelines,
    }
    assert "Run 1 stopped" in sitevec.crawl(site.url(), workers=workers, settings=settings).stderr
    assert 10 <= len(site.hits) <= 10 + 2 * 4 + 2


def test_a_timeout_without_items_spares_a_healthy_crawl_and_ends_a_stuck_one(serve, sitevec):
    site = serve(tree(24, 1) | {"/p23": Reply(status=503, headers={"Retry-After": 600})}, delay=0.5)
    result = sitevec.crawl(site.url(), workers=2, settings={"CLOSESPIDER_TIMEOUT_NO_ITEM": 10})
    assert "Run 1 stopped" in result.stderr
    assert len(sitevec.urls()) == 23


SLOW_START = """
import sys, time

class Extension:
    def __init__(self):
        time.sleep(6 if "work" in sys.argv else 0)
"""


def test_a_timeout_without_items_does_not_count_the_start_of_workers(serve, sitevec):
    (sitevec.folder / "slow.py").write_text(SLOW_START)
    site = serve({"/": Reply(status=503, headers={"Retry-After": 600})})
    settings = {"CLOSESPIDER_TIMEOUT_NO_ITEM": 5, "EXTENSIONS": {"slow.Extension": 0}}
    assert "Run 1 stopped" in sitevec.crawl(site.url(), workers=2, settings=settings).stderr
    assert site.hits


def test_an_item_may_be_copied_and_later_edits_do_not_reach_the_store(serve, new_sitevec):
    site, plain, edited = serve(tree(5)), new_sitevec(), new_sitevec()
    plain.crawl(site.url())
    added = ours("Copier", 150) | ours("SecondCopier", 450) | ours("Vandal", 950)
    edited.crawl(site.url(), "-o", "out.jsonl", settings={"ITEM_PIPELINES": ITEM_PIPELINES | added})
    assert len(plain.urls()) == 5
    assert edited.features() == plain.features()
    items = [json.loads(line) for line in (edited.folder / "out.jsonl").open()]
    assert sorted(item["title"] == "Mine" for item in items) == [False, True, True, True]
    for item in items:
        assert list(item) == ["url", "title", "language", "text", "groups", "relevance"]
        assert item["groups"]["body"] == {"vandal": 1}


def test_files_that_a_schedule_adds_to_stay_valid(serve, sitevec):
    site = serve({"/": page("Home", "/long"), "/long": page("Long", text="otter 🦦 " * 9000)})
    names = "x.csv", "x.json", "x.xml"
    (sitevec.folder / "x.json").write_text("[\n]\n")
    outputs = [word for name in names for word in ("-o", name)]
    sitevec.run("schedule", "add", "x", "--every", "1s", "-a", f"seeds={site.url()}", *outputs)
    while len(sitevec.json("schedule", "list", "x")) < 2:
        sitevec.run("schedule", "run", "--once")
    expected = sorted(2 * sitevec.urls())
    table, array, xml = (sitevec.folder / name for name in names)
    with table.open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert sorted(row["url"] for row in rows) == expected
    assert 30_000 < max(len(row["text"].encode("utf-16-le")) // 2 for row in rows) <= 32_767
    assert sorted(item["url"] for item in json.loads(array.read_text())) == expected
    assert sorted(item.findtext("url") for item in ElementTree.parse(xml).getroot()) == expected


def test_a_warc_file_holds_no_cookie(serve, sitevec):
    site = serve({"/": Reply(page("Home"), headers={"Set-Cookie": "s=tell-nobody", "X-Kept": "1"})})
    sitevec.crawl(site.url(), warc="out.warc", settings={"COOKIES_ENABLED": True})
    written = (sitevec.folder / "out.warc").read_text()
    assert "X-Kept" in written
    assert "tell-nobody" not in written


def test_behind_a_proxy_only_a_seeds_name_goes_unchecked(serve, sitevec):
    proxy = serve({"http://shop.test/": page("Home", "http://wiki.test/")})
    settings = {"SITEVEC_PROXY": proxy.origin, "DOWNLOAD_DELAY": 0, "SITEVEC_DISCOVERY": False}
    sitevec.crawl("http://shop.test/", scope="web", settings=settings)
    assert sitevec.urls() == ["http://shop.test/"]
    assert {hit.headers["Host"] for hit in proxy.hits} == {"shop.test"}
    assert sitevec.causes("skipped") == {
        "name not found outside the proxy, refused by the address guard": 1
    }


@pytest.mark.parametrize("words", ["status --store a.db --store b.db", "pages --run 1 --run=2"])
def test_an_option_with_two_values_is_refused(sitevec, words):
    assert f"{words.split()[1]} is given twice" in sitevec.run(*words.split(), status=2).stderr


def test_an_xml_feed_is_well_formed(serve, sitevec):
    site = serve({"/": page("Otters \x01 <b>", "/?a=1&b=2")})
    sitevec.crawl(site.url(), "-o", "pages.xml")
    (item,) = ElementTree.parse(sitevec.folder / "pages.xml").getroot()
    assert item.findtext("title") == "Otters \ufffd <b>"
    (links,) = item.findall("groups/value[key='hyperlink']/value/value")
    assert (links.findtext("key"), links.findtext("value")) == (site.url("/?a=1&b=2"), "1")


SCRIPT = """
import subprocess, sys
from scrapy.crawler import CrawlerProcess
from scrapy.settings import Settings

settings = Settings()
settings.setmodule("sitevec.settings")
process = CrawlerProcess(settings)
crawler = process.create_crawler("site")
process.crawl(crawler, seeds=sys.argv[1])
process.start()
subprocess.run([sys.executable, "-m", "sitevec.crawler", "forget", "--keep", "1"], check=True)
"""


def test_a_script_gets_its_store_back_unlocked(serve, sitevec):
    command = [sys.executable, "-c", SCRIPT, serve(tree(3)).url()]
    done = subprocess.run(
        command, cwd=sitevec.folder, env=sitevec.environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert len(sitevec.urls()) == 3


NEIGHBOUR = """
import sys
from scrapy import Spider
from scrapy.crawler import CrawlerProcess
from scrapy.settings import Settings

class Neighbour(Spider):
    name, start_urls = "neighbour", [sys.argv[1]]
    custom_settings = {"ROBOTSTXT_OBEY": False, "RETRY_ENABLED": False}

    def parse(self, response):
        print("the neighbour was lenient too")

settings = Settings()
settings.setmodule("sitevec.settings")
process = CrawlerProcess(settings)
crawler = process.create_crawler("site")
process.crawl(crawler, seeds=sys.argv[1]).addCallback(lambda _: process.crawl(Neighbour))
process.start()
for name in settings:
    assert not name.endswith("_BASE") or crawler.settings[name] == settings[name], name
"""


def test_the_rest_of_the_process_keeps_twisteds_parser_and_scrapys_base_settings(sitevec):
    head = b"HTTP/1.1 200 OK\r\nX-Frame-Options : DENY\r\nConnection: close\r\n\r\n"
    with RawSite({"/": head + page("Home").encode()}) as site:
        command = [sys.executable, "-c", NEIGHBOUR, f"{site.origin}/"]
        done = subprocess.run(
            command, cwd=sitevec.folder, env=sitevec.environment, capture_output=True, text=True
        )
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    assert site.paths.count("/") == 2
    assert sitevec.paths() == ["/"]


def test_scrapys_other_commands_keep_scrapys_components(serve, sitevec):
    assert "<title>Home" in sitevec.run("fetch", serve({"/": page("Home")}).url()).stdout
    assert list(sitevec.folder.iterdir()) == []
