import re

import numpy as np
import pytest
from scipy.sparse import block_diag, csr_array
from selectolax.lexbor import LexborHTMLParser

from sitevec.features.base.errors import InputError
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.report import lists, page_map, render
from sitevec.features.report.history import curve, vocabulary_growth
from sitevec.features.report.page_map import embed
from sitevec.features.upgrades.opening import open_database

from support.reports import HOSTILE, report_on, shown, site
from support.server import Reply
from support.server import page as served_page
from support.stores import add_run, html_page


def fill(store):
    pages = site("a.test", "marsh") | site("b.test", "river")
    add_run(
        store,
        pages,
        relevance={url: 1.0 if "a.test" in url else 0.0 for url in pages},
        arguments={"topic": "wetlands"},
        tallies=[("failed", "HTTP 404", 3, "http://a.test/x"), ("page", "", 14, "")],
    )
    edited = pages["http://a.test/otter"].replace("otters", "cubs")
    add_run(
        store,
        {"http://a.test/otter": edited, "http://a.test/heron-copy": pages["http://a.test/heron"]},
        remove=["http://b.test/vole"],
        tallies=[("failed", "HTTP 404", 1, "http://b.test/vole")],
    )


def texts(report, selector):
    tree = LexborHTMLParser(report.read_text("utf-8"))
    return [" ".join(node.text(separator=" ").split()) for node in tree.css(selector)]


def test_the_report_states_the_facts(store, tmp_path):
    fill(store)
    report = report_on(store, tmp_path / "report.html")
    figures = texts(report, ".figures div")
    assert figures[:2] == ["14 pages", "2 sites"]
    assert figures[4:] == ["1 duplicate", "1 failed in run 2"]
    assert texts(report, "#runs tbody tr") == [
        "2 2023-11-15 22:13 60 s 2 +1 1 −1 0 1",
        "1 2023-11-14 22:13 60 s 14 +14 0 0 0 3",
    ]
    assert texts(report, "#failures tbody tr") == ["HTTP 404 b.test/vole 1 4"]
    assert texts(report, "#harvest h2, #harvest bdi") == ["Harvest 50%", "wetlands"]
    assert "script 2" in texts(report, "#terms tr")
    assert texts(report, "#duplicates li") == ["a.test/heron", "a.test/heron-copy exact"]
    assert "resource /marsh.css" in texts(report, "details.site0 li")
    assert [len(texts(report, f"circle.site{number}")) for number in (0, 1)] == [8, 6]
    assert "sample" not in texts(report, "main")[0]


def test_a_change_across_a_site_is_told_once(tmp_path):
    pages, script = site("a.test", "marsh"), "<script src=http://cdn.example/t.js></script>"
    add_run(tmp_path / "s.db", pages)
    add_run(tmp_path / "s.db", {url: html + script for url, html in pages.items()})
    report = report_on(tmp_path / "s.db", tmp_path / "report.html")
    (row,) = texts(report, "#runs .causes tbody tr")
    assert re.fullmatch(r"script host added cdn\.example a\.test/\w* 7", row)
    assert texts(report, '#runs [data-list="noise 2"]') == ["7"]
    with open_database(tmp_path / "s.db") as db, db.reading():
        heights = [float(point.split(",")[1]) for point in vocabulary_growth(db).points.split()]
    assert len(set(heights)) == 8  # each page brings new terms, and then the script does


def test_the_share_of_stripped_text(store, tmp_path):
    recipe = Recipe.from_dict({"noise": "density", "threshold": 10})
    add_run(store, {"http://a.test/": "<p>Login<p>Fifteen letters"}, recipe=recipe)
    report = report_on(store, tmp_path / "report.html")
    assert texts(report, "#stripped h2 span") == ["25%"]
    assert texts(report, "#harvest") == []


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_few_empty_pages_make_a_report(tmp_path, count):
    add_run(tmp_path / "sitevec.db", {f"http://127.0.0.1/{n}": "" for n in range(count)})
    report = report_on(tmp_path / "sitevec.db", tmp_path / "report.html")
    assert len(texts(report, "circle")) == count
    assert '"nan' not in report.read_text("utf-8")


def test_samples_are_bounded_and_declared(tmp_path, monkeypatch):
    fill(tmp_path / "sitevec.db")
    for name, limit in {"MAP_PAGES": 4, "SITE_PAGES": 6, "TABLE_BYTES": 500}.items():
        monkeypatch.setattr(page_map, name, limit)
    report = report_on(tmp_path / "sitevec.db", tmp_path / "report.html")
    assert len(texts(report, "circle")) == 4
    assert 400 < len(texts(report, "#table")[0]) <= 501
    (text,) = texts(report, "main")
    for note in ("A sample of 4 of the 14", "in a sample of 6 pages", "table holds a sample of"):
        assert note in text


