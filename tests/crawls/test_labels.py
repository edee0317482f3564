"""A spreadsheet's other cells reach the row of every page that descends from their seed."""

from support.exports import matrix_of
from support.server import Reply, page, redirect


def write_seeds(sitevec, kinds):
    lines = [f"{url},{kind}" for url, kind in kinds.items()]
    (sitevec.folder / "seeds.csv").write_text("\n".join(["url,kind", *lines]))
    return "seeds.csv"


def labelled(sitevec, **options):
    rows = matrix_of(sitevec.store, **options).rows
    return {row.url: (row.seed, row.labels.get("kind")) for row in rows}


def test_through_redirects_links_and_sitemaps_and_over_runs(serve, sitevec_on_each_store):
    sitevec = sitevec_on_each_store
    shop = serve({"/english/": page("Shop", "/cart"), "/cart": page("Cart"), "/far": page("Far")})
    old = serve({"/": redirect("/go"), "/go": redirect(shop.url("/english/"), 302)})
    news = serve({"/moved": redirect("/story"), "/story": page("Story"), "/listed": page("Listed")})
    news.routes |= {
        "/": page("News", "/moved", shop.url("/english/")),
        "/robots.txt": f"Sitemap: {news.url('/map.xml')}",
        "/map.xml": Reply(
            f"<urlset><url><loc>{news.url('/listed')}</loc></url></urlset>",
            headers={"Content-Type": "application/xml"},
        ),
    }
    sitevec.crawl(write_seeds(sitevec, {news.url(): "news", old.url(): "shop"}), workers=2)
    first = {
        **{news.url(path): (news.url(), "news") for path in ("/", "/story", "/listed")},
        **{shop.url(path): (old.url(), "shop") for path in ("/english/", "/cart")},
    }
    assert labelled(sitevec) == first
    sites = {row.url: (row.title, row.pages) for row in matrix_of(sitevec.store, by="seed").rows}
    assert sites == {news.url(): ("News", 3), old.url(): ("Shop", 2)}

    # The cart is no longer linked, and what it now links to still belongs to its seed.
    shop.routes |= {"/english/": page("Shop"), "/cart": page("Cart", "/far")}
    sitevec.crawl(write_seeds(sitevec, {news.url(): "blog", old.url(): "shop"}))
    assert "/story" in news.paths(304)
    second = {url: (seed, kind.replace("news", "blog")) for url, (seed, kind) in first.items()}
    second[shop.url("/far")] = old.url(), "shop"
    assert labelled(sitevec) == second
    assert labelled(sitevec, run=1) == first

    sitevec.crawl(news.url())
    sitevec.run("forget", "--keep", 1)
    assert labelled(sitevec) == second
    assert len(sitevec.query("SELECT * FROM labels")) == 2


def test_a_resumed_run_takes_the_file_as_it_is_now(serve, sitevec):
    site = serve({f"/{x}/": page(x, f"/{x}1") for x in "ab"} | {"/a1": page("1"), "/b1": page("2")})
    a, b = site.url("/a/"), site.url("/b/")
    seeds = write_seeds(sitevec, {a: "one", b: "two"})
    one_by_one = {"CLOSESPIDER_PAGECOUNT": 1, "DOWNLOAD_DELAY": 0.3}
    sitevec.crawl(seeds, settings=one_by_one)
    assert sitevec.json("status")[0]["runs"][0]["state"] == "interrupted"
    sitevec.crawl(write_seeds(sitevec, {b: "two", a: "three"}))
    assert len(sitevec.json("status")[0]["runs"]) == 1
    assert labelled(sitevec) == {
        **dict.fromkeys([a, site.url("/a1")], (a, "three")),
        **dict.fromkeys([b, site.url("/b1")], (b, "two")),
    }
