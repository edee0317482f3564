"""Replies, redirects and links as servers really send them."""

import gzip
import zlib

import brotli
import psutil

from support.cli import wait_until
from support.server import Reply, page, redirect


def crawl_links(serve, sitevec, routes, *links, **arguments):
    site = serve({"/": page("Home", *routes, *links), **routes})
    sitevec.crawl(site.url(), **arguments)
    return site


def test_every_redirect_ends_in_an_outcome(serve, sitevec):
    def busy_then_moved(hit):
        return Reply(status=503) if site.paths().count("/busy") == 1 else redirect("/b")

    routes = {
        "/old": redirect("/new/"),
        "/self": redirect("/self"),
        "/ping": redirect("/pong"),
        "/busy": busy_then_moved,
        "/b": page("B"),
        "/to-file": redirect("file:///etc/hostname"),
        "/now": '<meta http-equiv="refresh" content="0; URL=\'/refreshed\'">',
        "/later": page("Article", head='<meta http-equiv="refresh" content="60; url=/b">'),
        "/endless": redirect("/endless/1"),
    }
    site = serve(
        {
            "/": page("Home", *routes),
            **routes,
            **{f"/endless/{n}": redirect(f"/endless/{n + 1}") for n in range(50)},
            "/pong": redirect("/ping"),
            "/new/": page("New", "x"),
            "/new/x": page("X"),
            "/refreshed": page("Refreshed"),
        }
    )
    sitevec.crawl(site.url())
    assert sitevec.paths() == ["/", "/b", "/later", "/new/", "/new/x", "/refreshed"]
    assert site.paths().count("/b") == 1
    assert sitevec.causes("failed") == {"redirect loop": 3}
    assert sitevec.query("SELECT url FROM frontier WHERE state <> 3") == []


def test_urls_are_fetched_as_written_and_bad_links_are_passed_over(serve, sitevec):
    distinct = [
        "/r%26d",
        "/r&d",
        "/docs/",
        "/docs",
        "/q?a=1;b=2",
        "/q?b=2&a=1",
        "/%7Ex",
        "/" + "n" * 3000,
    ]
    bad = ["http://[oops/", "http://127.0.0.1:99999/", "file:///etc/hostname", "ftp://127.0.0.1/x"]
    bad += ["javascript:void(0)", "data:text/html,x", "/" + "n" * 5000]
    same = ["/q?a=1&b=2", "/~x", "/docs#part", "/docs?utm_source=feed"]
    site = crawl_links(serve, sitevec, {path: page("Any") for path in distinct}, *bad, *same)
    assert sorted(site.paths()) == sitevec.paths() == sorted(["/", *distinct])
    assert sitevec.causes("skipped") == {"URL longer than 4,096 characters": 1}


def test_the_bytes_decide_what_is_a_page(serve, sitevec):
    xhtml = (
        '<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"><title>X</title></html>'
    )
    routes = {
        "/xhtml": Reply(xhtml, headers={"Content-Type": "application/xml"}),
        "/untyped": Reply(page("Untyped"), headers={"Content-Type": None}),
        "/pdf": Reply(b"%PDF-1.7\n" + bytes(range(256))),
        "/text": Reply("just notes", headers={"Content-Type": "text/plain"}),
        # It would never end: only dropping it at its headers lets the crawl finish.
        "/film": Reply(headers={"Content-Type": "video/mp4", "Content-Length": 2**40}),
        "/russian": Reply(
            page("Погода в Москве", text="Сегодня идёт снег").encode("cp1251"),
            headers={"Content-Type": "text/html; charset=windows-1251"},
        ),
    }
    site = crawl_links(serve, sitevec, routes)
    assert sitevec.paths() == ["/", "/russian", "/untyped", "/xhtml"]
    assert sitevec.causes("skipped") == {"not a web page": 3}
    assert ("title", "погода") in sitevec.features()[site.url("/russian")]


def test_compressed_replies_and_the_limits(serve, sitevec):
    def encoded(body, coding):
        return Reply(body, headers={"Content-Encoding": coding})

    html = page("Packed").encode()
    routes = {
        "/gzip": encoded(gzip.compress(html), "gzip"),
        "/deflate": encoded(zlib.compress(html), "deflate"),
        "/br": encoded(brotli.compress(html), "br"),
        "/bomb": encoded(gzip.compress(html + b" " * 10**8), "gzip"),
        "/huge": Reply(html + b" " * 4096, headers={"Content-Length": 2**31}),
        "/nested": "<div>" * 200_000,
        "/links": page("Links") + "<a href=x></a>" * 100_001,
        "/hangs": Reply(html, delay=60),
    }
    crawl_links(serve, sitevec, routes, settings={"DOWNLOAD_TIMEOUT": 8, "RETRY_TIMES": 0})
    assert sitevec.paths() == ["/", "/br", "/deflate", "/gzip"]
    failed = sitevec.causes("failed")
    assert failed["larger than the limit of 16 MiB"] == 2
    assert failed["timed out"] == 1
    assert sum(failed.values()) == 5


def test_a_truncated_reply_never_replaces_a_good_version(serve, sitevec):
    routes = {path: page("Whole") for path in ("/gzip", "/short", "/empty")}
    site = crawl_links(serve, sitevec, routes)
    before, other = sitevec.features(), page("Other", text="cut short " * 500).encode()
    site.routes["/gzip"] = Reply(gzip.compress(other)[:-20], headers={"Content-Encoding": "gzip"})
    site.routes["/short"] = Reply(other[:900], headers={"Content-Length": len(other)})
    site.routes["/empty"] = Reply("")
    sitevec.crawl(site.url(), settings={"RETRY_TIMES": 0})
    assert sitevec.features() == before
    assert sitevec.causes("failed") == {"truncated reply": 2, "empty reply": 1}


def test_certificates_are_verified_unless_the_user_says_otherwise(serve, new_sitevec, tls):
    site = serve({"/": page("Home")}, tls=tls)
    assert "certificate not trusted" in new_sitevec().crawl(site.url(), status=1).stderr
    assert site.hits == []
    new_sitevec().crawl(site.url(), settings={"DOWNLOAD_VERIFY_CERTIFICATES": False})
    assert site.paths() == ["/"]


def test_no_listener_is_opened_and_nothing_else_is_contacted(serve, sitevec):
    site = serve({"/": page("Home", "/wait"), "/wait": Reply(delay=60)})
    crawl = sitevec.start_crawl(f"localhost:{site.server_port}", scope="domain")
    wait_until(lambda: "/wait" in site.paths())
    sockets = psutil.Process(crawl.pid).net_connections()
    assert {each.raddr and each.raddr.port for each in sockets} == {site.server_port}
