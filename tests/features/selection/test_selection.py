import json

import pytest

from sitevec.features import open_store
from sitevec.features.base.errors import InputError
from sitevec.features.selection import Selection, select
from sitevec.features.upgrades.opening import open_database

from support.stores import add_run, html_page

A, B, C = (f"http://a.test/{name}" for name in "abc")
TEXT = "otters fish beneath willow roots while herons wait patiently near shallow gravel banks"
COPIES = {
    "http://a.test/otters": html_page(text=TEXT),
    "http://a.test/print/otters": html_page(text=TEXT),
    "http://b.test/mirror/otters": html_page(text=f"{TEXT} today"),
    "http://b.test/owls": html_page(text="owls hunt at night"),
}


def chosen(store, empty=False, **selection):
    with open_database(store) as db, select(db, Selection(**selection), empty=empty) as snapshot:
        return [page.url for page in snapshot.pages]


def test_relevance_filters_pages(store):
    add_run(store, {C: html_page("c")})
    with pytest.raises(InputError, match="with a topic"):
        chosen(store, min_relevance=0.5)
    add_run(store, {A: html_page("a"), B: html_page("b")}, relevance={A: 0.5, B: 0.49})
    assert chosen(store, min_relevance=0.5) == [A]
    with pytest.raises(InputError, match=r"the highest is 0\.5"):
        chosen(store, min_relevance=0.6)
    assert chosen(store, min_relevance=0.6, empty=True) == []


def test_a_pattern_is_searched_for_in_the_urls_of_a_run(store):
    add_run(store, {A: html_page(), B: html_page()})
    add_run(store, {C: html_page()}, remove=[B])
    assert chosen(store, match="/[bc]$") == [C]
    assert chosen(store, match="/[bc]$", run=1) == [B]
    with pytest.raises(InputError, match="matches 'B'"):
        chosen(store, match="B")
    assert chosen(store, match="B", unique=True, empty=True) == []


def test_each_set_of_copies_keeps_one_of_its_chosen_pages(store):
    add_run(store, COPIES)
    otters, printed, mirrored, owls = COPIES
    assert chosen(store, unique=True) == [otters, owls]
    assert chosen(store, unique=True, match="print|mirror") == [printed]
    assert chosen(store, unique=True, match="b.test") == [mirrored, owls]


@pytest.mark.parametrize(
    "wrong", [{"match": "("}, {"match": "a{99999999999}"}, {"match": 3}, {"run": 0}]
)
def test_a_wrong_value_is_named(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        Selection(**wrong)


def test_an_export_counts_only_the_chosen_pages(sitevec):
    add_run(sitevec.store, COPIES)
    sitevec.run("export", "out", "--match", "otters", "--unique", "--groups", "body")
    manifest = json.loads((sitevec.folder / "out/manifest.json").read_text())
    assert (manifest["documents"], manifest["options"]["match"]) == (1, "otters")
    with open_store(sitevec.store) as store:
        matrix = store.matrix(["body"], match="otters", unique=True)
    assert matrix.rows == [json.loads((sitevec.folder / "out/rows.jsonl").read_text())]
    assert max(column.df for column in matrix.columns) == 1
