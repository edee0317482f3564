import csv
import io
import json
import signal

import pytest

from sitevec.features import open_store

from support.cli import wait_until
from support.server import Reply, page, redirect, tree

PROSE = "Otters fish in cold rivers, and sleep in holts under the roots of the old trees there."


def noisy(stamp):
    head = f'<script src="/app.js?v={stamp}"></script><meta name="csrf" content="{stamp}">'
    footer = f"<footer>Generated 2026-01-0{stamp} 10:00:0{stamp}</footer></body>"
    return page("Noisy", text=PROSE * 3, head=head).replace("</body>", footer)


def columns(sitevec, folder):
    lines = (sitevec.folder / folder / "columns.jsonl").open()
    return [(column["id"], column["group"], column["term"]) for column in map(json.loads, lines)]


def test_a_recrawl_fetches_and_reports_only_what_changed(serve, new_sitevec, sitevec_on_each_store):
    sitevec = sitevec_on_each_store
    site = serve(tree(12, 3) | {"/p5": noisy(1), "/p6": page("Six", text=PROSE)})
    sitevec.crawl(site.url())
    sitevec.run("export", "old")
    first = sitevec.features()

    site.routes["/p4"] = page("=Four", "/new")
    site.routes["/p5"] = noisy(2)
    site.routes["/p6"] = page("Six", text=PROSE.replace("cold", "warm"))
    site.routes["/p7"] = Reply(status=410)
    site.routes["/p8"] = redirect("/p9")
    site.routes["/new"] = page("New")
    del site.routes["/p11"]
    site.hits.clear()
    sitevec.crawl(site.url())

    assert sorted(site.paths(200)) == ["/new", "/p4", "/p5", "/p6"]
    changes = {
        change["url"].removeprefix(site.origin): change for change in sitevec.json("changes")
    }
    assert {path: change["change"] for path, change in changes.items()} == {
        "/new": "added",
        "/p4": "changed",
        "/p6": "changed",
        **dict.fromkeys(["/p7", "/p8", "/p11"], "removed"),
    }
    assert (changes["/p6"]["gained"], changes["/p6"]["lost"]) == (
        {"body": ["warm"]},
        {"body": ["cold"]},
    )
    rows = {
        row["url"]: row
        for row in csv.DictReader(io.StringIO(sitevec.run("changes", "--csv").stdout))
    }
    assert rows[site.url("/p4")]["title"] == "'=Four"
    assert rows[site.url("/p6")]["gained"] == "body:warm"

    sitevec.run("export", "new")
    old = columns(sitevec, "old")
    assert columns(sitevec, "new")[: len(old)] == old
    fresh = new_sitevec()
    fresh.crawl(site.url())
    assert sitevec.features() == fresh.features()
    assert sitevec.features(run=1) == first


def test_unchanged_pages_add_no_copy_and_forget_keeps_ids(serve, sitevec_on_each_store):
    sitevec = sitevec_on_each_store
    site = serve({"/": Reply(page("No validators", "/a")), "/a": page("A")})
    for title in ("First", "Second", "Third"):
        site.routes["/a"] = page(title)
        sitevec.crawl(site.url())
    assert (
        sitevec.query("SELECT count(*) FROM versions")
        == sitevec.query("SELECT count(*) FROM bodies")
        == [(4,)]
    )
    terms, features, changes = (
        sitevec.query("SELECT * FROM terms ORDER BY id"),
        sitevec.features(),
        sitevec.json("changes"),
    )

    assert "2 runs and 1 old page version" in sitevec.run("forget", "--keep", 1).stderr
    assert sitevec.query("SELECT count(*) FROM bodies") == [(3,)]
    assert sitevec.query("SELECT * FROM terms ORDER BY id") == terms
    assert (sitevec.features(), sitevec.json("changes")) == (features, changes)
    assert "no run 1" in sitevec.run("export", "out", "--run", 1, status=2).stderr


def test_only_the_server_removes_a_page(serve, sitevec):
    site, other = serve(tree(8, 8)), serve({"/": page("Other")}, address="127.0.0.2")
    sitevec.crawl(site.url())
    sitevec.crawl(site.url(), max_pages=2)
    sitevec.crawl(other.url())
    site.routes |= {
        "/": page("Nothing links to the others now"),
        "/p1": page("Edited"),
        "/p2": Reply(status=500),
        "/p3": Reply(status=403),
        "/p4": redirect("/", 302),
        "/p5": Reply(status=404),
    }
    sitevec.crawl(site.url(), settings={"RETRY_TIMES": 0})
    assert {change["url"]: change["change"] for change in sitevec.json("changes")} == {
        site.url(): "changed",
        site.url("/p1"): "changed",
        site.url("/p5"): "removed",
    }
    site.routes = {"*": Reply(status=503)}
    sitevec.crawl(site.url(), status=1, settings={"RETRY_TIMES": 0})
    assert len(sitevec.urls()) == 8


