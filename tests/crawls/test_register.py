"""A list of organisations: each line is accounted for, and its site is found."""

from sitevec.features import open_store

from support.cli import wait_until
from support.server import Reply, closed_port, page, redirect, tree

ONE_TRY = {"RETRY_TIMES": 0}


def saved(sitevec, cells):
    path = sitevec.folder / "list.csv"
    path.write_text("Name,Website\n" + "".join(f'n{n},"{c}"\n' for n, c in enumerate(cells, 2)))
    return str(path)


def outcomes(records):
    return [(each["outcome"], each["pages"]) for each in records]


def rows(sitevec, **options):
    with open_store(sitevec.store) as store:
        return list(store.matrix(**options).rows)


def test_each_line_is_accounted_for_in_every_run(serve, sitevec_on_each_store):
    sitevec = sitevec_on_each_store
    mill, shop = (serve({"/": page(n, "/a"), "/a": page(f"{n} too")}) for n in ("Mill", "Shop"))
    alias = serve({"/": redirect(mill.url())})
    nginx = serve({"/": "<title>Welcome to nginx!</title><h1>Welcome to nginx!</h1>"})
    market = serve(
        {"/": page("Market"), "/shops/oak/": page("Oak", "/", "x"), "/shops/oak/x": page("X")}
    )
    dead = f"http://127.0.0.1:{closed_port()}/"
    cells = [mill.url(), "n/a", f"http://ann:hunter2@{shop.host}/", alias.url(), "", dead]
    cells += [mill.url("/#top"), nginx.url(), "ftp://ann:hunter2@a.test", market.url("/shops/oak/")]
    listed = saved(sitevec, cells)
    summary = sitevec.crawl(listed, settings=ONE_TRY).stderr
    assert "10 lines (3 stored, 2 same_site, 2 failed, 3 invalid)" in summary
    first, first_rows = sitevec.json("seeds"), rows(sitevec, by="seed")
    assert [(r["line"], r["labels"]) for r in first] == [
        (n, {"Name": f"n{n}"}) for n in range(2, 12)
    ]
    assert outcomes(first) == [
        *[("stored", 2), ("invalid", 0), ("stored", 2), ("same_site", 0), ("invalid", 0)],
        *[("failed", 0), ("same_site", 0), ("failed", 0), ("invalid", 0), ("stored", 2)],
    ]
    assert (first[3]["url"], first[3]["cause"]) == (mill.url(), "same site as line 2")
    assert "refused" in first[5]["cause"]
    assert "default page" in first[7]["cause"]
    assert {(r["seed"], r["pages"], r["last_seen"]) for r in first_rows} == {
        (r["seed"], r["pages"], r["last_seen"]) for r in first if r["outcome"] == "stored"
    }
    assert "hunter2" not in str(sitevec.query("SELECT * FROM seed_lines"))

    # The shop dies. Times are given to the second, so the first run is made older.
    for _ in range(2):
        shop.routes["/"] = shop.routes["/a"] = Reply(status=500)
        sitevec.crawl(listed, settings=ONE_TRY)
    sitevec.query(
        "UPDATE run_starts SET started_at = started_at + 100 * run WHERE run > 1 RETURNING run"
    )
    third, third_rows = sitevec.json("seeds"), rows(sitevec)
    assert outcomes(third)[:3] == [("stored", 2), ("invalid", 0), ("failed", 0)]
    assert third[0]["last_seen"] > first[0]["last_seen"]
    assert third[2]["last_seen"] == first[2]["last_seen"]
    assert (sitevec.json("seeds", "--run", 1), rows(sitevec, by="seed", run=1)) == (
        first,
        first_rows,
    )
    assert {r["seed"] for r in rows(sitevec, by="seed", since=2)} == {mill.url(), cells[-1]}
    assert len(sitevec.json("pages", "--run", 2, "--since", 2)) == len(third_rows) - 2
    assert len(sitevec.query("SELECT * FROM seed_lines")) == len(cells)

    sitevec.run("seeds", "--failed", "-o", "retry.csv")
    shop.routes["/"] = page("Shop")
    sitevec.crawl(str(sitevec.folder / "retry.csv"), settings=ONE_TRY)
    assert [(r["labels"]["Name"], r["outcome"]) for r in sitevec.json("seeds")] == [
        *[("n4", "stored"), ("n7", "failed"), ("n9", "failed")]
    ]
    sitevec.run("forget", "--keep", 2)
    assert (sitevec.json("seeds", "--run", 3), rows(sitevec, run=3)) == (third, third_rows)

    sitevec.run("remove", "--match", market.host, "--yes")
    *others, erased = sitevec.json("seeds", "--run", 3)
    assert others == third[:-1]
    assert (erased["line"], erased["cause"], erased["labels"]) == (11, "removed by request", {})
    assert market.host not in str(sitevec.query("SELECT * FROM seed_lines"))


