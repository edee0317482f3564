import pytest

from sitevec.features import PageVectorizer
from sitevec.features.base.errors import StoreError
from sitevec.features.extraction.recipe import Recipe

from support.exports import cells, export_to, matrix_of
from support.stores import add_run

RECIPE = Recipe.from_dict({"noise": "density", "threshold": 10})
OPTIONS = {"groups": ["body", "boilerplate"], "weighting": "count"}
ANIMALS = ["badger", "heron", "otter", "stoat"]
# The menu is stripped from each page alone. The appeal is dense, and only its repeats give it away.
PAGES = {
    f"http://a.test/{animal}": (
        f"<html lang=en><p>Donate<p>The {animal} lives in the marsh<p>Donate to the marsh trust"
    )
    for animal in ANIMALS
}


def test_template_words_move_to_boilerplate_in_the_matrix_only(store):
    add_run(store, PAGES, recipe=RECIPE)
    before = matrix_of(store, **OPTIONS)
    stripped = matrix_of(store, strip_templates=True, **OPTIONS)
    for animal in ANIMALS:
        assert cells(stripped)[f"http://a.test/{animal}"] == {
            ("body", animal): 1,
            ("body", "lives"): 1,
            ("body", "marsh"): 1,
            ("boilerplate", "donate"): 2,
            ("boilerplate", "marsh"): 1,
            ("boilerplate", "trust"): 1,
        }
    ids = [column.id for column in stripped.columns]
    assert ids == sorted(set(ids))
    assert ids[:-2] == [column.id for column in before.columns]
    assert [column.df for column in stripped.columns] == stripped.X.getnnz(axis=0).tolist()
    assert cells(matrix_of(store, **OPTIONS)) == cells(before)
    assert cells(before)["http://a.test/otter"]["body", "marsh"] == 2


def test_like_strips_them_too(store, tmp_path):
    source = tmp_path / "source.db"
    add_run(source, PAGES, recipe=RECIPE)
    add_run(store, dict(reversed(PAGES.items())), recipe=RECIPE)
    earlier = export_to(source, tmp_path / "earlier", strip_templates=True, **OPTIONS)
    expected = matrix_of(source, strip_templates=True, **OPTIONS)
    assert cells(matrix_of(store, like=earlier)) == cells(expected)
    with pytest.warns(UserWarning, match="site templates"):
        PageVectorizer(earlier).fit()


def test_it_needs_the_html(store, caplog):
    add_run(store, PAGES, recipe=RECIPE, keep_html=False)
    with pytest.raises(StoreError, match="kept none"):
        matrix_of(store, strip_templates=True)
    add_run(store, {"http://b.test/": "<p>A page with no template"}, recipe=RECIPE)
    assert cells(matrix_of(store, strip_templates=True)) == cells(matrix_of(store))
    assert "4 of the pages keep their templates" in caplog.text
