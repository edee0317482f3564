"""`urls` and `links`, after real crawls."""

import json
from types import SimpleNamespace

import networkx as nx

from sitevec.features import open_store
from sitevec.features.report.lists import Lists
from sitevec.features.store.status import run_statuses
from sitevec.features.upgrades.opening import open_database

from support.server import Reply, page, redirect

ELSEWHERE = "http://elsewhere.invalid/"


def routes():
    return {
        "/robots.txt": Reply("User-agent: *\nDisallow: /private"),
        "/": page("Home", "/a?utm_source=x", "/older", "/gone", "/private", "/away", ELSEWHERE),
        "/a": page("Alpha", "/gone", "/lost", "/b", "/old", "/loop"),
        "/b": page("Beta", "/"),
        "/older": redirect("/old"),
        "/old": redirect("/b", 302),
        "/lost": redirect("/nowhere"),
        "/loop": redirect("/loop"),
        "/away": redirect(f"{ELSEWHERE}far"),
    }


def test_each_url_has_its_end_and_its_referrers(serve, sitevec_on_each_store):
    sitevec, site = sitevec_on_each_store, serve(routes())
    done = sitevec.crawl([site.url(), site.url("/a")])
    assert "urls --failed" in done.stderr

    def short(records):
        relative = json.loads(json.dumps(records).replace(site.origin, ""))
        return [tuple(each.values()) for each in relative]

    urls = sitevec.json("urls")
    assert list(urls[0]) == ["url", "outcome", "cause", "redirects_to", "linked_from"]
    assert short(urls) == [
        ("/", "page", None, None, ["/b"]),
        ("/a", "page", None, None, ["/"]),
        ("/away", "skipped", "redirects out of scope", f"{ELSEWHERE}far", ["/"]),
        ("/b", "page", None, None, ["/", "/a"]),
        ("/gone", "failed", "HTTP 404", None, ["/", "/a"]),
        ("/loop", "failed", "redirect loop", None, ["/a"]),
        ("/lost", "redirect", None, "/nowhere", ["/a"]),
        ("/nowhere", "failed", "HTTP 404", None, ["/a"]),
        ("/old", "redirect", None, "/b", ["/", "/a"]),
        ("/older", "redirect", None, "/old", ["/"]),
        ("/private", "skipped", "disallowed by robots.txt", None, ["/"]),
    ]
    failed = [each for each in urls if each["outcome"] == "failed"]
    assert len(failed) == sum(sitevec.causes("failed").values())
    with open_store(sitevec.store) as store:
        assert list(store.urls()) == urls
        assert list(store.urls(failed=True)) == sitevec.json("urls", "--failed") == failed
        assert list(store.urls(failed=True, match="gone")) == failed[:1]
    assert f"linked from {site.url('/a')}" in sitevec.run("urls", "--failed").stdout

    assert short(sitevec.json("links")) == [
        *(("/", to) for to in ("/a", "/b", "/gone", "/private", f"{ELSEWHERE}far", ELSEWHERE)),
        *(("/a", to) for to in ("/gone", "/nowhere", "/b", "/loop")),
        ("/b", "/"),
    ]
    lines = sitevec.run("links", "--match", "/b$").stdout.splitlines()
    assert list(nx.parse_edgelist(lines, create_using=nx.DiGraph).edges) == [
        (site.url("/b"), site.url())
    ]


def test_urls_past_a_limit_are_skipped(serve, sitevec):
    site = serve({"/": page("Home", "/a")})
    sitevec.crawl(site.url())
    sitevec.crawl(site.url(), max_pages=1)
    left = sitevec.json("urls", "--run", 2)[1]
    assert (left["outcome"], {left["cause"]: 1}) == ("skipped", sitevec.causes("skipped"))
    assert [each["outcome"] for each in sitevec.json("urls", "--run", 1)] == ["page", "failed"]


def test_each_run_keeps_its_own_outcomes(serve, sitevec_on_each_store, tmp_path):
    sitevec, site = sitevec_on_each_store, serve(routes())
    seeds = [site.url(), site.url("/a")]
    sitevec.crawl(seeds)
    first = sitevec.json("urls")
    site.routes.update({"/gone": redirect("/b"), "/lost": page("Found")})
    sitevec.crawl(seeds)
    second = sitevec.json("urls")
    sitevec.crawl(seeds, max_pages=1)
    assert first != second
    with open_store(sitevec.store) as store:
        assert [list(store.urls(run=run)) for run in (1, 2)] == [first, second]
        failed = [each["url"] for each in store.urls(run=1, failed=True)]
    assert failed == [site.url(path) for path in ("/gone", "/loop", "/nowhere")]
    with open_database(sitevec.store) as db, db.reading():
        runs = run_statuses(db)[::-1]
        no_map = SimpleNamespace(line_of={}, site_of=lambda url: None)
        reported = Lists(db, runs, no_map).by_key["failed 1: HTTP 404"]
    assert [entry[0][0] for entry in reported.entries] == [site.url("/gone"), site.url("/nowhere")]
    assert reported.command == "urls --failed --run 1"

    def rows(path):
        return len(sitevec.query("SELECT 1 FROM earlier_urls WHERE url = ?", site.url(path)))

    assert (rows("/loop"), rows("/gone")) == (1, 2)
    sitevec.run("forget", "--keep", 2)
    assert (rows("/loop"), rows("/gone")) == (1, 1)
    assert sitevec.json("urls", "--run", 2) == second
    sitevec.run("remove", "--match", "/b$", "--yes")
    assert site.url("/b") not in str(sitevec.query("SELECT * FROM earlier_urls"))


def test_choosing_pages_keeps_them_and_their_links(serve, sitevec):
    copy = page("Copy", "/gone")
    site = serve({"/": page("Home", "/a", "/a2"), "/a": copy, "/a2": copy})
    sitevec.crawl(site.url())
    urls = {each["url"]: each["linked_from"] for each in sitevec.json("urls", "--unique")}
    assert list(urls) == [site.url(path) for path in ("/", "/a", "/gone")]
    assert urls[site.url("/gone")] == [site.url("/a")]


def test_a_crawl_that_stored_nothing_still_lists_its_failures(serve, sitevec):
    site = serve({})
    sitevec.crawl(site.url(), status=1)
    assert [(each["url"], each["cause"]) for each in sitevec.json("urls")] == [
        (site.url(), "HTTP 404")
    ]
    assert sitevec.json("pages") == sitevec.json("links") == []


def test_guesses_and_probes_are_not_listed_when_their_host_is_given_up(serve, sitevec):
    site = serve({"/": page("Home", "/a"), "/a": page("Not found")})
    sitevec.crawl(site.url())
    assert site.guesses and site.probes()
    with open_database(sitevec.store, write=True) as db:
        db.execute("UPDATE frontier SET outcome = 'failed', code = 'host_given_up'")
    assert [each["url"] for each in sitevec.json("urls", "--failed")] == [
        site.url(),
        site.url("/a"),
    ]


def test_a_noindex_page_is_named_for_a_link_that_it_gave(serve, sitevec_on_each_store):
    tags = page("Tags", "/gone", head='<meta name="robots" content="noindex">')
    site = serve({"/": page("Home", "/tags"), "/tags": tags})
    sitevec_on_each_store.crawl(site.url())
    (failed,) = sitevec_on_each_store.json("urls", "--failed")
    assert failed["linked_from"] == [site.url("/tags")]