def test_an_unfinished_run_has_pending_lines_and_resumes(serve, sitevec):
    quick, slow = serve({"/": page("Quick")}), serve({"/": Reply(page("Slow"), delay=60)})
    crawl = sitevec.start_crawl(saved(sitevec, [quick.url(), slow.url()]))
    wait_until(sitevec.page_count)
    crawl.kill()
    crawl.wait()
    assert outcomes(sitevec.json("seeds")) == [("stored", 1), ("pending", 0)]
    slow.routes["/"] = page("Slow")
    sitevec.crawl(saved(sitevec, ["?", quick.url(), slow.url()]))
    assert outcomes(sitevec.json("seeds", "--run", 1)) == [("invalid", 0), *[("stored", 1)] * 2]


def test_the_site_behind_a_cell_is_found(serve, tls, sitevec_on_each_store):
    sitevec = sitevec_on_each_store
    secure = serve({"/": page("Secure", "/a"), "/a": page("Secure too")}, tls=tls)
    routes = {
        "http://plain.test/": page("Plain", "/a"),
        "http://plain.test/a": page("Plain too"),
        "http://www.old.test/": page("Old"),
        "http://loop.test/": redirect("https://loop.test/"),
        "http://www.loop.test/": page("Loop"),
        "http://market.test/shops/oak/": page("Oak"),
        "http://market.test/shops/elm/": page("Elm"),
        "http://shy.test/robots.txt": "User-agent: *\nDisallow: /",
        "http://typed.test/": page("Typed"),
        "http://login.test/": page("Login"),
    }
    alive = {url.split("/")[2] for url in routes}

    def elsewhere(hit):
        return Reply(status=404 if hit.path.split("/")[2] in alive else 502)

    proxy = serve(routes | {"**": elsewhere})
    proxy.tunnels["www.secure.test"] = secure.server_port
    cells = ["plain.test", "secure.test", "old.test", "loop.test", "market.test/shops/oak/"]
    cells += ["market.test/shops/elm/", "www.plain.test", "shy.test", "dead.test"]
    cells += ["https://typed.test", "ann:hunter2@login.test"]
    settings = {"SITEVEC_PROXY": proxy.origin, "DOWNLOAD_VERIFY_CERTIFICATES": False}
    settings |= {"DOWNLOAD_DELAY": 0, **ONE_TRY}
    sitevec.crawl(saved(sitevec, cells), settings=settings, max_pages_per_seed=2)
    assert [(r["url"], r["outcome"], r["pages"]) for r in sitevec.json("seeds")] == [
        ("http://plain.test/", "stored", 2),
        ("https://www.secure.test/", "stored", 2),
        ("http://www.old.test/", "stored", 1),
        ("http://www.loop.test/", "stored", 1),
        ("http://market.test/shops/oak/", "stored", 1),
        ("http://market.test/shops/elm/", "stored", 1),
        ("http://plain.test/", "same_site", 0),
        ("http://shy.test/", "failed", 0),
        ("https://dead.test/", "failed", 0),
        ("https://typed.test/", "failed", 0),
        ("https://login.test/", "failed", 0),
    ]
    asked = [hit.path for hit in proxy.hits]
    assert len([path for path in asked if "dead.test" in path]) == 4
    assert {path for path in asked if "typed" in path or "login" in path} == {
        *("typed.test:443", "login.test:443")
    }
    assert "http://shy.test/" not in asked
    assert sum(sitevec.causes("failed").values()) == len(sitevec.json("urls", "--failed")) == 3


def test_a_site_goes_to_the_first_line_that_leads_there_even_if_that_is_slow(serve, sitevec):
    site, quick = serve(tree(20, 2), delay=0.2), serve({})

    def late(hit):
        wait_until(lambda: sitevec.page_count() >= 3)
        return redirect(site.url())

    slow, quick.routes["/"] = serve({"/": late}), redirect(site.url())
    sitevec.crawl([slow.url(), quick.url()], max_pages_per_seed=9)
    assert outcomes(sitevec.json("seeds")) == [("stored", 9), ("same_site", 0)]
    assert sitevec.page_count() == 9


def test_entrances_are_followed_as_redirects(serve, sitevec):
    a, b, c = (serve({"/": page(name, "/a"), "/a": page(f"{name} too")}) for name in "ABC")
    chooser = '<a href="/de/">Deutsch</a> <a href="/en/">English</a>'
    entrances = [
        serve({"/": f'<script>location.href = "{a.url()}"</script>'}),
        serve({"/": f'<meta http-equiv="refresh" content="3; url={b.url()}">We have moved.'}),
        serve({"/": f'<frameset rows="100%"><frame src="{c.url()}"></frameset>'}),
        serve(
            {
                "/": chooser,
                "/en/": page("Hello", "/de/", "a"),
                "/en/a": page("More"),
                "/de/": page("Hallo"),
            }
        ),
    ]
    sitevec.crawl([each.url() for each in entrances], max_pages_per_seed=3)
    homes = [a.url(), b.url(), c.url(), entrances[3].url("/en/")]
    assert [(r["url"], r["pages"]) for r in sitevec.json("seeds")] == [(url, 2) for url in homes]
