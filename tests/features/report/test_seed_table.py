import csv

from sitevec.features.report import legend, seed_table

from support.reports import HOSTILE, report_on, shown
from support.server import Reply
from support.server import page as served_page


def crawl_list(sitevec, rows, **expected):
    with (sitevec.folder / "list.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("website", "sector", "name"), *rows])
    sitevec.run("crawl", "site", "-a", "seeds=list.csv", **expected)


def cells(page, selector):
    return page.locator(f"#seeds tbody {selector}").all_text_contents()


def test_each_line_is_shown_and_labels_filter_and_colour(visit, serve, sitevec, monkeypatch):
    mill, bank, farm = (
        serve({"/": served_page(name, "/about"), "/about": served_page(f"About {name}")})
        for name in ("Mill", "Bank", "Farm")
    )
    dead = serve({"*": Reply(status=404)})
    rows = [
        (mill.url(), "food", "Mühle"),
        (dead.url(), "food", "Dairy"),
        (HOSTILE, HOSTILE, HOSTILE),
    ]
    rows += [(bank.url(), "money", "Bank"), (farm.url(), "food", "Farm"), (mill.url(), "", "Twin")]
    crawl_list(sitevec, rows)
    monkeypatch.setattr(legend, "MAX_VALUES", 4)  # so that the names are too many to choose from
    report = report_on(sitevec.store, sitevec.folder / "report.html")
    for width in (1280, 360):
        page = visit(report, width, bypass_csp=True)
        outcomes = ["stored", "failed", "invalid", "stored", "stored", "same site"]
        assert cells(page, ".outcome") == outcomes
        assert cells(page, "[data-name=Pages]") == ["2", "", "", "2", "2", ""]
        assert cells(page, ".dead b")[0] == dead.url()
        assert cells(page, ".dead b")[1].startswith(HOSTILE[:-2])
        assert cells(page, ".cause")[0] == "HTTP 404"

        page.select_option("#seed-label", label="food")
        assert cells(page, "b") == [mill.url(), dead.url(), farm.url()]
        page.fill("#seed-search", "muhle")
        assert cells(page, ".chip") == ["Mühle", "food"]
        page.click("[data-outcome=failed]")
        assert cells(page, "b") == [dead.url()]
        page.go_back()
        page.wait_for_function("() => document.querySelector('#seed-search').value === 'muhle'")
        assert cells(page, "b") == [mill.url()]

        page.select_option("#colour", label="Colour by sector")
        assert [page.locator(f"circle.site{n}").count() for n in range(3)] == [4, 2, 0]
        page.click("#key :text-is('money')")
        assert sorted(shown(page)) == ["About Bank", "Bank"]
        assert page.evaluate("[window.hit, document.images.length]") == [None, 0]
        assert page.evaluate("document.documentElement.scrollWidth") == width

    monkeypatch.setattr(seed_table, "SEED_BYTES", 600)
    page = visit(report_on(sitevec.store, report))
    assert {"failed", "invalid"} <= set(cells(page, ".outcome"))
    assert "of the 6, those with no page first" in page.inner_text("#seeds")


def test_a_report_when_every_seed_is_dead(visit, serve, sitevec_on_each_store):
    sitevec, dead = sitevec_on_each_store, serve({"*": Reply(status=404)})
    crawl_list(sitevec, [(dead.url(), "food", "Dairy"), ("n/a", "food", "Mill")], status=1)
    assert "0 pages" in sitevec.run("report", "report.html", "--store", sitevec.store).stderr
    page = visit(sitevec.folder / "report.html", 360)
    assert cells(page, ".dead .outcome") == ["failed", "invalid"]
    page.click("#runs [data-list='failed 1']")
    assert shown(page) == ["HTTP 404"]
    assert page.evaluate("document.documentElement.scrollWidth") == 360
