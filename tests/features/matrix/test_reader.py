import pickle
import random

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

from sitevec.features import extract, open_store
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.groups import DEFAULT_GROUPS

from support.exports import cells, export_to, matrix_of
from support.stores import add_run, html_page

A, B, C = (f"http://a.test/{name}" for name in "abc")
WORDS = [f"w{first}{second}" for first in "bcdfgk" for second in "bcdfgklmnp"]


def random_texts(count, seed=0):
    draw = random.Random(seed)
    weights = [1 / rank for rank in range(1, len(WORDS) + 1)]
    return {
        f"http://a.test/{number:04}": " ".join(draw.choices(WORDS, weights, k=draw.randrange(30)))
        for number in range(count)
    }


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """More pages than one batch holds, stored in another order than that of their URLs."""
    store, texts = tmp_path_factory.mktemp("corpus") / "sitevec.db", random_texts(600)
    add_run(store, {url: html_page(text[:7], text) for url, text in reversed(texts.items())})
    return store, list(texts.values())


def test_the_default_is_the_nine_groups_of_extract_as_ones(store):
    html = html_page("Red fox", "fox fox den", [B, "mailto:x@a.test", "#top"]) + "<img src=i.png>"
    add_run(store, {A: html})
    groups = extract(html, A, noise="off").groups
    expected = {(group, term): 1 for group in DEFAULT_GROUPS for term in groups[group]}
    assert cells(matrix_of(store)) == {A: expected}
    assert cells(matrix_of(store, weighting="count"))[A]["body", "fox"] == 2


def test_rows_and_columns_are_plain_records(store):
    html = html_page("Fox", "den")
    first = "http://www.example.co.uk/"
    add_run(store, {first: html, f"{first}copy": html}, relevance={first: 0.25})
    matrix = pickle.loads(pickle.dumps(matrix_of(store, groups=["title"])))
    assert matrix.rows[0] == {
        "url": first,
        "title": "Fox",
        "domain": "example.co.uk",
        "language": "en",
        "fetched_at": "2023-11-14T22:13:20Z",
        "last_seen": "2023-11-14T22:13:20Z",
        "relevance": 0.25,
        "duplicate_of": None,
        "seed": None,
        "labels": {},
    }
    assert matrix.rows[1].duplicate_of == first
    assert matrix.columns == [{"id": 0, "group": "title", "term": "fox", "df": 2}]


@pytest.mark.parametrize(
    "pruning", [{}, {"min_df": 40}, {"min_df": 0.1}, {"max_df": 50}, {"min_df": 1, "max_df": 0.3}]
)
def test_tfidf_and_pruning_agree_with_scikit_learn(corpus, pruning):
    store, texts = corpus
    ours = matrix_of(store, groups=["body"], weighting="tfidf", **pruning)
    counter = CountVectorizer(**pruning)
    theirs = TfidfTransformer().fit_transform(counter.fit_transform(texts))
    order = [counter.vocabulary_[column.term] for column in ours.columns]
    assert ours.X.shape == theirs.shape
    np.testing.assert_allclose(ours.X.toarray(), theirs[:, order].toarray(), rtol=1e-12)
    assert [column.df for column in ours.columns] == ours.X.getnnz(axis=0).tolist()


def test_balanced_is_tfidf_of_each_group_by_itself(corpus):
    store, _ = corpus
    balanced = cells(matrix_of(store, groups=["title", "body"], weighting="balanced"))
    title, body = (cells(matrix_of(store, groups=g, weighting="tfidf")) for g in ("title", "body"))
    for url, row in balanced.items():
        assert row == pytest.approx(title[url] | body[url])


def test_max_features_keeps_the_commonest_in_id_order(corpus):
    store, _ = corpus
    every = matrix_of(store, groups=["body"]).columns
    commonest = sorted(every, key=lambda column: -column.df)[:7]
    kept = matrix_of(store, groups=["body"], max_features=7).columns
    assert kept == sorted(commonest, key=lambda column: column.id)


def test_later_runs_only_append_columns_and_earlier_ones_stay_as_they_were(store):
    add_run(store, {A: html_page("fox", "den"), B: html_page("owl", "nest")})
    first = matrix_of(store, weighting="tfidf")
    add_run(store, {A: html_page("fox", "lair"), C: html_page("bee", "hive")}, remove=[B])
    second, again = matrix_of(store), matrix_of(store, weighting="tfidf", run=1)
    assert [column.id for column in second.columns[: len(first.columns)]] == [
        column.id for column in first.columns
    ]
    df = {column.term: column.df for column in second.columns if column.group == "body"}
    assert df == {"den": 0, "nest": 0, "lair": 1, "hive": 1}
    assert (again.rows, again.columns) == (first.rows, first.columns)
    assert cells(again) == cells(first)