def test_a_store_is_not_overwritten_by_its_report(tmp_path):
    fill(tmp_path / "sitevec.db")
    with pytest.raises(InputError, match=r"must end in \.html"):
        report_on(tmp_path / "sitevec.db", tmp_path / "sitevec.db")


@pytest.mark.parametrize("size", [4, 60])
def test_the_map_keeps_neighbours_together(size):
    random = np.random.default_rng(0)
    points = embed(csr_array(block_diag([random.random((size, 20)) for _ in range(3)])))
    distances = np.linalg.norm(points[:, None] - points, axis=2) + 9 * np.eye(3 * size)
    assert (distances.argmin(axis=1) // size == np.arange(3 * size) // size).all()
    assert -1e-6 <= points.min() < points.max() <= 1 + 1e-6


def test_axes_have_round_ticks():
    drawn = curve([100, 200, 300, 720])
    assert drawn.y_ticks == [(0, 0), (200, 25), (400, 50), (600, 75), (800, 100)]
    assert drawn.points == "25.00,87.50 50.00,75.00 75.00,62.50 100.00,10.00"


def test_hovering_searching_and_paging(visit, tmp_path):
    store = tmp_path / "sitevec.db"
    fill(store)
    add_run(store, {f"http://c.test/caf%C3%A9/{n}": html_page(f"Menu {n}") for n in range(20)})
    page = visit(report_on(store, tmp_path / "report.html"))
    page.locator("circle[data-line='1']").hover(force=True)
    assert page.inner_text("#tip").split("\n") == ["badger marsh", "a.test/badger", "marsh"]
    page.mouse.move(0, 0)
    assert page.is_hidden("#tip")

    rows = page.locator("#pages tbody b")
    assert rows.count() == 25
    page.click("#more")
    assert (rows.count(), page.is_hidden("#more")) == (34, True)
    for query, titles in {"RIVER otter": ["otter river"], "café/19": ["Menu 19"], "(": []}.items():
        page.fill("#search", query)
        assert rows.all_inner_texts() == titles


@pytest.mark.parametrize("width", [1280, 360])
def test_each_count_opens_its_pages(visit, serve, sitevec_on_each_store, width):
    sitevec, story = sitevec_on_each_store, "We will {}share your data with anyone who asks for it."
    routes = {
        "/": served_page("Home", "/terms", "/old", "/broken", "/secret"),
        "/terms": served_page("Terms", "/broken", text=story.format("not ")),
        "/old": served_page("Old"),
        "/robots.txt": "User-agent: *\nDisallow: /secret",
    }
    site = serve(routes)
    sitevec.crawl(site.url())
    site.routes["/terms"] = served_page("Terms", "/broken", text=story.format(""))
    site.routes["/old"] = Reply(status=410)
    sitevec.crawl(site.url())
    page = visit(report_on(sitevec.store, sitevec.folder / "report.html"), width)

    page.fill("#search", "nothing")
    page.click("#runs tr:has(th:text-is('2')) .changed button")
    assert (shown(page), shown(page, "del")) == (["Terms"], ["not"])
    assert shown(page, ".after") == [story.format("")]
    assert page.locator("#pages tbody b").bounding_box()["y"] < 800
    page.click("#runs [data-list='removed 2']")
    assert (shown(page), shown(page, ".said")) == (["Old"], ["Removed: HTTP 410"])
    page.click("#runs [data-list='added 1']")
    assert shown(page) == ["Home", "Old", "Terms"]
    page.click(".figures button")
    assert shown(page) == ["HTTP 404", "HTTP 410"]
    page.click("#failures [data-list='failed 2: HTTP 404']")
    assert shown(page, "a") == [site.host + path for path in ("/broken", "/", "/terms")]
    page.click("#failures [data-list^='skipped 2']")
    assert shown(page, "a") == [f"{site.host}/secret"]
    page.click("#runs [data-list='failed 1']")
    assert shown(page, "a") == [f"{site.host}/broken"]
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_sorting_and_filtering(visit, tmp_path):
    fill(tmp_path / "sitevec.db")
    page = visit(report_on(tmp_path / "sitevec.db", tmp_path / "report.html"))
    assert shown(page, ".relevance") == ["1.00"] * 7 + ["0.00"] * 6 + [""]
    page.click("th[data-field=relevance]")
    assert shown(page, ".relevance") == ["0.00"] * 6 + ["1.00"] * 7 + [""]
    page.click("th[data-field=title]")
    assert shown(page) == sorted(shown(page))
    page.click("th[data-field=title]")
    assert shown(page)[:2] == ["vole marsh", "stoat river"]
    page.click("summary:has-text('river')")
    page.click("text=List its 6 pages")
    assert [title.split()[1] for title in shown(page)] == ["river"] * 6
    page.select_option("#list", "removed 2")
    assert shown(page) == ["vole river"]
    page.select_option("#site", label="marsh")
    assert shown(page) == []


def test_search_ignores_accents_and_survives_going_back(browser, serve, tmp_path):
    titles = {"durer": "Dürer", "istanbul": "İstanbul", "οδός": "ΟΔΟΣ", "what's": "What’s new"}
    titles |= {"STRASSE": "Straße", "lodz": "Łódź", "한글": "한글날"}
    site = serve({"*": "<title>Elsewhere</title>"})
    pages = {site.url(f"/{n}"): html_page(title) for n, title in enumerate(titles.values())}
    add_run(tmp_path / "sitevec.db", pages)
    page = browser.new_page()
    page.goto(report_on(tmp_path / "sitevec.db", tmp_path / "report.html").as_uri())
    for query, title in titles.items():
        page.fill("#search", query)
        assert shown(page) == [title]
    page.click("#pages tbody a")
    page.wait_for_url(site.url("/6"))
    page.go_back()
    page.wait_for_function("() => document.querySelectorAll('#pages tbody tr').length === 1")
    assert (page.input_value("#search"), shown(page)) == ("한글", ["한글날"])


def test_every_site_is_named_and_lists_are_bounded(visit, tmp_path, monkeypatch):
    names = [f"Society{letter}" for letter in "abcdefghijkl"]
    add_run(
        tmp_path / "s.db", {u: h for n in names for u, h in site(f"{n.lower()}.test", n).items()}
    )
    monkeypatch.setattr(lists, "LIST_BYTES", 400)
    monkeypatch.setattr(render, "TABLE_BYTES", 0)  # the table leaves the lists no room
    monkeypatch.setattr(page_map, "SITE_PAGES", 70)
    monkeypatch.setattr(page_map, "MAP_PAGES", 20)
    page = visit(report_on(tmp_path / "s.db", tmp_path / "report.html"))
    assert sorted(page.locator("summary bdi").all_inner_texts()) == names
    assert page.locator("summary .n").all_inner_texts() == ["7"] * 12
    page.click("[data-list='added 1']")
    assert 5 < len(shown(page)) < 20
    assert "of the 84; “sitevec changes --run 1” lists them all" in page.inner_text("#found")


@pytest.mark.parametrize("width", [1280, 360])
def test_crawled_text_stays_text_and_fits_the_screen(visit, tmp_path, width):
    store, long = tmp_path / "sitevec.db", "w" * 1500
    recipe = Recipe.from_dict({"noise": "off", "custom_groups": {"heading": {"css": "title"}}})
    urls = [f"http://{long[:60]}.test/{n}'&quot;{long}" for n in range(2)]
    add_run(
        store,
        dict.fromkeys(urls, html_page(HOSTILE + long, "text")),
        recipe=recipe,
        relevance=dict.fromkeys(urls, 0.5),
        arguments={"topic": HOSTILE + long},
        tallies=[("failed", HOSTILE + long, 1, "javascript:window.hit=1")],
    )
    add_run(store, {urls[0]: html_page(HOSTILE + long, f"text {HOSTILE}{long}")}, recipe=recipe)
    # Without the content security policy, so that the escaping is what is tested.
    page = visit(report_on(store, tmp_path / "report.html"), width, bypass_csp=True)
    page.locator("circle").first.hover(force=True)
    for selector in ("#tip b", "#pages tbody b", "summary bdi", "#failures bdi", "#harvest bdi"):
        assert page.text_content(selector).startswith(HOSTILE[:-2])
    page.click("#runs [data-list='failed 1']")
    assert shown(page, "a") == ["javascript:window.hit=1"]
    assert page.locator("a[href]:not([href^='http://'])").count() == 0
    page.click("#runs [data-list='changed 2']")
    assert HOSTILE[:-2] in page.text_content("#pages .after")
    assert page.evaluate("[window.hit, document.images.length]") == [None, 0]
    assert page.locator("a[href]:not([href^='http://'])").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == width
