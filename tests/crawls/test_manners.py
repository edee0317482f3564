import base64
import time
from email.utils import formatdate

import pytest

from support.cli import wait_until
from support.server import Reply, closed_port, page, redirect, tree


def robots(text, status=200):
    return Reply(text, status, {"Content-Type": "text/plain"})


def test_robots_rules_are_read_once_for_our_name_through_redirects(serve, sitevec):
    keeper = serve({"/rules": robots("User-agent: sitevec\nDisallow: /p1\n")}, address="127.0.0.2")
    site = serve(
        tree(4) | {"/robots.txt": redirect("/hop"), "/hop": redirect(keeper.url("/rules"))}
    )
    sitevec.crawl(site.url(), settings={"SITEVEC_CONTACT": "mailto:ann@example.org"})
    assert sitevec.paths() == ["/", "/p2", "/p3"]
    assert sitevec.causes("skipped") == {"disallowed by robots.txt": 1}
    assert [hit.path for hit in site.hits].count("/robots.txt") == 1
    assert {hit.headers["User-Agent"] for hit in site.hits} == {
        "sitevec/1.0 (focused web crawler; +mailto:ann@example.org)"
    }


def test_the_status_of_robots_txt_comes_before_its_body(serve, sitevec):
    forbidding = "User-agent: *\nDisallow: /\n"
    answers = {
        "missing": robots(forbidding, 404),
        "endless": redirect("/robots.txt"),
        "broken": robots("", 500),
        "busy": robots("", 429),
        "silent": Reply(delay=60),
    }
    sites = {
        name: serve({"/": page(name), "/robots.txt": reply}) for name, reply in answers.items()
    }
    sitevec.crawl([site.url() for site in sites.values()], settings={"DOWNLOAD_TIMEOUT": 3})
    assert [name for name, site in sites.items() if site.paths()] == ["missing", "endless"]
    assert len(sites["endless"].hits) == 1 + 5 + 1
    assert [len(sites[name].hits) for name in ("broken", "busy", "silent")] == [3, 3, 3]
    assert sitevec.causes("failed") == {
        "robots.txt answered HTTP 500": 1,
        "robots.txt answered HTTP 429": 1,
        "timed out (robots.txt)": 1,
    }


def test_crawl_delay_holds_for_its_host_alone(serve, sitevec):
    slow = serve(tree(5) | {"/robots.txt": robots("User-agent: *\nCrawl-delay: 0.4\n")})
    fast = serve(tree(80, 40), address="127.0.0.2", delay=0.3)
    sitevec.crawl([slow.url(), fast.url()])
    assert len(sitevec.urls()) == 85
    assert min(slow.gaps()) >= 0.4
    assert 1 < max(hit.parallel for hit in fast.hits) <= 16


def test_the_users_settings_bind_loopback_hosts_too(serve, new_sitevec):
    site = serve(tree(3))
    new_sitevec().crawl(site.url(), settings={"DOWNLOAD_DELAY": 1})
    assert min(site.gaps()) >= 1
    site = serve(tree(20, 20), delay=0.1)
    new_sitevec().crawl(site.url(), settings={"CONCURRENT_REQUESTS_PER_DOMAIN": 2})
    assert max(hit.parallel for hit in site.hits) == 2


def test_with_both_settings_requests_start_a_delay_apart_and_overlap(serve, sitevec):
    site = serve(tree(9, 9), delay=1)
    settings = {"DOWNLOAD_DELAY": 0.25, "CONCURRENT_REQUESTS_PER_DOMAIN": 8}
    sitevec.crawl(site.url(), settings=settings)
    assert len(sitevec.urls()) == 9
    assert 1 < max(hit.parallel for hit in site.hits) <= 6


@pytest.mark.parametrize(("status", "as_date"), [(429, False), (503, True), (403, False)])
def test_retry_after_pauses_the_host_while_others_go_on(serve, new_sitevec, status, as_date):
    def asks_for(seconds):
        wait = formatdate(time.time() + seconds + 1, usegmt=True) if as_date else seconds
        return Reply(status=status, headers={"Retry-After": wait})

    def once_paused(hit):
        wait_until(lambda: sitevec.query("SELECT 1 FROM frontier WHERE tries = 1"))
        return tree(3, 1)["/"]

    busy = serve({"/": lambda hit: page("Back") if len(busy.paths()) > 1 else asks_for(3)})
    (sitevec := new_sitevec()).crawl(busy.url())
    assert sitevec.paths() == ["/"]
    assert busy.gaps()[-1] >= 3

    # A pause that outlasts the test, so that a slow machine cannot change the order.
    busy = serve({"/": asks_for(600)})
    other = serve(tree(3, 1) | {"/": once_paused}, address="127.0.0.2")
    crawl = (sitevec := new_sitevec()).start_crawl([busy.url(), other.url()])
    wait_until(lambda: len(other.paths()) == 3)
    crawl.kill()
    crawl.wait()
    assert busy.paths() == ["/"]


def test_retry_after_outlives_a_restart(serve, sitevec):
    site = serve({"/": Reply(status=503, headers={"Retry-After": 8})})
    crawl = sitevec.start_crawl(site.url())
    wait_until(lambda: site.paths() and sitevec.query("SELECT 1 FROM frontier WHERE tries = 1"))
    crawl.kill()
    crawl.wait()
    site.routes["/"] = page("Back")
    sitevec.crawl(site.url())
    assert site.gaps()[-1] >= 8


