import json
import random

import pytest

from sitevec.crawler import crawl
from sitevec.features import open_store

from support.cli import wait_until
from support.server import Reply, redirect
from support.topics import SUBJECTS, Magazine, article, prose

MAGAZINE = Magazine()
BIRDS = MAGAZINE.paths["birds"]
OTHERS = [paths[0] for subject, paths in MAGAZINE.paths.items() if subject != "birds"]


def urls(site, paths):
    return " ".join(map(site.url, paths))


def exported(sitevec, *options):
    sitevec.run("export", "out", *options)
    rows = map(json.loads, (sitevec.folder / "out/rows.jsonl").read_text().splitlines())
    return {"/" + row["url"].split("/", 3)[3]: row["relevance"] for row in rows}


def test_a_topic_is_crawled_first_and_can_be_exported_alone(serve, sitevec_on_each_store):
    site, sitevec = serve(MAGAZINE.routes), sitevec_on_each_store
    crawled = sitevec.crawl(site.url(BIRDS[0]), topic="birds nests", max_pages=60)

    assert MAGAZINE.share("birds", site.paths()[:32]) >= 0.6  # one page in five is on birds
    assert "Estimated harvest rate" in crawled.stderr
    relevant = exported(sitevec, "--min-relevance", "0.5")
    assert sorted(relevant) == sorted(BIRDS)
    assert all(0.5 <= relevance <= 1 for relevance in relevant.values())


def test_relevance_is_to_the_latest_topic_and_earlier_runs_keep_theirs(
    serve, sitevec_on_each_store
):
    site, sitevec, trains = serve(MAGAZINE.routes), sitevec_on_each_store, MAGAZINE.paths["trains"]
    sitevec.crawl(site.url(BIRDS[0]), topic="birds", max_pages=30)
    first = exported(sitevec)
    for _ in range(2):
        sitevec.crawl(site.url(trains[0]), topic="trains", max_pages=30)
    latest = exported(sitevec, "--min-relevance", "0.5")
    assert len(latest) > 10
    assert not set(latest) & set(BIRDS)
    assert exported(sitevec, "--run", 1) == first

    sitevec.crawl(site.url(), max_pages=1)
    sitevec.run("forget", "--keep", 1)
    assert exported(sitevec, "--min-relevance", "0.5") == latest
    assert sitevec.query("SELECT DISTINCT run FROM ratings ORDER BY run") == [(1,), (3,)]


def test_from_a_home_page_in_another_language(serve, sitevec):
    words = "птица птицы перо гнездо крыло клюв перелёт яйцо песня стая"
    magazine = Magazine(subjects=SUBJECTS | {"birds": words}, language="ru")
    site = serve(magazine.routes)
    sitevec.crawl(site.url(), topic="птицы и гнёзда", max_pages=32)
    assert magazine.share("birds", site.paths()) >= 0.65


def test_worker_processes_share_what_they_learn(serve, sitevec):
    sites = [serve({}, address=f"127.0.0.{number}") for number in (1, 2, 3)]
    magazine = Magazine(origin_of=lambda path: sites[int(path[2:]) % 3].origin)
    for site in sites:
        site.routes = magazine.routes
    seed = magazine.paths["trains"][0]
    sitevec.crawl(
        sites[int(seed[2:]) % 3].url(seed),
        topic="train railway",
        scope="web",
        allow=r"^http://127\.",
        max_pages=32,
        workers=2,
    )
    assert all(site.paths() for site in sites)
    assert sitevec.query("SELECT count(*), max(id) FROM topic_lessons") == [(32, 32)]


def test_min_relevance_ends_the_crawl_when_the_topic_runs_dry(serve, sitevec):
    site = serve(MAGAZINE.routes)
    sitevec.crawl(site.url(BIRDS[0]), topic="birds", min_relevance=0.2)
    assert len(set(site.paths()) & set(BIRDS)) >= 27
    assert len(site.paths()) <= 75
    assert sitevec.causes("skipped")["below min_relevance"] > 0


def test_min_relevance_allows_a_short_search_for_the_first_relevant_page(serve, sitevec):
    site = serve(MAGAZINE.routes)
    sitevec.crawl(site.url(), topic="volcanoes", min_relevance=0.5)
    assert 50 <= len(site.paths()) < 60


def test_unwanted_words_turn_the_crawl_away(serve, new_sitevec):
    hunting = "bird rifle hunter shot dog cartridge season decoy"
    magazine = Magazine(subjects=SUBJECTS | {"hunting": hunting})
    shares = []
    for arguments in ({}, {"avoid": "rifles hunters"}):
        site, sitevec = serve(magazine.routes), new_sitevec()
        sitevec.crawl(site.url(), topic="bird", max_pages=40, **arguments)
        shares.append(magazine.share("hunting", site.paths()))
    assert shares[1] < shares[0] / 2
    assert not set(exported(sitevec, "--min-relevance", "0.5")) & set(magazine.paths["hunting"])


