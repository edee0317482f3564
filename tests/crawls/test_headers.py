"""Headers as real servers send them."""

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
