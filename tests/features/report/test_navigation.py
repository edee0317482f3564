"""All that the report counts can be reached, and Back returns to where the reader was."""

import math
from itertools import combinations

import pytest

from sitevec.features.report import lists

from support.living import CHALLENGE
from support.reports import report_on, shown, site
from support.server import Reply, redirect, word
from support.server import page as served_page
from support.stores import add_run, html_page


def test_back_keeps_the_place_and_undoes_a_click_on_a_count(browser, serve, tmp_path):
    web, store = serve({"*": "<title>Elsewhere</title>"}), tmp_path / "s.db"
    pages = {web.url(f"/{n}"): html_page(f"Page {n}", word(n)) for n in range(120)}
    add_run(store, pages)
    add_run(store, {}, remove=[web.url("/7")])
    page = browser.new_page()
    page.goto(report_on(store, tmp_path / "report.html").as_uri())

    def is_back_at(height, rows):
        count = "document.querySelectorAll('#pages tbody tr').length"
        page.wait_for_function(f"() => Math.abs(scrollY - {height}) < 2 && {count} === {rows}")

    page.select_option("#order", "-title")
    page.click("#more")
    link = page.locator("#pages tbody a").nth(90)
    link.scroll_into_view_if_needed()
    height, titles = page.evaluate("scrollY"), shown(page)
    link.click()
    page.wait_for_url(f"{web.url()}*")
    page.go_back()
    is_back_at(height, 119)
    assert (shown(page), height > 4000) == (titles, True)

    page.fill("#search", "page 11")
    count = page.locator("[data-list='removed 2']")
    count.scroll_into_view_if_needed()
    height, titles = page.evaluate("scrollY"), shown(page)
    count.click()
    assert shown(page) == ["Page 7"]
    page.go_back()
    is_back_at(height, len(titles))
    assert (page.input_value("#search"), shown(page)) == ("page 11", titles)
    page.go_forward()
    page.wait_for_function("() => document.querySelector('#list').value === 'removed 2'")
    assert shown(page) == ["Page 7"]


def test_every_change_of_a_page_is_shown(visit, tmp_path, monkeypatch):
    def text(mark):
        long = " ".join(f"{mark}{word(n)}" if n % 100 == 50 else word(n) for n in range(800))
        rules = (f"<p>Rule {word(n)} is {mark}fair<p>Kept {word(n)}" for n in range(900, 911))
        return {"http://a.test/": f"<title>Terms</title><p>{long}<p>Kept{''.join(rules)}"}

    add_run(tmp_path / "s.db", text(""))
    add_run(tmp_path / "s.db", text("un"))
    page = visit(report_on(tmp_path / "s.db", tmp_path / "report.html"), 360)
    page.click("[data-list='changed 2']")
    paragraph = page.locator("#pages .after").first
    assert paragraph.locator("ins").all_inner_texts() == [
        f"un{word(n)}" for n in range(50, 800, 100)
    ]
    assert paragraph.inner_text().count("…") == 9
    assert len(shown(page, ".after:visible")) == 5
    page.click("#pages summary:text-is('and 7 more')")
    assert len(shown(page, ".after:visible")) == 12
    page.wait_for_function("() => history.state.open.some((id) => id.startsWith('more'))")
    page.reload()
    assert len(shown(page, ".after:visible")) == 12

    monkeypatch.setattr(lists, "_PAGE_BYTES", 10)
    page = visit(report_on(tmp_path / "s.db", tmp_path / "report.html"))
    page.click("[data-list='changed 2']")
    page.click("#pages summary")
    assert shown(page, "details p") == ["“sitevec changes --run 2 --json” lists the other 12."]


def test_more_copies_and_more_causes(visit, tmp_path):
    pages = {f"http://a.test/{n}": html_page("Otter", "The same words") for n in range(7)}
    tallies = [("failed", f"HTTP {500 + n}", 1, f"http://a.test/x{n}") for n in range(18)]
    add_run(tmp_path / "s.db", pages, tallies=tallies)
    page = visit(report_on(tmp_path / "s.db", tmp_path / "report.html"))
    page.click("#duplicates :text-is('and 3 more')")
    assert shown(page, "td > a") == [f"a.test/{n}" for n in range(1, 7)]
    assert shown(page, ".said a") == ["a.test/0"] * 6
    page.click("#failures :text-is('and 3 more')")
    page.click("[data-list='failed 1: HTTP 517']")
    assert shown(page, "a") == ["a.test/x17"]


