import pytest
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import normalize

from sitevec.features.listings.analyses import find_similar
from sitevec.features.matrix.units import By
from sitevec.features.store.snapshot import read_snapshot
from sitevec.features.upgrades.opening import open_database

from support.exports import matrix_of
from support.stores import add_run, html_page

PAGES = {
    "http://a.test/fox": html_page("Red fox", "vixen vixen cubs den forest"),
    "http://a.test/owl": html_page("Barn owl", "nest forest"),
    "http://a.test/tax": html_page("Tax", "income"),
    "http://b.test/fox": html_page("Arctic fox", "vixen cubs tundra"),
    "http://b.test/untitled": html_page(text="cubs"),
    "http://c.test/1": "<img src=/photo.png>",
    "http://c.test/2": "<img src=/photo.png>",
}


def similar(store, *urls, top=10, by=None):
    with open_database(store) as db, read_snapshot(db) as snapshot:
        return find_similar(snapshot, urls, top, by)


def test_matches_are_the_other_pages_by_cosine(store):
    add_run(store, PAGES)
    matches = similar(store, "http://a.test/fox")
    X = matrix_of(store, groups=["title", "body"], weighting="balanced").X
    cosines = dict(zip(PAGES, cosine_similarity(X)[0], strict=True))
    urls = ["http://b.test/fox", "http://b.test/untitled", "http://a.test/owl"]
    assert [match.url for match in matches] == urls
    assert [match.score for match in matches] == pytest.approx([cosines[u] for u in urls], abs=1e-6)
    assert matches[0].shared == ["body:vixen", "title:fox", "body:cubs"]
    assert similar(store, "http://a.test/fox", top=1) == matches[:1]
    assert similar(store, "http://a.test/tax") == []


def test_several_pages_are_asked_for_by_their_mean(store):
    add_run(store, PAGES)
    matches = similar(store, "http://a.test/owl", "http://b.test/fox")
    X = normalize(matrix_of(store, groups=["title", "body"], weighting="balanced").X)
    cosines = cosine_similarity(X[1] + X[3], X)[0]
    expected = {"http://a.test/fox": cosines[0], "http://b.test/untitled": cosines[4]}
    assert {match.url: match.score for match in matches} == pytest.approx(expected, abs=1e-6)


def test_whole_sites_are_compared_whichever_of_their_pages_is_named(store):
    add_run(store, PAGES)
    [match] = similar(store, "http://a.test/tax", by=By.HOST)
    X = matrix_of(store, groups=["title", "body"], weighting="balanced", by="host").X
    assert match.url == "http://b.test/fox"
    assert match.score == pytest.approx(cosine_similarity(X)[0, 1], abs=1e-6)


def test_a_page_without_words_is_compared_by_the_other_groups(store):
    add_run(store, PAGES)
    best = similar(store, "http://c.test/1")[0]
    assert (best.url, best.shared[0]) == ("http://c.test/2", "image:http://c.test/photo.png")
