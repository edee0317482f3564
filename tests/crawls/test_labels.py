"""A spreadsheet's other cells reach the row of every page that descends from their seed."""

from support.exports import matrix_of
from support.server import Reply, page, redirect, word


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


def test_a_list_of_pages_on_one_host_and_a_run_of_those_that_are_due(serve, sitevec):
    routes, kinds = {}, {}
    for n in range(60):
        path = f"/moved/{n}" if n % 6 == 0 else f"/{n}"
        routes |= {f"/{n}": redirect(path), path: page(word(n), f"/child{n}")}
        routes[f"/child{n}"] = page(word(100 + n))
        kinds |= dict.fromkeys([path, f"/child{n}"], n)
    site = serve(routes)
    seeds = write_seeds(sitevec, {site.url(f"/{n}"): word(n) for n in range(60)})
    sitevec.crawl(seeds)
    expected = {site.url(path): (site.url(f"/{n}"), word(n)) for path, n in kinds.items()}
    assert labelled(sitevec) == expected

    site.routes |= {"/child6": page(word(106), "/new"), "/new": page("New")}
    sitevec.crawl(seeds, revisit="due")
    assert labelled(sitevec) == expected | {site.url("/new"): expected[site.url("/child6")]}