def test_reasons_referrers_and_what_was_set_aside(visit, serve, sitevec):
    paths = [f"/{n}" for n in range(12)]
    routes = {path: served_page(f"Page {path}", "/broken") for path in paths}
    routes |= {path: served_page(path) for path in ("/gone", "/moved", "/quiet", "/walled")}
    web = serve(routes | {"/": served_page("Home", *routes)})
    sitevec.crawl(web.url())
    web.routes["/gone"], web.routes["/moved"] = Reply(status=410), redirect("/1")
    web.routes["/quiet"] = served_page("Quiet", head="<meta name=robots content=noindex>")
    web.routes["/walled"] = CHALLENGE
    sitevec.crawl(web.url())
    page = visit(report_on(sitevec.store, sitevec.folder / "report.html"), 360)
    page.click("#runs [data-list='removed 2']")
    reasons = ["HTTP 410", f"it redirects to {web.url('/1')}", "noindex"]
    assert shown(page, ".said") == [f"Removed: {reason}" for reason in reasons]
    page.click("[data-list='failed 2: HTTP 404']")
    page.click("#pages summary:text-is('and 2 more')")
    assert sorted(shown(page, ".said a:visible")) == sorted(web.host + path for path in paths)
    page.click("#runs [data-list='aside 2']")
    assert shown(page, ".said")[0].startswith("Set aside: bot check")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("#runs .scroll").evaluate("box => box.scrollWidth <= box.clientWidth")


def test_pages_that_an_archive_no_longer_has(visit, sitevec):
    def read(folder, base, names, *arguments):
        (sitevec.folder / folder).mkdir()
        for name in names.split():
            (sitevec.folder / folder / f"{name}.html").write_text(html_page(name, f"On {name}"))
        sitevec.run("crawl", "archive", "-a", f"source={folder}", "-a", f"base={base}", *arguments)

    read("monday", "http://a.test/", "about jobs news")
    read("other", "http://b.test/", "about")
    read("tuesday", "http://a.test/", "about news")
    # Neither an archive of other pages of the site, nor a narrower reading, has lost any.
    read("supplement", "http://a.test/", "shop")
    read("narrower", "http://a.test/", "about news", "-a", "deny=news")
    page = visit(report_on(sitevec.store, sitevec.folder / "report.html"))
    assert page.locator("[data-name=Missing]").all_inner_texts() == ["0", "0", "1", "0", "0"]
    page.click("[data-list='missing 3']")
    assert shown(page) == ["jobs"]
    assert shown(page, ".said") == ["Not in the archive, which had it in run 1. Its row stays."]
    assert page.inner_text(".figures dd") == "5"


@pytest.mark.parametrize("width", [1280, 360])
def test_sites_are_told_apart_and_sorted_by_name(visit, tmp_path, width):
    names = [f"Society{letter}" for letter in "abcdefghijklmnopqrstuvwx"]
    pages = {}
    for n, name in enumerate(names):
        pages |= site(f"host{24 - n}.test", name, [word(1000 + 10 * n + k) for k in range(6)])
    title = "A title that goes on for much longer than a phone is wide, to its very end"
    pages["http://host1.test/zebra"] = pages["http://host1.test/"].replace("home", title, 1)
    add_run(tmp_path / "s.db", pages)
    page = visit(report_on(tmp_path / "s.db", tmp_path / "report.html"), width)
    fills = page.evaluate(
        "[...document.querySelectorAll('circle')].map(c => getComputedStyle(c).fill)"
    )
    colours = [tuple(map(int, fill[4:-1].split(","))) for fill in set(fills)]
    assert len(colours) == 24
    assert min(math.dist(*pair) for pair in combinations(colours, 2)) > 30
    page.wait_for_selector("#names bdi")
    on_map = page.locator("#names bdi").all_inner_texts()
    assert set(on_map) <= set(names)
    assert len(on_map) >= (20 if width > 1000 else 10)

    page.select_option("#order", "site")
    page.click("#more")
    in_table = page.locator("#pages td:nth-child(2)").all_text_contents()
    assert list(dict.fromkeys(in_table)) == names
    page.fill("#search", "zebra")
    assert shown(page)[0].startswith(title)
    assert page.locator("#pages tbody b").evaluate("b => b.scrollWidth <= b.clientWidth")
