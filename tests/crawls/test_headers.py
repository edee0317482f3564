"""Headers as real servers send them."""

import gzip
from contextlib import ExitStack

import brotli
import pytest

from sitevec.features.base.urls import url_key

from support import warc
from support.raw import RawSite
from support.server import Reply, page


def not_modified(**headers):
    return Reply(status=304, headers={k.replace("_", "-"): v for k, v in headers.items()})


def test_a_robots_tag_on_a_304_is_obeyed(serve, sitevec):
    site = serve({"/": page("Home", "/a", "/b"), "/a": page("A", "/a1"), "/b": page("B", "/b1")})
    sitevec.crawl(site.url())
    site.routes["/a"] = not_modified(X_Robots_Tag="noindex")
    site.routes["/b"] = not_modified(X_Robots_Tag="sitevec: nofollow")
    site.hits.clear()
    sitevec.crawl(site.url())
    assert sitevec.paths() == ["/", "/b"]
    assert sorted(site.paths()) == ["/", "/a", "/a1", "/b"]


@pytest.mark.parametrize("words", [(), ("-O", "items.jsonl")], ids=["plain", "feed"])
@pytest.mark.parametrize("runs_before", [0, 1])
def test_links_are_followed_once_a_nofollow_header_has_gone(serve, sitevec, runs_before, words):
    def home(**headers):
        def route(hit):
            status = 304 if hit.headers["If-None-Match"] else 200
            body = page("Home", "/a") if status == 200 else ""
            return Reply(body, status, {"ETag": '"same"', **headers})

        return route

    site = serve({"/": home(), "/a": Reply(status=404)})
    for _ in range(runs_before):
        sitevec.crawl(site.url())
    site.routes["/"] = home(**{"X-Robots-Tag": "nofollow"})
    for _ in range(2):
        sitevec.crawl(site.url(), *words)
    site.routes.update({"/": home(), "/a": page("A")})
    sitevec.crawl(site.url())
    assert sitevec.paths() == ["/", "/a"]


def test_a_refresh_header_on_a_304_is_a_redirect(serve, sitevec):
    site = serve({"/": page("Home", "/a"), "/a": page("A"), "/b": page("B")})
    sitevec.crawl(site.url())
    site.routes["/a"] = not_modified(Refresh="0; url=/b")
    sitevec.crawl(site.url())
    assert sitevec.paths() == ["/", "/b"]


def sloppy_replies(text):
    body = text.encode()
    length, chunks = (
        b"Content-Length: %d\r\n" % len(body),
        b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body),
    )
    packed = brotli.compress(gzip.compress(body))

    def reply(headers, body=body, status=b"200 OK"):
        return b"HTTP/1.1 %b\r\nContent-Type: text/html\r\n%b\r\n%b" % (status, headers, body)

    return {
        "space before the colon": reply(b"X-Frame-Options : DENY\r\n" + length),
        "bad names": reply(b"Cache Control: no\r\n: empty\r\nGr\xf6\xdfe: 1\r\n" + length),
        "no colon": reply(b"no colon here\r\n" + length),
        "folded": reply(b"X-Note: one\r\n two\r\n" + length),
        "length twice": reply(length * 2),
        "no length in it": reply(b"Content-Length: unknown\r\nConnection: close\r\n"),
        "length with chunked": reply(
            b"Content-Length: 3\r\nTransfer-Encoding: chunked\r\n", chunks
        ),
        "identity": reply(b"Transfer-Encoding: identity\r\n" + length),
        "extra bytes": reply(length, body + b"\r\n<!-- served in 3 ms -->"),
        "many headers": reply(b"".join(b"X-%d: y\r\n" % n for n in range(130)) + length),
        "long header": reply(b"Content-Security-Policy: " + b"x" * 100_000 + b"\r\n" + length),
        "bare line feeds": reply(length).replace(b"\r\n", b"\n"),
        "through a proxy": reply(length, status=b"203 Non-Authoritative Information"),
        "two encodings": reply(
            b"Content-Encoding: gzip\r\nContent-Encoding: br\r\nContent-Length: %d\r\n"
            % len(packed),
            packed,
        ),
    }


def test_sloppy_replies_are_read_as_pages_and_as_robots_txt(sitevec):
    pages = sloppy_replies(page("Otters", "/private"))
    robots = sloppy_replies("User-agent: *\nDisallow: /private")
    with ExitStack() as stack:
        sites = {
            f"{site.origin}/": fault
            for fault in pages
            for site in [
                stack.enter_context(RawSite({"/": pages[fault], "/robots.txt": robots[fault]}))
            ]
        }
        sitevec.crawl(list(sites), settings={"RETRY_TIMES": 0})
    titled = [url for url, terms in sitevec.features().items() if ("title", "otters") in terms]
    assert {sites[url] for url in titled} == set(pages)
    assert sitevec.causes("failed") == {}
    assert sitevec.causes("skipped") == {"disallowed by robots.txt": len(pages)}


