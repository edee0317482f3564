import gzip

from support.server import Reply, page, redirect


def served_as(content_type, body):
    return Reply(body, headers={"Content-Type": content_type})


def urlset(*urls):
    entries = "".join(f"<url><loc>{url}</loc></url>" for url in urls)
    return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'


def listed_site(serve, outside):
    site = serve({"*": page("Any")})
    maps = [
        site.url("/a.xml.gz"),
        site.url("/b.txt"),
        site.url("/index.xml"),
        outside.url("/c.xml"),
    ]
    index = "".join(f"<sitemap><loc>{url}</loc></sitemap>" for url in maps)
    feeds = "".join(
        f'<link rel="alternate" type="application/{kind}+xml" href="/{kind}">'
        for kind in ("rss", "atom")
    )
    site.routes |= {
        "/": page("Home", head=feeds),
        "/robots.txt": served_as("text/plain", f"Sitemap: {site.url('/index.xml')}\n"),
        "/index.xml": served_as("text/xml", f"<sitemapindex>{index}</sitemapindex>"),
        "/a.xml.gz": served_as(
            "application/gzip",
            gzip.compress(urlset(site.url("/from-gzip"), outside.url()).encode()),
        ),
        "/b.txt": served_as("text/plain", f"{site.url('/from-text')}\r\n"),
        "/rss": served_as(
            "application/rss+xml",
            f"<rss><channel><item><link>{site.url('/from-rss')}</link></item></channel></rss>",
        ),
        "/atom": served_as(
            "application/atom+xml",
            '<feed xmlns="http://www.w3.org/2005/Atom"><entry><link href="/from-atom"/></entry></feed>',
        ),
    }
    return site


def test_sitemaps_and_feeds_lead_to_unlinked_pages_within_scope(serve, sitevec):
    outside = serve({}, address="127.0.0.2")
    sitevec.crawl(listed_site(serve, outside).url())
    assert sitevec.paths() == ["/", "/from-atom", "/from-gzip", "/from-rss", "/from-text"]
    assert outside.hits == []


def test_a_sitemap_or_feed_can_be_the_seed(serve, sitevec):
    site = listed_site(serve, serve({}, address="127.0.0.2"))
    sitevec.crawl([site.url("/index.xml"), site.url("/rss")], settings={"SITEVEC_DISCOVERY": False})
    assert sitevec.paths() == ["/from-gzip", "/from-rss", "/from-text"]


def test_a_sitemap_past_the_size_limit_is_refused(serve, sitevec):
    bomb = gzip.compress(b"<urlset>" + b" " * 60 * 2**20)
    site = serve({"/": page("Home"), "/map.gz": served_as("application/gzip", bomb)})
    sitevec.crawl([site.url(), site.url("/map.gz")])
    assert list(sitevec.causes("failed").values()) == [1]


def test_a_feed_is_read_again_when_its_page_is_unchanged(serve, sitevec):
    site = listed_site(serve, serve({}, address="127.0.0.2"))
    sitevec.crawl(site.url())
    site.routes["/rss"].body = site.routes["/rss"].body.replace("from-rss", "news")
    sitevec.crawl(site.url())
    assert "/" in site.paths(304)
    assert "/news" in sitevec.paths()


def test_a_page_that_was_named_as_a_sitemap_is_still_a_page(serve, sitevec):
    site = serve(
        {
            "/docs": page("Docs", "/later"),
            "/later": page("Later", "/", "/map.html"),
            "/sitemap.xml": redirect("/"),
            "*": page("Any"),
        }
    )
    site.routes["/robots.txt"] = Reply(
        f"Sitemap: {site.url('/sitemap.xml')}\nSitemap: {site.url('/map.html')}"
    )
    sitevec.crawl(site.url("/docs"))
    assert sitevec.paths() == ["/", "/docs", "/later", "/map.html"]


def test_the_usual_sitemap_is_tried_when_robots_txt_names_none(serve, sitevec):
    site = serve({"*": page("Any"), "/robots.txt": None, "/sitemap.xml": redirect("/wp.xml")})
    site.routes["/wp.xml"] = served_as("text/xml", urlset(site.url("/orphan")))
    naming = listed_site(serve, serve({}))
    sitevec.crawl([site.url(), naming.url()], settings={"DOWNLOAD_DELAY": 0.1})
    assert min(site.gaps()) >= 0.1
    assert site.url("/orphan") in sitevec.urls()
    assert naming.guesses == []


def test_a_guessed_sitemap_that_is_not_there_is_no_failure(serve, sitevec):
    answers = [None, Reply(status=403), Reply(status=500), page("Home"), redirect("/gone"), Reply()]
    sites = [serve({"/": page(f"Home {n}"), "/sitemap.xml": a}) for n, a in enumerate(answers)]
    forbidding = serve({"/": page("Home"), "/robots.txt": "User-agent: *\nDisallow: /site"})
    sitevec.crawl([site.url() for site in (*sites, forbidding)])
    assert sitevec.causes("failed") == sitevec.causes("skipped") == {}
    assert [site.paths().count("/sitemap.xml") for site in sites] == [1] * len(sites)
    assert forbidding.guesses == []


def test_robots_txt_may_name_a_sitemap_on_another_host(serve, sitevec):
    site, cdn = serve({"*": page("Any")}), serve({"*": page("Other")})
    site.routes["/robots.txt"] = f"Sitemap: {cdn.url('/map.xml')}"
    cdn.routes["/robots.txt"] = f"Sitemap: {cdn.url('/its-own.xml')}"
    cdn.routes["/map.xml"] = served_as("text/xml", urlset(site.url("/orphan"), cdn.url("/page")))
    sitevec.crawl(site.url())
    assert sitevec.urls() == [site.url(), site.url("/orphan")]
    assert cdn.paths() == ["/map.xml"]


def test_delayed_refreshes_next_pages_and_translations_are_links(serve, sitevec):
    head = (
        '<link rel="Next" href="/2"><link rel="alternate" hreflang="de" href="/de">'
        '<link rel="stylesheet" href="/s.css"><link rel="alternate" href="/print">'
        '<meta http-equiv="refresh" content="300; url=/later">'
    )
    site = serve(
        {
            "/": '<title>Manual</title><meta http-equiv="refresh" content="1;url=/v3/">',
            "/v3/": page("Article", head=head),
            "/2": Reply(page("Two"), headers={"Refresh": "5; url=/3"}),
            "/de": page("De", head='<meta name=robots content=nofollow><link rel=next href="/no">'),
            "*": page("Any"),
        }
    )
    sitevec.crawl(site.url())
    assert sitevec.paths() == ["/", "/2", "/3", "/de", "/later", "/v3/"]


def test_a_relative_sitemap_and_a_feed_are_read_after_phps_notices(serve, sitevec):
    notice = "<br />\n<b>Warning</b>: Undefined variable $x in <b>/var/www/a.php</b><br />\n" * 40
    site = serve({"/": page("Home", "/feed"), "/robots.txt": "Sitemap: /map.php", "*": page("Any")})
    site.routes["/map.php"] = f'{notice}<?xml version="1.0"?>{urlset(site.url("/orphan"))}'
    site.routes["/feed"] = f"{notice}<rss><channel><item><link>/news</link></item></channel></rss>"
    sitevec.crawl(site.url())
    assert sitevec.paths() == ["/", "/news", "/orphan"]
