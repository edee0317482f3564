import random
from collections import Counter

from support.server import Reply, page, redirect, tree


def test_host_scope_follows_the_seeds_redirect_and_no_further(serve, sitevec):
    elsewhere = serve({"/": page("Elsewhere")}, address="127.0.0.3")
    new = serve(
        {"/": page("New", "/a", "/away", elsewhere.url()), "/a": page("A")}, address="127.0.0.2"
    )
    new.routes["/away"] = redirect(elsewhere.url())
    old = serve({"/": redirect(new.url())})
    sitevec.crawl(old.url())
    assert sitevec.urls() == [new.url(), new.url("/a")]
    assert sitevec.causes("skipped") == {"redirects out of scope": 1}
    assert elsewhere.hits == []


def test_path_scope_is_the_folder_that_the_seed_turns_out_to_be(serve, sitevec):
    site = serve(
        {
            "/docs": redirect("/docs/"),
            "/docs/": page("Docs", "a", "deep/b", "../blog", "/docs-old/"),
            "*": page("Any"),
        }
    )
    sitevec.crawl(site.url("/docs"), scope="path")
    assert sitevec.paths() == ["/docs/", "/docs/a", "/docs/deep/b"]


def test_web_scope_with_allow_and_deny(serve, sitevec):
    other = serve({"*": page("Other")}, address="127.0.0.2")
    links = [
        "/keep/1",
        "/keep/secret",
        "/drop",
        other.url("/keep/2"),
        other.url("/drop"),
        "/keep/r",
    ]
    site = serve({"/": page("Home", *links), "/keep/r": redirect("/drop"), "*": page("Any")})
    sitevec.crawl(site.url(), scope="web", allow=r"^http://127\..*/keep/", deny="secret")
    assert sitevec.urls() == sorted([site.url(), site.url("/keep/1"), other.url("/keep/2")])
    assert "/drop" not in site.paths() + other.paths()


def test_max_pages_is_exact_and_counts_only_pages(serve, sitevec_on_each_store):
    routes = tree(200)
    for number in range(3, 200, 3):
        del routes[f"/p{number}"]
    site = serve(routes)
    sitevec_on_each_store.crawl(site.url(), max_pages=37)
    assert len(sitevec_on_each_store.urls()) == len(site.paths(200)) == 37


def test_a_capped_crawl_watches_the_same_pages_and_a_higher_cap_goes_further(serve, sitevec):
    chance = random.Random(0)
    pages = tree(400, fanout=9)
    site = serve({"*": lambda hit: Reply(pages.get(hit.path, ""), delay=chance.random() / 20)})
    sitevec.crawl(site.url(), max_pages=120)
    first = sitevec.paths()
    assert first == sorted(list(pages)[:120])
    sitevec.crawl(site.url(), max_pages=120)
    assert sitevec.paths() == first
    sitevec.crawl(site.url(), max_pages=130)
    assert sitevec.paths() == sorted(list(pages)[:130])


def test_hosts_and_seeds_take_fair_turns(serve, sitevec):
    shared = serve(tree(90, 30, "/a/") | tree(90, 30, "/b/"))
    other = serve(tree(90, 2), address="127.0.0.2")
    sitevec.crawl([shared.url("/a/"), shared.url("/b/"), other.url()], max_pages=40)
    taken = Counter(path[:3] for path in shared.paths())
    assert len(shared.paths()) + len(other.paths()) == 40
    assert min(len(shared.paths()), len(other.paths())) >= 8
    assert abs(taken["/a/"] - taken["/b/"]) <= 1


def test_a_host_keeps_its_share_while_the_worker_is_busy_with_another(serve, sitevec):
    many = tree(90, 89)
    first = serve(many | {"/busy": page("Busy", *many)})
    other = serve(many | {"/": Reply(many["/"], delay=0.5)}, address="127.0.0.2")
    pipelines = {"support.faults.FaultyPipeline": 1, "sitevec.crawler.pipelines.VectorPipeline": 2}
    settings = {"ITEM_PIPELINES": pipelines, "SITEVEC_STAND_INS": False}
    sitevec.crawl([first.url("/busy"), other.url()], max_pages=40, settings=settings)
    assert len(first.paths()) + len(other.paths()) == 40
    assert min(len(first.paths()), len(other.paths())) >= 8


def test_max_pages_per_host(serve, sitevec):
    sites = [serve(tree(50), address=f"127.0.0.{number}") for number in (1, 2)]
    sitevec.crawl([site.url() for site in sites], max_pages_per_host=7)
    assert [len(site.paths()) for site in sites] == [7, 7]
    assert "past max_pages_per_host" in sitevec.causes("skipped")


def test_max_depth_follows_the_shortest_way_even_if_it_is_the_slowest(serve, sitevec):
    site = serve(
        {
            "/": page("Home", "/slow", "/1"),
            "/slow": Reply(page("Slow", "/x"), delay=1.5),
            "/1": page("One", "/2"),
            "/2": page("Two", "/x"),
            "/x": page("X", "/y"),
            "/y": page("Y", "/z"),
            "/z": page("Z"),
        }
    )
    sitevec.crawl(site.url(), max_depth=3)
    assert sitevec.paths() == ["/", "/1", "/2", "/slow", "/x", "/y"]
    assert sitevec.causes("skipped") == {"past max_depth": 1}


def test_one_request_at_a_time_fetches_the_same_pages_in_the_same_order(serve, new_sitevec):
    chance, pages = random.Random(1), tree(60, 3)

    def jittery(hit):
        return Reply(pages.get(hit.path, ""), delay=chance.random() / 30)

    sites = [serve({"*": jittery}, address=f"127.0.0.{number}") for number in (1, 2, 3)]
    orders = []
    for _ in range(2):
        seeds = [site.url() for site in sites]
        new_sitevec().crawl(seeds, max_pages=25, settings={"CONCURRENT_REQUESTS": 1})
        hits = sorted((hit.at, site.host, hit.path) for site in sites for hit in site.hits)
        orders.append([hit[1:] for hit in hits])
        assert sorted(len(site.paths()) for site in sites) == [8, 8, 9]
        for site in sites:
            site.hits.clear()
    assert orders[0] == orders[1]


def test_scrapys_depth_limit_holds_and_settings_without_effect_are_named(serve, sitevec):
    site = serve({"/": page("Home", "/a"), "/a": page("A", "/b"), "/b": page("B")})
    settings = {"DEPTH_LIMIT": 1, "JOBDIR": "job"}
    lines = sitevec.crawl(site.url(), settings=settings).stderr.splitlines()
    assert sitevec.paths() == ["/", "/a"]
    assert [line.split()[1] for line in lines if "no effect" in line] == ["JOBDIR"]