def test_a_host_that_asks_for_hours_is_left_for_a_later_run(serve, sitevec):
    site = serve({"/": Reply(status=429, headers={"Retry-After": 7200})})
    for _ in range(2):
        assert "long wait" in sitevec.crawl(site.url(), status=1).stderr
    assert len(site.hits) == 2


def test_broken_pages_are_not_taken_for_an_outage(serve, sitevec):
    broken, sound = [f"/broken/{n}" for n in range(12)], ["/a.tar.html", "/b"]
    routes = dict.fromkeys(broken, Reply(status=500)) | {path: page(path) for path in sound}
    site = serve(routes | {"/": page("Home", *broken, *sound, "/c.pdf")})
    sitevec.crawl(site.url(), settings={"RETRY_TIMES": 0, "DOWNLOAD_DELAY": 0.01})
    assert sitevec.paths() == ["/", *sound]
    assert sitevec.causes("failed") == {"HTTP 500": 12}
    assert "/c.pdf" not in site.paths()


def test_slow_hosts_do_not_starve_a_fast_one(serve, sitevec):
    stuck = {"/": page("Home", *(f"/{n}" for n in range(40))), "/robots.txt": robots("")}
    slow = [serve(stuck | {"*": Reply(delay=200)}, address=f"127.0.0.{n}") for n in range(2, 8)]
    fast = serve(tree(60, 2))
    sitevec.start_crawl([site.url() for site in [*slow, fast]], settings={"DOWNLOAD_TIMEOUT": 200})
    wait_until(lambda: sitevec.page_count() == 66)
    assert len(fast.paths()) == 60


def test_a_seed_that_refuses_connections_ends_the_crawl_with_its_cause(sitevec):
    result = sitevec.crawl(f"http://127.0.0.1:{closed_port()}/", status=1)
    assert "connection refused" in result.stderr.splitlines()[-1]


def test_robots_meta_tags_and_nofollow(serve, new_sitevec):
    def meta(content, name="robots"):
        return f'<meta name="{name}" content="{content}">'

    home = page("Home", "/noindex", "/nofollow", "/header", "/for-others")
    site = serve(
        {
            "/": home + '<a rel="ugc NoFollow" href="/unendorsed">x</a>',
            "/noindex": page("Hidden", "/behind-noindex", head=meta("NOINDEX")),
            "/nofollow": page("Shown", "/behind-nofollow", head=meta("index, nofollow", "sitevec")),
            "/header": Reply(page("Hidden", "/behind-header"), headers={"X-Robots-Tag": "none"}),
            "/for-others": Reply(
                page("Shown", head=meta("noindex", "otherbot") + meta("max-image-preview:none")),
                headers={"X-Robots-Tag": "otherbot: nofollow, noindex"},
            ),
            "*": page("Any"),
        }
    )
    obedient, heedless = new_sitevec(), new_sitevec()
    obedient.crawl(site.url())
    assert obedient.paths() == ["/", "/behind-noindex", "/for-others", "/nofollow"]
    assert ("hyperlink", site.url("/unendorsed")) in obedient.features()[site.url()]
    heedless.crawl(site.url(), settings={"SITEVEC_ROBOTS_META": False})
    assert len(heedless.paths()) == 9


def test_secrets_go_to_their_host_only_and_are_never_written(serve, sitevec):
    other = serve({"*": page("Other")}, address="127.0.0.2")
    site = serve({"/": page("Home", other.url("/linked"), "/out"), "/out": redirect(other.url())})
    sitevec.environment["TOKEN"] = "tell-nobody"
    result = sitevec.crawl(
        f"http://ann:open-sesame@{site.host}/",
        *("-L", "DEBUG"),
        scope="web",
        warc="crawl.warc",
        settings={
            "HTTPAUTH_PASS": "spelled-out",
            "HTTPAUTH_DOMAIN": "a.example",
            "SITEVEC_LOGINS": {"accept.example": "ann:spelled-out"},
            "SITEVEC_HEADERS": {"127.0.0.1": {"X-Token": "${TOKEN}", "X-Key": "spelled-out"}},
        },
    )
    login = base64.b64encode(b"ann:open-sesame").decode()
    for hit in site.hits:
        assert (hit.headers["Authorization"], hit.headers["X-Token"]) == (
            f"Basic {login}",
            "tell-nobody",
        )
    assert len(other.paths()) == 2
    assert not any(hit.headers["Authorization"] or hit.headers["X-Token"] for hit in other.hits)
    written = result.stderr.encode() + b"".join(f.read_bytes() for f in sitevec.folder.iterdir())
    for secret in ("tell-nobody", "open-sesame", "spelled-out", login):
        assert secret.encode() not in written


def test_a_proxy_carries_every_request(serve, sitevec):
    site = serve({})
    proxy = serve({site.url(): page("Home", "/a"), site.url("/a"): page("A")})
    sitevec.crawl(site.url(), settings={"SITEVEC_PROXY": f"http://ann:pw@{proxy.host}"})
    assert sitevec.paths() == ["/", "/a"]
    assert site.hits == []
    assert all(hit.headers["Proxy-Authorization"] for hit in proxy.hits)
