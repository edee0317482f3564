"""scope=site, and the commands that read boundaries from a store."""

from urllib.parse import urlsplit

import pytest

from support.cli import wait_until
from support.server import Reply, redirect
from support.webs import addresses, link, mixed, shared_host, themed_site

SITE = {"scope": "site", "allow": r"^http://127\."}


def publish(web, *servers):
    for url, reply in web.items():
        server = next(server for server in servers if url.startswith(server.url()))
        server.routes[urlsplit(url).path] = reply


@pytest.fixture
def neighbours(serve):
    """A server, and three sites on it with one theme and links between them."""
    server = serve({})
    urls = addresses(120, server.url())
    sites = [themed_site(name, urls[n::3]) for n, name in enumerate(["Acme", "Zenith", "Orbit"])]
    publish(mixed(*sites), server)
    return server, *sites


def home(site):
    return next(iter(site))


def test_a_crawl_stops_at_the_boundary_in_every_run(neighbours, sitevec_on_each_store):
    (server, acme, _, _), sitevec = neighbours, sitevec_on_each_store
    for _ in range(2):
        server.hits.clear()
        sitevec.crawl(home(acme), **SITE)
        assert sorted(sitevec.features()) == sorted(acme)
        (outside,) = sitevec.query("SELECT count(*) FROM versions WHERE outside = 1")[0]
        assert 0 < outside <= len(acme) // 5
        assert len(server.paths()) == len(acme) + outside


def test_seeds_of_two_sites_keep_both_across_a_kill_and_with_workers(neighbours, sitevec):
    server, acme, zenith, _ = neighbours
    seeds = [home(acme), home(zenith)]
    with server.stalling(after=40):
        crawl = sitevec.start_crawl(seeds, **SITE)
        wait_until(lambda: sitevec.page_count() > 15)
        crawl.kill()
        crawl.wait()
    sitevec.crawl(seeds, workers=2, **SITE)
    assert sitevec.urls() == sorted(acme | zenith)
    assert sitevec.query("SELECT count(*) FROM runs") == [(1,)]


def test_a_site_is_followed_to_its_other_host_and_no_further(serve, sitevec):
    first, second, third = servers = [serve({}, address=f"127.0.0.{n}") for n in (1, 2, 3)]
    acme = themed_site("Acme", addresses(20, first.url(), second.url()), shape="home link")
    zenith = themed_site("Zenith", addresses(20, third.url()), shape="home link")
    publish(mixed(acme, zenith), *servers)
    sitevec.crawl(home(acme), **SITE)
    assert sitevec.urls() == sorted(acme)
    assert 0 < len(third.paths()) <= 4


def test_a_crawl_from_a_home_page_stays_in_its_owners_folder(serve, sitevec_on_each_store):
    server, sitevec = serve({}), sitevec_on_each_store
    portal, *owners = shared_host(server.url(), server.url("/people/") + "{}/{}")
    for site in (portal, *owners):
        publish(site, server)
    wanted = owners[3] | owners[8]
    sitevec.crawl([home(owners[3]), home(owners[8])], **SITE)
    assert sitevec.urls() == sorted(wanted)
    assert len(server.paths()) <= len(wanted) + 1  # the portal, which both link to


def test_a_crawl_from_a_portal_leaves_out_the_sites_that_it_lists(serve, sitevec):
    server = serve({})
    portal, *owners = shared_host(server.url(), server.url() + "{}/{}", owners=35)
    for site in (portal, *owners):
        publish(site, server)
    sitevec.crawl(home(portal), **SITE)
    assert sitevec.urls() == sorted(portal)


def test_a_dead_end_behind_a_redirect_is_inside(serve, sitevec):
    server = serve({"/old": redirect("/licence"), "/licence": "<title>Licence</title>Granted"})
    acme = themed_site("Acme", addresses(12, server.url()))
    acme[list(acme)[-1]] += link("/old")
    publish(acme, server)
    sitevec.crawl(home(acme), **SITE)
    assert sitevec.urls() == sorted([*acme, server.url("/licence")])


def test_a_sitemap_may_be_the_seed(neighbours, sitevec):
    server, acme, _, _ = neighbours
    entries = "".join(f"<url><loc>{url}</loc></url>" for url in acme)
    sitemap = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'
    server.routes["/sitemap.xml"] = Reply(sitemap, headers={"Content-Type": "application/xml"})
    sitevec.crawl(server.url("/sitemap.xml"), **SITE)
    assert sitevec.urls() == sorted(acme)


def test_a_topic_orders_the_crawl_within_the_site(neighbours, sitevec):
    _, acme, _, _ = neighbours
    sitevec.crawl(home(acme), topic="copyright", **SITE)
    assert sitevec.urls() == sorted(acme)


def test_boundary_and_sites_read_a_crawl_of_the_whole_host(neighbours, sitevec):
    _, *sites = neighbours
    sitevec.crawl([home(site) for site in sites])
    lines = sitevec.json("boundary", list(sites[1])[7])
    assert sorted(line["url"] for line in lines) == sorted(sites[1])
    assert all(line.keys() == {"url", "score", "shared"} for line in lines)
    assert all("title:zenith" in line["shared"] for line in lines)
    found = sitevec.json("sites")
    assert sorted(site["pages"] for site in found) == sorted(map(sorted, sites))
    assert all("a common menu" in site["why"] for site in found)
    assert len(sitevec.run("sites", "--groups", "script,resource").stdout.splitlines()) == 1 + 1
    assert "40 of the store's 120 pages" in sitevec.run("boundary", home(sites[0])).stderr
    assert "nearest" in sitevec.run("boundary", home(sites[0]) + "x", status=2).stderr