def test_a_feed_holds_unchanged_pages_too(serve, sitevec):
    site = serve(tree(3))
    for feed in ("first.jsonl", "second.jsonl"):
        sitevec.crawl(site.url(), "-o", feed)
    first, second = (
        sorted((sitevec.folder / name).open()) for name in ("first.jsonl", "second.jsonl")
    )
    assert len(site.paths(304)) == len(second) == 3
    assert first == second


def test_last_modified_is_sent_back(serve, sitevec):
    stamp = "Mon, 05 Jan 2026 10:00:00 GMT"

    def dated(hit):
        same = hit.headers["If-Modified-Since"] == stamp
        return (
            Reply(status=304)
            if same
            else Reply(page("Home", "/a"), headers={"Last-Modified": stamp})
        )

    site = serve({"/": dated})
    sitevec.crawl(site.url())
    site.routes["/a"] = page("A")
    sitevec.crawl(site.url())
    assert site.paths(304) == ["/"]
    assert sitevec.paths() == ["/", "/a"]


def test_revisit_due_spends_the_budget_on_pages_that_change(serve, sitevec):
    site = serve(tree(10, 10))
    site.routes["/sitemap.xml"] = Reply("<urlset></urlset>", headers={"Content-Type": "text/xml"})
    site.routes["/robots.txt"] = Reply(
        f"Sitemap: {site.url('/sitemap.xml')}", headers={"Content-Type": "text/plain"}
    )
    sitevec.crawl(site.url())
    # A month of daily checks, in which two pages changed every time.
    sitevec.query(
        "UPDATE pages SET checks = 30, first_at = checked_at - 31 * 86400, checked_at = checked_at - 86400"
    )
    sitevec.query(
        "UPDATE pages SET changes = 30 WHERE version IN (SELECT id FROM versions WHERE url LIKE '%p8' OR url LIKE '%p9')"
    )
    entry = f"<url><loc>{site.url('/p3')}</loc><lastmod>2099-01-01</lastmod></url>"
    site.routes["/sitemap.xml"].body = f"<urlset>{entry}</urlset>"
    site.hits.clear()
    sitevec.crawl(site.url(), revisit="due")
    assert sorted(site.paths()) == ["/", "/p3", "/p8", "/p9", "/sitemap.xml"]
    assert sitevec.causes("skipped") == {"not due": 6}


def test_other_settings_are_refused_until_reextract(serve, new_sitevec, sitevec_on_each_store):
    site, sitevec, off = serve(tree(5)), sitevec_on_each_store, {"SITEVEC_NOISE": "off"}
    site.routes["/p1"] = noisy(1)
    sitevec.crawl(site.url())
    terms, before = sitevec.query("SELECT * FROM terms ORDER BY id"), sitevec.features()
    assert "reextract" in sitevec.crawl(site.url(), settings=off, status=2).stderr

    site.hits.clear()
    sitevec.run("reextract", "-s", "SITEVEC_NOISE=off")
    assert site.hits == []
    assert sitevec.query("SELECT * FROM terms ORDER BY id")[: len(terms)] == terms
    fresh = new_sitevec()
    fresh.crawl(site.url(), settings=off)
    assert before != sitevec.features() == fresh.features()
    assert "5 unchanged" in sitevec.crawl(site.url(), settings=off).stderr


@pytest.mark.parametrize("workers", [1, 2])
def test_an_interrupted_reextract_changes_nothing_and_goes_on(serve, sitevec, workers):
    def columns():
        with open_store(sitevec.store) as store:
            return list(store.matrix().columns)

    site = serve(tree(100))
    sitevec.crawl(site.url())
    before = sitevec.features(), columns()
    words = ["reextract", "-s", 'SITEVEC_GROUPS={"slow": "support.groups.slow_title"}']
    words += "-s", "SITEVEC_DIGITS=True"  # which adds terms to the groups that are exported
    (hold := sitevec.folder / "hold").touch()
    rebuilding = sitevec.start(*words, "--workers", workers)
    wait_until(lambda: sitevec.query("SELECT 1 FROM reextracted LIMIT 1"))
    rebuilding.send_signal(signal.SIGKILL)
    rebuilding.wait()
    hold.unlink()
    assert (sitevec.features(), columns()) == before
    assert sitevec.query("SELECT DISTINCT recipe FROM versions") == [(1,)]
    sitevec.run(*words)
    assert all(sitevec.features(["slow"]).values())


def test_after_an_upgrade_the_next_crawl_extracts_again_by_itself(serve, sitevec):
    site = serve({"/": page("Home", "/p1", "/kept"), "/kept": page("Kept")})
    sitevec.crawl(site.url())
    site.routes["/p1"], no_html = page("One"), {"SITEVEC_KEEP_HTML": False}
    sitevec.crawl(site.url(), settings=no_html)
    assert "no HTML" in sitevec.run("reextract", status=1).stderr
    right = sitevec.features()
    sitevec.query(
        """UPDATE recipes SET settings = replace(settings, '"version": ', '"version": -')"""
    )
    sitevec.query("UPDATE versions SET vector = x'01', gist = 0")
    site.hits.clear()
    sitevec.crawl(site.url(), settings=no_html)
    assert site.paths(200) == ["/p1"]
    assert sitevec.features() == right
    assert sitevec.json("changes") == []
