import json
import random

import pytest

from support.cli import wait_until
from support.server import Reply, redirect
from support.topics import SUBJECTS, Magazine, article, prose

MAGAZINE = Magazine()
BIRDS = MAGAZINE.paths["birds"]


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
    assert len(set(relevant) ^ set(BIRDS)) <= 3  # of 60 pages, 30 of them on birds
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


def test_a_killed_crawl_and_a_second_run_find_the_same_as_one_run(serve, new_sitevec):
    site, whole, killed = serve(MAGAZINE.routes), new_sitevec(), new_sitevec()
    arguments = {"topic": "bird", "max_pages": 40}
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


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"topic": "2024 !"}, "at least one word"),
        ({"topic": "birds", "avoid": "Birds"}, "in both topic and avoid"),
    ],
)
def test_a_topic_that_cannot_work_is_refused(serve, sitevec, arguments, message):
    site = serve({})
    assert message in sitevec.crawl(site.url(), status=2, **arguments).stderr
    assert not site.hits
