import pytest

from sitevec.features.base.errors import InputError, StoreError
from sitevec.features.base.urls import url_key
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.store.pages import PageWriter
from sitevec.features.store.snapshot import read_snapshot
from sitevec.features.store.vocabulary import name_terms
from sitevec.features.upgrades.format_1 import fill_gaps
from sitevec.features.upgrades.opening import open_database
from sitevec.features.upgrades.reextraction import reextract

from support.stores import KEEP_ALL_TEXT, add_run, html_page

A, B, C = (f"http://a.test/{name}" for name in "abc")


def titles(store, run=None):
    with open_database(store) as db, read_snapshot(db, run) as snapshot:
        return {page.url: page.title for page in snapshot.pages}


def test_each_run_keeps_its_own_view(store):
    add_run(store, {A: html_page("one"), B: html_page("two")})
    add_run(store, {A: html_page("uno"), C: html_page("three")}, remove=[B])
    add_run(store, {B: html_page("back")})
    assert titles(store, 1) == {A: "one", B: "two"}
    assert titles(store, 2) == {A: "uno", C: "three"}
    assert titles(store) == {A: "uno", B: "back", C: "three"}
    with pytest.raises(InputError, match="no run 4"):
        titles(store, 4)


def test_pages_are_in_code_point_order_without_those_outside(store):
    urls = [f"http://a.test/{path}" for path in ("b", "_z", "B", "a-c", "ab", "out")]
    add_run(store, {url: html_page(url) for url in urls}, outside=urls[-1:])
    assert list(titles(store)) == sorted(urls[:-1])


@pytest.mark.parametrize("step", [1, -1])
def test_copies_point_at_the_shortest_then_first_url(store, step):
    urls = ["http://a.test/aaa", B, C][::step]
    add_run(store, {A: html_page("other"), **dict.fromkeys(urls, html_page("same"))})
    with open_database(store) as db, read_snapshot(db) as snapshot:
        assert snapshot.pages[2].url == B
        assert list(snapshot.copies()) == [(1, 2), (3, 2)]


def test_pages_on_disk_are_those_in_memory(store):
    urls = [f"http://a.test/{path}" for path in ("b", "_z", "B", "a-c", "ab")]
    add_run(store, {url: html_page(url[-1]) for url in urls}, relevance={urls[0]: 0.5})
    add_run(store, {urls[1]: html_page("changed")}, remove=urls[-1:], relevance={urls[0]: 1.0})
    for run, relevance in [(1, 0.5), (2, 1.0)]:
        with open_database(store) as db, read_snapshot(db, run) as plain:
            with read_snapshot(db, run, on_disk=True) as snapshot:
                assert list(snapshot.pages) == plain.pages
                assert list(snapshot.copies()) == list(plain.copies())
            rated = snapshot.where(lambda page: page.relevance).pages
            assert [(page.url, page.relevance) for page in rated] == [(urls[0], relevance)]


def test_recipes_never_mix(store, caplog):
    add_run(store, {A: html_page("old"), B: html_page("old")})
    add_run(store, {B: html_page("new")}, recipe=Recipe.from_dict({"noise": "density"}))
    assert titles(store) == {B: "new"}
    assert "leaving out 1 of the pages" in caplog.text
    assert titles(store, 1) == {A: "old", B: "old"}


def test_a_crawl_does_not_disturb_an_open_snapshot(store):
    add_run(store, {A: html_page(text="fox fox", links=[B]), B: html_page(text="owl")})
    with open_database(store) as db, read_snapshot(db) as snapshot:
        add_run(store, {A: html_page(text="badger"), C: html_page(text="stoat")}, remove=[B])
        counts = snapshot.counts(["body"])
        names = name_terms(db, counts.indices)
        assert [names[term] for term in counts.indices] == [("body", "fox"), ("body", "owl")]
        assert counts.data.tolist() == [2, 1]
        assert list(snapshot.links()) == [[B], []]


def test_a_store_without_pages_says_so(store):
    add_run(store, {})
    with pytest.raises(StoreError, match="holds no pages"):
        titles(store)


def test_urls_are_found_as_people_type_them(store):
    add_run(store, {A: html_page(), "http://a.test/guide/": html_page()})
    with open_database(store, write=True) as db:
        PageWriter(db, 1).redirect(url_key(B), "http://a.test/guide/")
        with read_snapshot(db) as snapshot:
            for typed in ("HTTP://A.test:80/guide/?utm_source=x#top", "a.test/guide/", B):
                assert snapshot.row_of(typed) == 1
            with pytest.raises(InputError, match=r"the nearest is http://a\.test/guide/$"):
                snapshot.row_of("https://a.test/guid")
            with pytest.raises(InputError, match="not an http"):
                snapshot.row_of("ftp://a.test/")


def texts(store, run=None):
    with open_database(store) as db, read_snapshot(db, run) as snapshot:
        return list(snapshot.texts())


@pytest.mark.parametrize("keep_html", [True, False])
def test_each_run_keeps_its_text(store, keep_html):
    add_run(store, {A: html_page(text="Öl, 3 €"), B: html_page()}, keep_html=keep_html)
    add_run(store, {A: html_page(text="Öl, 4 €")}, keep_html=keep_html)
    assert texts(store, 1) == ["Öl, 3 €", ""]
    assert texts(store) == ["Öl, 4 €", ""]


def test_text_that_was_not_kept_comes_from_the_html_by_an_upgrade_or_reextract(store):
    add_run(store, {A: html_page(text="fox")})
    add_run(store, {B: html_page(text="owl")}, keep_html=False)
    with open_database(store, write=True) as db:
        db.execute("UPDATE bodies SET text = NULL")
        fill_gaps(db)
        assert texts(store) == ["fox", None]
        db.execute("UPDATE bodies SET text = NULL")
        reextract(db, KEEP_ALL_TEXT)
        db.execute("UPDATE bodies SET html = NULL")
    assert texts(store) == ["fox", None]