def test_apaches_tags_for_compressed_pages_bring_304s(serve, sitevec):
    def apache(sent, compared):
        def answer(hit):
            if compared in hit.headers.get("If-None-Match", "").split(", "):
                return not_modified()
            return Reply(page(hit.path), headers={"ETag": sent})

        return answer

    routes = {
        "/gzip": apache('"5c-61f-gzip"', '"5c-61f"'),
        "/br": apache('W/"5c-br"', 'W/"5c"'),
        "/exact": apache('"my-gzip"', '"my-gzip"'),
    }
    site = serve({"/": page("Home", *routes), **routes})
    for _ in range(2):
        sitevec.crawl(site.url())
    assert sorted(site.paths(304)) == sorted(["/", *routes])


def test_cookies_go_back_as_they_came(serve, sitevec):
    cookies = ["s=ab/c+d==", 'q="a b"', 'j={"a":1,"b":[2]}', "e=", "p=%20x:y@z"]
    routes = {
        f"/{n}": Reply(
            page(f"P{n}", f"/{n + 1}"), headers={"Set-Cookie": f"{cookie}; Version=1; Path=/"}
        )
        for n, cookie in enumerate(cookies)
    }
    site = serve(routes)
    sitevec.crawl(site.url("/0"), settings={"COOKIES_ENABLED": True})
    assert sorted(site.hits[-1].headers["Cookie"].split("; ")) == sorted(cookies)


def test_a_proxy_that_refuses_a_tunnel_is_named(serve, sitevec, tls):
    site = serve({}, tls=tls)
    with RawSite({}) as proxy:
        settings = {"SITEVEC_PROXY": proxy.origin, "RETRY_TIMES": 0}
        summary = sitevec.crawl(site.url(), settings=settings, status=1).stderr
    assert "the proxy refused the connection" in summary


def test_link_headers_count_as_link_elements(serve, sitevec):
    def route(html, link):
        def answer(hit):
            if hit.headers["If-None-Match"]:
                return Reply(status=304, headers={"Link": on_304.get(hit.path)})
            return Reply(html, headers={"Link": link, "ETag": '"1"'})

        return answer

    def canonical_paths():
        pages = sitevec.json("pages", "--fields", "url,metadata")
        named = {each["url"]: each["metadata"]["canonical"] for each in pages}
        return {url[len(site.origin) :]: to[len(site.origin) :] for url, to in named.items() if to}

    links = '</a.css>; rel=preload, <two>; title="a, b"; REL="next", </no>; rel=next; anchor="/x"'
    on_304, prose = {}, "Otters fish in cold rivers, and sleep in holts under the roots of trees. "
    routes = {
        "/": route(page("Home", "/copy", "/own", head='<base href="/docs/">'), links),
        "/own": page("Otters", text=prose * 30),
        "/copy": route(page("Otters, to print", text=prose * 30), "</own>; rel=canonical"),
        "/two": page("Two"),
    }
    site = serve(routes)
    for words in ([], [], ["-o", "pages.jsonl"]):
        site.hits.clear()
        sitevec.crawl(site.url(), *words, max_depth=1)
        assert sorted(site.paths()) == ["/", "/copy", "/own", "/two"]
    sitevec.run("reextract", "-s", "SITEVEC_DIGITS=True")
    assert canonical_paths() == {"/copy": "/own"}
    assert sitevec.query("SELECT canonical FROM versions WHERE canonical IS NOT NULL") == [
        (url_key(site.url("/own")),)
    ]

    on_304 |= {"/": "</three>; rel=next", "/copy": "</two>; rel=canonical"}
    site.routes["/three"] = page("Three")
    sitevec.crawl(site.url(), settings={"SITEVEC_DIGITS": True})
    assert "/three" in sitevec.paths()
    assert canonical_paths() == {"/copy": "/two"}


def test_an_archives_link_headers_count_too(sitevec):
    head = b"Link: </b>; rel=next\r\nLink: <https://a.example/c>; rel=canonical\r\n\r\n"
    (sitevec.folder / "a.warc").write_bytes(warc.record("a", warc.HTML + head + page("A").encode()))
    sitevec.crawl(None, spider="archive", source="a.warc")
    [stored] = sitevec.json("pages", "--fields", "metadata")
    assert stored["metadata"]["canonical"] == f"{warc.SITE}c"
    assert [link["target"] for link in sitevec.json("links")] == [f"{warc.SITE}b"]
