import random

import pytest

from sitevec.crawler.focus.site import SiteStrategy
from sitevec.crawler.frontier.plan import FetchedPage
from sitevec.features import extract
from sitevec.features.base.urls import url_key
from sitevec.features.sites.sketches import SiteTemplate, Sketch, hash_terms
from sitevec.features.upgrades.opening import _connect, migrate, migration_scripts, open_database

from support.topics import prose

HOSTS = [f"http://{name}.test" for name in ("ash", "birch", "cedar", "elm")]


def fetch(host, number, *, menu="/0", style="/plain.css", subject="birds"):
    """Page 0 is the seed. Every page links to the next, on its own host and on another."""
    url, other = f"{host}/{number}", random.Random(f"{host}{number}").choice(HOSTS)
    html = (
        f'<link rel=stylesheet href="{style}"><title>Notes</title>'
        f'<nav><a href="{menu}">Home</a></nav><p>{prose(subject, 200)}</p>'
        f'<p><a href="/{number + 1}">Next</a> <a href="{other}/{number + 1}">Elsewhere</a></p>'
    )
    features = extract(html, url)
    links = {link: url_key(link) for link in features.groups["hyperlink"]}
    return FetchedPage(url_key(url), url, number, number == 0, hash_terms(features), links)


def sketch(*place, **looks):
    page = fetch(*place, **looks)
    return Sketch.of(page.key, page.url, page.evidence, page.links)


@pytest.fixture
def db(tmp_path):
    with open_database(str(tmp_path / "sitevec.db"), create=True) as db, db.writing():
        yield db


def test_sites_that_look_alike_keep_their_own_pages_and_soon_need_no_clustering(db, monkeypatch):
    strategy = SiteStrategy(db)
    for number in range(10):
        if number == 3:
            monkeypatch.delattr(SiteStrategy, "_cluster")
        scores = strategy.score_pages([fetch(host, number) for host in HOSTS])
        assert not any(score.outside for score in scores)
    sites = dict(db.rows("SELECT key, site FROM site_members"))
    for host in HOSTS:
        assert {sites[url_key(f"{host}/{n}")] for n in range(10)} == {url_key(f"{host}/0")}


def test_an_unfinished_run_of_format_2_keeps_its_members(store):
    seed, stray = fetch(HOSTS[0], 0), fetch(HOSTS[1], 1, style="/fancy.css")
    known = sketch(HOSTS[0], 0)
    with _connect(store, create=True, write=True) as db:
        db.prepare_for_writing()
        migrate(db, migration_scripts()[:2])
        with db.writing():
            db.execute(
                "INSERT INTO site_members (site, key, home, terms, links, far_links)"
                " VALUES (?, ?, ?, ?, ?, ?)",
                *(seed.key, seed.key, known.domain),
                *(array.tobytes() for array in (known.terms, known.links, known.far_links)),
            )
            db.execute(
                "INSERT INTO frontier (key, url, host, state, rank, depth, seed, network)"
                " VALUES (?, ?, 'ash.test', 3, 0, 0, 0, 0)",
                *(seed.key, seed.url),
            )
    with open_database(store, write=True) as db, db.writing():
        scores = SiteStrategy(db).score_pages([fetch(HOSTS[0], 1), stray])
        assert [score.outside for score in scores] == [False, True]
        assert db.value("SELECT url FROM site_members ORDER BY id LIMIT 1") == seed.url


def test_a_page_on_another_subject_matches_a_template_by_its_menu_style_and_domain():
    ash, birch = HOSTS[:2]
    template = SiteTemplate.of([sketch(ash, number) for number in range(1, 4)])
    assert template.matches(sketch(ash, 9, subject="trains"))
    assert not template.matches(sketch(ash, 9, subject="trains", style="/fancy.css"))
    assert not template.matches(sketch(ash, 9, menu="/other"))
    assert not template.matches(sketch(birch, 9, subject="trains", menu=f"{ash}/0"))
