"""Rows for seeds, hosts, domains and sites, and their labels."""

import json
import pickle
import random
from collections import Counter, defaultdict

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_svmlight_file
from sklearn.feature_extraction.text import TfidfTransformer

from sitevec.features import PageVectorizer
from sitevec.features.base.errors import InputError
from sitevec.features.base.urls import host_of
from sitevec.features.matrix.weighting import Weighting

from support import exports
from support.exports import cells, export_to, matrix_of, read_export
from support.server import word
from support.stores import add_run, html_page

A, SHOP, B, C = "https://a.org/", "https://shop.a.org/", "https://b.org/", "https://c.org/"
PAGES = {
    A: html_page("Home", "otter river"),
    A + "holt": html_page("Holt", "otter otter den"),
    SHOP + "en/": html_page("Shop", "boots river"),
    B: html_page("Bakery", "bread"),
    C: html_page("Comets", "ice river"),
}
SEEDS = {
    A: {"Kind": "wildlife", "staff": "3", "code": "01", "country": "uk"},
    SHOP: {"Kind": "shop", "staff": "12", "code": "2", "country": "uk"},
    B: {"Kind": "shop", "staff": "0.5", "code": "2", "country": "de"},
    C: {"Kind": "", "staff": "", "code": "", "country": ""},
}


def labelled_store(location, pages=PAGES, seeds=SEEDS):
    return exports.labelled_store(location, pages, seeds)


@pytest.fixture
def four(tmp_path):
    return labelled_store(tmp_path / "four.db")


def test_a_row_for_each_seed(store):
    m = matrix_of(labelled_store(store), groups="body", weighting="count", by="seed")
    assert [(r.url, r.seed, r.title, r.pages) for r in m.rows] == [
        (A, A, "Home", 2),
        (B, B, "Bakery", 1),
        (C, C, "Comets", 1),
        (SHOP, SHOP, "Shop", 1),
    ]
    assert m.rows[0].labels == SEEDS[A]
    assert cells(m)[A] == {("body", "otter"): 3, ("body", "river"): 1, ("body", "den"): 1}
    assert {column.term: column.df for column in m.columns}["otter"] == 1
    assert m.y is None


def test_a_row_of_several_seeds_has_the_labels_that_they_agree_on(four, caplog):
    row = matrix_of(four, by="domain").rows[0]
    assert (row.domain, row.url, row.seed, row.pages) == ("a.org", A, None, 3)
    assert row.labels == {"Kind": "", "staff": "", "code": "", "country": "uk"}
    assert list(matrix_of(four, by="domain", label="country").y) == ["uk", "de"]
    assert list(matrix_of(four, by="domain", label="Kind").y) == ["shop"]
    assert "leaving out 2 of the domains" in caplog.text


def test_sums_across_batches_with_every_weighting(tmp_path):
    chance, store = random.Random(0), tmp_path / "many.db"
    sizes = {"a.org": 3, "b.org": 497, "c.org": 1, "d.org": 1100, "e.org": 2}
    pages = {
        f"https://{host}/{n}": html_page(text=" ".join(word(chance.randrange(50)) for _ in "abc"))
        for host, size in sizes.items()
        for n in range(size)
    }
    add_run(store, pages)
    expected = defaultdict(Counter)
    for url, counts in cells(matrix_of(store, weighting="count")).items():
        expected[f"https://{host_of(url)}/0"].update(counts)
    found = {each: matrix_of(store, weighting=each, by="host") for each in Weighting}
    assert cells(found["count"]) == expected
    assert {row.host: row.pages for row in found["count"].rows} == sizes
    counts = found["count"].X
    assert np.array_equal(found["binary"].X.toarray(), counts.toarray() > 0)
    tfidf = TfidfTransformer().fit_transform(counts).toarray()
    assert np.allclose(found["tfidf"].X.toarray(), tfidf)
    body = [column.group == "body" for column in found["balanced"].columns]
    tfidf = TfidfTransformer().fit_transform(counts[:, body]).toarray()
    assert np.allclose(found["balanced"].X[:, body].toarray(), tfidf)


def test_sites_are_those_of_the_sites_command(sitevec):
    def site(name):
        urls = [f"https://one.org/{name}/{path}" for path in ("", "a", "b", "c", "d")]
        style = f"<link rel=stylesheet href=/{name}.css>"
        return {url: html_page(f"{url[-1]} | {name}", name, urls) + style for url in urls}

    add_run(sitevec.store, site("birds") | site("bread"))
    assert "2 sites by" in sitevec.run("export", "out", "--by", "site", "--strip-templates").stderr
    _, rows, _ = read_export(sitevec.folder / "out")
    listed = [(each["site"], each["url"], each["size"]) for each in sitevec.json("sites")]
    assert [(row["site"], row["url"], row["pages"]) for row in rows] == listed


