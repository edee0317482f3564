"""Limits that hold whatever a middleware does to a request."""

from support.server import page


def test_a_rewritten_url_stays_in_scope(serve, sitevec):
    site = serve({"/": page("Home", "/away", "/denied", "/keyed"), "*": page("Any")})
    elsewhere = serve({"*": page("Elsewhere")})
    rewrites = {
        "/away": elsewhere.url(),
        "/denied": site.url("/secret"),
        "/keyed": site.url("/keyed?k=1"),
    }
    settings = {
        "DOWNLOADER_MIDDLEWARES": {"support.rewriting.Rewrite": 50},
        "REWRITES": {site.url(path): url for path, url in rewrites.items()},
    }
    sitevec.crawl(site.url(), deny="secret", settings=settings)
    assert site.paths() == ["/", "/keyed?k=1"]
    assert elsewhere.hits == []
    assert sitevec.causes("skipped") == {"sent out of scope by a middleware": 2}


def test_hosts_on_one_server_wait_their_turn_and_lose_no_page(serve, sitevec_on_each_store):
    sites = [serve({"/": page(f"Home {n}")}) for n in range(14)]
    settings = {
        "DOWNLOADER_MIDDLEWARES": {"support.rewriting.OneServer": 912},
        "SITEVEC_SERVER_RATE": 5,
        "SITEVEC_DISCOVERY": False,
    }
    sitevec_on_each_store.crawl([site.url() for site in sites], settings=settings)
    assert len(sitevec_on_each_store.urls()) == len(sites)
    times = sorted(hit.at for site in sites for hit in site.hits)
    assert len(times) == 2 * len(sites)
    assert times[-1] - times[0] >= (len(times) - 1) / 5 - 1