def test_tunnels_through_pages_that_are_off_topic(serve, sitevec):
    def step(subject, *links):
        anchors = "".join(f'<a href="{link}">more</a> ' for link in links)
        return article("Page", f"<p>{prose(subject, 200)} {anchors}</p>")

    routes = {f"/x{n}": step("money", *(f"/x{3 * n + k}" for k in (1, 2, 3))) for n in range(400)}
    routes |= {"/start": step("birds", "/t1"), "/t1": step("money", "/t2")}
    routes |= {"/t2": step("money", "/t3"), "/t3": step("birds")}
    site = serve(routes)
    sitevec.crawl([site.url("/start"), site.url("/x0")], topic="birds", max_pages=16)
    assert "/t3" in site.paths()


def test_a_sitemap_is_read_best_first_and_redirects_keep_their_evidence(serve, sitevec):
    names = [f"/{subject}/{n}" for n in range(40) for subject in ("money", "trains", "birds")]
    texts = {name: prose(name.split("/")[1], chance=random.Random(name)) for name in names}
    site = serve({f"{name}/": article("Page", f"<p>{text}</p>") for name, text in texts.items()})
    site.routes |= {name: redirect(f"{name}/") for name in names}
    entries = "".join(f"<url><loc>{site.url(name)}</loc></url>" for name in names)
    sitemap = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'
    site.routes["/sitemap.xml"] = Reply(sitemap, headers={"Content-Type": "application/xml"})
    sitevec.crawl(site.url("/sitemap.xml"), topic="birds", max_pages=20, min_relevance=0.3)
    assert [path[:7] for path in sitevec.paths()] == ["/birds/"] * 20
    assert sum(path in names for path in site.paths()) < 30


def test_pages_that_turn_out_to_be_stand_ins_add_nothing_to_the_harvest(serve, sitevec):
    copies = {f"/birds/{n}": article("Birds", f"<p>{prose('birds')}</p>") for n in range(30)}
    links = "".join(f'<a href="{path}">birds</a>' for path in copies)
    site = serve({"/": article("Trains", f"<p>{prose('trains')}</p>{links}"), **copies})
    crawled = sitevec.crawl(site.url(), topic="birds", max_pages=40)
    (relevance,) = exported(sitevec).values()
    assert f"Estimated harvest rate: {relevance:.0%}." in crawled.stderr


@pytest.mark.parametrize("by_examples", [False, True])
def test_a_killed_crawl_and_a_second_run_find_the_same_as_one_run(serve, new_sitevec, by_examples):
    site, whole, killed = serve(MAGAZINE.routes), new_sitevec(), new_sitevec()
    examples = {"examples": urls(site, BIRDS[:3]), "counterexamples": urls(site, OTHERS)}
    arguments = {"max_pages": 40, **(examples if by_examples else {"topic": "bird"})}
    whole.crawl(site.url(BIRDS[0]), **arguments)
    expected = pytest.approx(exported(whole), abs=1e-4)

    stall = site.paths()[20]
    site.routes[stall], site.hits = Reply(delay=60), []
    process = killed.start_crawl(site.url(BIRDS[0]), **arguments)
    wait_until(lambda: stall in site.paths())
    process.kill()
    process.wait()
    site.routes = MAGAZINE.routes
    assert 0 < killed.page_count() < 40
    killed.crawl(site.url(BIRDS[0]), **arguments)
    assert exported(killed) == expected

    whole.crawl(site.url(BIRDS[0]), **arguments)
    assert exported(whole) == expected


def test_examples_steer_a_crawl_that_has_no_words_and_no_seeds(serve, sitevec_on_each_store):
    site, sitevec = serve(MAGAZINE.routes), sitevec_on_each_store
    hidden = article("Trains", f'<p>{prose("trains", 300)}</p><a href="/behind">more</a>')
    site.routes = site.routes | {"/old": redirect(BIRDS[0]), "/moved": redirect("/hidden")}
    site.routes |= {"/hidden": hidden, "/behind": hidden}
    examples = "\n".join(["url", *map(site.url, ["/old", *BIRDS[1:4], "/lost"]), "n/a"])
    (sitevec.folder / "wanted.csv").write_text(examples)
    unwanted = urls(site, [*OTHERS, "/moved", "/gone"]).replace("//", "//ann:hunter2@")
    arguments = {"examples": "wanted.csv", "counterexamples": unwanted, "max_pages": 30}
    said = sitevec.crawl(None, "-o", "pages.jsonl", workers=2, **arguments).stderr

    relevance = exported(sitevec)
    assert len(relevance) == len((sitevec.folder / "pages.jsonl").read_text().splitlines()) == 30
    assert [relevance[path] for path in BIRDS[:4]] == [1] * 4
    harvest = MAGAZINE.share("birds", relevance)
    assert harvest >= 0.7  # one page in five is on birds
    estimate = sum(relevance.values()) / 30
    assert estimate == pytest.approx(harvest, abs=0.1)
    others = (30 * estimate - 4) / 26
    assert f"harvest rate: {estimate:.0%}, or {others:.0%} without the 4 examples." in said
    assert "/hidden" in site.paths()
    assert "/hidden" not in relevance
    assert "/behind" not in site.paths()
    assert f"Example {site.url('/lost')} was not used: HTTP 404." in said
    assert f"Counter-example {site.url('/gone')} was not used: HTTP 404." in said
    assert "examples: left out 1 line with no address" in said
    assert "hunter2" not in said + str(sitevec.query("SELECT arguments FROM runs"))