def test_pages_of_no_known_seed_are_one_last_row(four):
    add_run(four, {"https://0.org/": html_page(), "https://z.org/": html_page()})
    last = matrix_of(four, by="seed").rows[-1]
    assert (last.seed, last.labels, last.pages) == (None, {}, 2)


@pytest.mark.parametrize(
    ("heading", "y", "numbers", "classes"),
    [
        ("kind", ["wildlife", "shop", "shop"], [1, 0, 0], ["shop", "wildlife"]),
        ("staff", [3, 0.5, 12], [3, 0.5, 12], None),
        ("code", ["01", "2", "2"], [0, 1, 1], ["01", "2"]),
    ],
)
def test_labels(four, tmp_path, heading, y, numbers, classes):
    m = matrix_of(four, by="seed", label=heading)
    assert (list(m.y), [row.seed for row in m.rows]) == (y, [A, B, SHOP])
    out = export_to(four, tmp_path / "out", "svmlight", by="seed", label=heading)
    X, found = load_svmlight_file(str(out / "matrix.svmlight"))
    assert list(found) == numbers
    assert np.array_equal(X.toarray(), m.X.toarray())
    assert json.loads((out / "manifest.json").read_text())["classes"] == classes
    assert list(matrix_of(four, label=heading).y) == [y[0], *y]


def test_classes_that_differ_only_in_case_get_a_warning(tmp_path, caplog):
    store = labelled_store(tmp_path / "s.db", seeds={A: {"kind": "shop"}, B: {"kind": "Shop"}})
    assert set(matrix_of(store, label="kind").y) == {"shop", "Shop"}
    assert "'Shop' and 'shop' count as two classes" in caplog.text


def test_like_keeps_the_columns_and_the_numbers_of_the_classes(four, tmp_path):
    train = export_to(four, tmp_path / "train", by="seed", label="Kind", weighting="tfidf")
    seeds = {A: {"Kind": "wildlife"}, B: {"Kind": "bakery"}}
    later = labelled_store(tmp_path / "later.db", dict(reversed(PAGES.items())), seeds)
    out = export_to(later, tmp_path / "out", "svmlight", by="seed", label="Kind", like=train)
    X, y = load_svmlight_file(str(out / "matrix.svmlight"))
    assert list(y) == [1, 2]
    assert np.allclose(X.toarray(), read_export(train)[0][:2].toarray())
    earlier = matrix_of(four, by="seed", label="Kind", weighting="tfidf")
    assert np.allclose(matrix_of(later, by="seed", like=earlier).X[:2].toarray(), X.toarray())


def test_like_keeps_the_unit_unless_another_is_named(four, tmp_path):
    for earlier in (export_to(four, tmp_path / "train", by="seed"), matrix_of(four, by="seed")):
        assert [row.pages for row in matrix_of(four, like=earlier).rows] == [2, 1, 1, 1]
        assert [row.pages for row in matrix_of(four, like=earlier, by="domain").rows] == [3, 1, 1]
        assert [row.url for row in matrix_of(four, like=earlier, by="page").rows] == sorted(PAGES)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": "knd"}, "no column 'knd'; their headings are 'Kind', 'staff'"),
        ({"label": "kind", "match": "c.org"}, "no page has a 'kind'"),
        ({"label": 2}, "must be a heading"),
        ({"by": "hosts"}, "one of seed, host, domain, site"),
        ({"like": np.eye(2)}, "store.matrix"),
    ],
)
def test_refused(four, options, message):
    with pytest.raises(InputError, match=message):
        matrix_of(four, **options)


def test_a_store_without_labels_says_where_they_come_from(tmp_path):
    add_run(tmp_path / "bare.db", PAGES)
    with pytest.raises(InputError, match="seeds spreadsheet"):
        matrix_of(tmp_path / "bare.db", label="kind")


@pytest.mark.parametrize("weighting", Weighting)
def test_the_vectorizer_takes_a_matrix(four, weighting):
    m = matrix_of(four, weighting=weighting, label="kind")
    pairs = [(PAGES[row.url], row.url) for row in m.rows]
    saved = pickle.dumps(PageVectorizer(m).fit())
    assert b"Bakery" not in saved
    for vectorizer in (PageVectorizer(m), clone(PageVectorizer(m)), pickle.loads(saved).fit()):
        assert np.allclose(vectorizer.transform(pairs).toarray(), m.X.toarray())
    assert len(m.rows) == 4
