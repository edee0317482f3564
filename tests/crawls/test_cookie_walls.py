"""Sites that set a cookie and send the visitor back to where they came from."""

import pytest

from support.server import Reply, page, redirect, tree

COOKIES = {"COOKIES_ENABLED": True}
REDIRECTS = "SELECT target FROM redirects"


def set_cookie(location, cookie="seen=1"):
    return Reply(status=302, headers={"Location": location, "Set-Cookie": cookie})


def walled(html, otherwise):
    return lambda hit: html if "seen=1" in hit.headers.get("Cookie", "") else otherwise


HOME = page("Home", "/a")
WALLS = {
    "to itself": {"/": walled(HOME, set_cookie("/"))},
    "set on the way": {"/": walled(HOME, redirect("/sso", 302)), "/sso": set_cookie("/")},
    "set at the start": {
        "/": walled(HOME, set_cookie("/sso")),
        "/sso": redirect("/check", 302),
        "/check": redirect("/", 302),
    },
}


def test_the_page_behind_the_redirect_is_stored(serve, sitevec_on_each_store):
    sitevec = sitevec_on_each_store
    sites = [
        serve({**wall, "/a": page("A")}, address=f"127.0.0.{n}")
        for n, wall in enumerate(WALLS.values(), 2)
    ]
    for _ in range(2):
        sitevec.crawl([site.url() for site in sites], settings=COOKIES)
        assert sitevec.urls() == sorted(site.url(path) for site in sites for path in ("/", "/a"))
        assert sitevec.causes("failed") == {}
    assert sitevec.json("changes") == []
    assert all(target.endswith(("/", "/check")) for (target,) in sitevec.query(REDIRECTS))


def test_with_cookies_off_the_cause_names_the_setting(serve, sitevec):
    plain = serve({"/": redirect("/b"), "/b": redirect("/")})
    sitevec.crawl([plain.url(), *(serve(wall).url() for wall in WALLS.values())], status=1)
    assert sitevec.causes("failed") == {
        "redirect loop that sets a cookie (add -s COOKIES_ENABLED=True)": 3,
        "redirect loop": 1,
    }


@pytest.mark.parametrize("target", ["/", "/b"])
def test_a_loop_that_no_cookie_ends_is_given_up(serve, sitevec, target):
    site = serve({"/": set_cookie(target), "/b": set_cookie("/")})
    sitevec.crawl(site.url(), settings=COOKIES, status=1)
    assert sitevec.causes("failed") == {"redirect loop": 1}
    assert len(site.paths()) == 11


def test_each_worker_gets_through_with_a_jar_of_its_own(serve, sitevec):
    pages = tree(40)
    routes = {path: walled(html, redirect(f"/sso?to={path}", 302)) for path, html in pages.items()}
    site = serve(routes | {f"/sso?to={path}": set_cookie(path) for path in pages}, delay=0.05)
    sitevec.crawl(site.url(), workers=2, settings=COOKIES)
    assert sitevec.paths() == sorted(pages)