def test_frequencies_count_only_the_relevant_pages(store):
    pages = {A: html_page(text="fox"), B: html_page(text="fox owl")}
    add_run(store, pages, relevance={A: 0.9, B: 0.1})
    matrix = matrix_of(store, groups=["body"], min_relevance=0.5)
    assert [(column.term, column.df) for column in matrix.columns] == [("fox", 1), ("owl", 0)]


def test_like_carries_columns_and_idf_to_another_store(corpus, store, tmp_path):
    source, texts = corpus
    options = {"groups": ["body"], "weighting": "tfidf", "min_df": 40}
    earlier = export_to(source, tmp_path / "earlier", **options)
    new = {A: "novel wbc wbb wbb", B: "unheard", C: " ".join(reversed(WORDS[5:]))}
    add_run(store, {url: html_page(text=text) for url, text in new.items()})
    ours = matrix_of(store, like=earlier)
    assert ours.columns == matrix_of(source, **options).columns
    counter = CountVectorizer(vocabulary=[column.term for column in ours.columns])
    theirs = TfidfTransformer().fit(counter.transform(texts))
    expected = theirs.transform(counter.transform(new.values())).toarray()
    np.testing.assert_allclose(ours.X.toarray(), expected, rtol=1e-12)
    assert ours.X.has_canonical_format
    # The chain goes on, even when an export replaces the one that it is like.
    export_to(store, earlier, like=earlier)
    np.testing.assert_allclose(matrix_of(store, like=earlier).X.toarray(), expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("conflict", "message"),
    [
        ({"groups": ["title"]}, "groups to body"),
        ({"weighting": "binary"}, "weighting to count"),
        ({"max_features": 3}, "cannot be pruned"),
        ({"strip_templates": True}, "not stripped"),
    ],
)
def test_like_refuses_conflicting_options(corpus, tmp_path, conflict, message):
    agreed = {"groups": ["body"], "weighting": "count"}
    earlier = export_to(corpus[0], tmp_path / "earlier", **agreed)
    assert matrix_of(corpus[0], like=earlier, **agreed).X.shape == (600, len(WORDS))
    with pytest.raises(ValueError, match=message):
        matrix_of(corpus[0], like=earlier, **conflict)


def test_like_warns_of_other_extraction_settings(corpus, store, tmp_path, caplog):
    add_run(store, {A: html_page(text="wbb")}, recipe=Recipe.from_dict({"noise": "density"}))
    matrix_of(store, like=export_to(corpus[0], tmp_path / "earlier"))
    assert 'noise "off", not "density"' in caplog.text


def test_custom_groups_and_empty_groups(store):
    recipe = Recipe.from_dict({"custom_groups": {"price": {"css": "b"}}})
    add_run(store, {A: "<b>9 €</b>", B: "<p>free"}, recipe=recipe)
    assert cells(matrix_of(store, groups=["price"])) == {A: {("price", "9 €"): 1}, B: {}}
    assert matrix_of(store, groups=["mailto"], weighting="balanced").X.shape == (2, 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": ["titel"]}, "no group 'titel'"),
        ({"groups": []}, "at least one"),
        ({"weighting": "bm25"}, "one of binary, count"),
        ({"min_df": -1}, "min_df"),
        ({"max_df": 1.5}, "max_df"),
        ({"max_df": float("nan")}, "max_df"),
        ({"min_df": 9, "max_df": 3}, "leaves no column"),
        ({"max_features": 0}, "max_features"),
        ({"run": 10**30}, "no run"),
        ({"min_relevance": "high"}, "min_relevance"),
        ({"like": "nowhere"}, "not an export"),
    ],
)
def test_wrong_options_are_named(corpus, options, message):
    with pytest.raises(ValueError, match=message):
        matrix_of(corpus[0], **options)


def test_the_store_offers_only_its_public_methods(corpus):
    with open_store(corpus[0]) as store:
        public = [name for name in dir(store) if not name.startswith("_")]
    assert public == [
        "accept",
        "changes",
        "classify",
        "links",
        "matrix",
        "pages",
        "remove",
        "search",
        "seeds",
        "urls",
    ]