def test_a_counterexample_that_the_crawl_meets_is_a_row_whose_links_are_not_followed(
    serve, sitevec
):
    def about(subject, *links):
        anchors = "".join(f'<a href="{link}">more</a>' for link in links)
        return article(subject, f"<p>{prose(subject, 300)}</p>{anchors}")

    site = serve({"/": about("birds", "/met"), "/met": about("trains", "/behind")})
    sitevec.crawl(site.url(), counterexamples=site.url("/met"))
    assert exported(sitevec) == {"/": 1, "/met": 0}
    assert "/behind" not in site.paths()


@pytest.mark.parametrize(
    "arguments",
    [{"min_relevance": 0.2}, {"scope": "site", "max_pages": 32}, {"max_pages_per_seed": 32}],
)
def test_examples_from_another_host_are_learned_from_but_not_crawled(serve, sitevec, arguments):
    site, other = serve(MAGAZINE.routes), serve(Magazine(size=9).routes, address="127.0.0.2")
    paths = Magazine(size=9).paths
    wanted, unwanted = paths["birds"][:4], [paths[name][0] for name in ("trains", "money")]
    given = {"examples": urls(other, wanted), "counterexamples": urls(other, unwanted)}
    sitevec.crawl(site.url(), **given, **arguments)
    assert sorted(other.paths()) == sorted(wanted + unwanted)
    assert all(url.startswith(site.origin) for url in sitevec.urls())
    assert len(sitevec.urls()) <= (75 if "min_relevance" in arguments else 32)
    assert len(set(sitevec.paths()) & set(BIRDS)) >= 16


@pytest.mark.parametrize("wanted", ["topic", "examples", "topic examples"])
def test_counterexamples_rule_out_pages_that_are_like_the_wanted_ones(serve, tmp_path, wanted):
    hunting = "bird rifle hunter wing shot dog feather cartridge season decoy"
    magazine = Magazine(subjects=SUBJECTS | {"hunting": hunting})
    site, birds, store = serve(magazine.routes), magazine.paths["birds"], str(tmp_path / "a.db")
    given = {"topic": "bird", "examples": [site.url(path) for path in birds[:3]]}
    unwanted = [site.url(path) for path in magazine.paths["hunting"][:3]]
    arguments = {name: given[name] for name in wanted.split()}
    crawl(site.url(), store=store, counterexamples=unwanted, max_pages=70, **arguments)
    with open_store(store) as opened:
        rows = opened.matrix(min_relevance=0.5).rows
    relevant = {row["url"].removeprefix(site.origin) for row in rows}
    assert len(relevant & set(birds)) >= 25
    assert not relevant & set(magazine.paths["hunting"])


def test_a_crawl_whose_examples_all_fail_gives_no_estimate(serve, sitevec):
    site = serve(MAGAZINE.routes)
    said = sitevec.crawl(site.url(), examples=site.url("/lost"), max_pages=5).stderr
    assert "No example could be read" in said
    assert "harvest" not in said


def test_a_schedule_takes_examples_but_not_their_passwords(serve, sitevec):
    site = serve(MAGAZINE.routes)
    add = "schedule", "add", "birds", "--every", "1d", "-a", "max_pages=8", "-a"
    secret = site.url(BIRDS[0]).replace("//", "//ann:hunter2@")
    assert "examples holds a secret" in sitevec.run(*add, f"examples={secret}", status=2).stderr
    sitevec.run(*add, f"examples={urls(site, BIRDS[:2])}")
    sitevec.run("schedule", "run", "--once")
    assert len(exported(sitevec)) == 8


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"topic": "2024 !"}, "at least one word"),
        ({"topic": "birds", "avoid": "Birds"}, "in both topic and avoid"),
        ({"examples": "missing.txt"}, "examples: 'missing.txt' is no file that exists"),
        ({"examples": "127.0.0.1:1", "counterexamples": "127.0.0.1:1"}, "in both examples and"),
    ],
)
def test_a_topic_that_cannot_work_is_refused(serve, sitevec, arguments, message):
    site = serve({})
    assert message in sitevec.crawl(site.url(), status=2, **arguments).stderr
    assert not site.hits
