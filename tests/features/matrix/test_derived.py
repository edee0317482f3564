"""The groups that are made at export from stored URLs."""

import numpy as np
import pytest

from sitevec.features import PageVectorizer, open_store
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.matrix.derived import DERIVED_GROUPS

from support.exports import cells, export_to, matrix_of, read_export
from support.stores import add_run, html_page

SHOP, BLOG = "https://www.shop.co.uk/", "https://blog.org/"
PAGES = {
    SHOP: html_page("Shop", "boots", ["https://uk.linkedin.com/company/Shop?ref=x", "https://www.linkedin.com/company", "https://help.shop.co.uk/%C3%BCber-uns"])
    + '<script src="/plugins/woocommerce/cart.js"></script><img src="//cdn.fast.net/cart.png">',
    BLOG: html_page("Blog", "walks", [SHOP, "/walks"]),
    BLOG + "walks": html_page("Walks", "hills", [SHOP]),
}  # fmt: skip
COUNTS = {"groups": DERIVED_GROUPS, "weighting": "count"}


@pytest.fixture
def crawled(tmp_path):
    add_run(tmp_path / "sitevec.db", PAGES)
    return tmp_path / "sitevec.db"


def test_other_sites_domains_and_the_words_of_paths(store):
    add_run(store, PAGES)
    m = matrix_of(store, **COUNTS)
    assert cells(m) == {
        SHOP: {
            ("link_domain", "linkedin.com"): 2,
            ("link_word", "company"): 2,
            **{("link_word", word): 1 for word in ("shop", "über", "uns")},
            ("asset_domain", "fast.net"): 1,
            ("asset_word", "cart"): 2,
            **{("asset_word", word): 1 for word in ("plugins", "woocommerce", "js", "png")},
        },
        BLOG: {("link_domain", "shop.co.uk"): 1, ("link_word", "walks"): 1},
        BLOG + "walks": {("link_domain", "shop.co.uk"): 1},
    }
    assert [column.df for column in m.columns] == m.X.getnnz(axis=0).tolist()
    assert all(column.df for column in m.columns)
    by_host = matrix_of(store, groups="link_domain", weighting="count", by="host")
    assert cells(by_host)[BLOG] == {("link_domain", "shop.co.uk"): 2}


def test_columns_follow_run_and_like_and_keep_their_ids(crawled, tmp_path):
    first = matrix_of(crawled, **COUNTS)
    out = export_to(crawled, tmp_path / "out", **COUNTS)
    new = {"https://a.org/": html_page("New", "", ["https://new.org/company/fresh"])}
    add_run(crawled, new)
    assert matrix_of(crawled, run=1, **COUNTS).columns == first.columns == read_export(out)[2]
    ids = {(c.group, c.term): c.id for c in matrix_of(crawled, **COUNTS).columns}
    assert list(ids)[: len(first.columns)] == [(c.group, c.term) for c in first.columns]
    assert list(ids.values()) == sorted(set(ids.values()))
    assert all(ids[c.group, c.term] == c.id for c in matrix_of(crawled, groups="link_word").columns)
    add_run(tmp_path / "other.db", new)
    later = matrix_of(tmp_path / "other.db", like=out)
    assert later.columns == first.columns
    assert cells(later) == {"https://a.org/": {("link_word", "company"): 1}}


@pytest.mark.parametrize("weighting", ["count", "unit", "balanced"])
def test_the_vectorizer_derives_the_same(crawled, tmp_path, weighting):
    groups = ["body", "link_domain", "link_word", "asset_word"]
    out = export_to(crawled, tmp_path / "out", groups=groups, weighting=weighting)
    X, rows, _ = read_export(out)
    found = PageVectorizer(out).transform([(PAGES[row["url"]], row["url"]) for row in rows])
    np.testing.assert_allclose(found.toarray(), X.toarray())


def test_unit_weights_ignore_counts_and_give_each_group_unit_length(crawled):
    found = cells(matrix_of(crawled, groups="title,link_word", weighting="unit"))[SHOP]
    words = {("link_word", word): 0.5 for word in ("company", "shop", "über", "uns")}
    assert found == {("title", "shop"): 1, **words}


def test_they_go_with_stripped_templates(crawled):
    options = {"groups": "body,link_domain", "weighting": "count"}
    assert cells(matrix_of(crawled, strip_templates=True, **options)) == cells(
        matrix_of(crawled, **options)
    )


def test_a_removed_page_leaves_no_term(crawled):
    with open_store(crawled) as store:
        store.remove("shop", yes=True)
    assert {c.term for c in matrix_of(crawled, **COUNTS).columns} == {"shop.co.uk", "walks"}


def test_a_stores_own_group_of_that_name_comes_first(tmp_path):
    recipe = Recipe.from_dict({"custom_groups": {"link_word": {"css": "title"}}})
    add_run(tmp_path / "own.db", PAGES, recipe=recipe)
    m = matrix_of(tmp_path / "own.db", groups="link_word")
    assert {column.term for column in m.columns} == {"Shop", "Blog", "Walks"}
