import pytest

from sitevec.features import extract, open_store

from support.stores import add_run, html_page

A, B, C = (f"http://a.test/{name}" for name in "abc")


def test_a_page_is_its_row_and_its_text_as_of_any_run(store):
    add_run(store, {B: html_page("Owl", "2 owls"), A: html_page("Fox", "A fox.")})
    add_run(store, {A: html_page("Fox", "Two foxes.")}, remove=[B])
    with open_store(store) as opened:
        for run, texts in ((1, ["A fox.", "2 owls"]), (None, ["Two foxes."])):
            rows = opened.matrix(run=run).rows
            assert list(opened.pages(run=run)) == [
                row | {"text": text} for row, text in zip(rows, texts, strict=True)
            ]
        assert list(opened.pages(match="nothing")) == []


def test_fields_come_in_the_order_asked_and_equal_extracts(store):
    html = "<meta charset=koi8-r><title>Лиса</title><p>Лиса, лиса и нора.<a href=/b></a>"
    add_run(store, {A: html.encode("koi8-r")})
    with open_store(store) as opened:
        (page,) = opened.pages(["html", "groups", "url"])
    groups = extract(html, A, noise="off").groups
    assert list(page.items()) == [("html", html), ("groups", groups), ("url", A)]


def test_html_that_was_not_kept_is_null_with_a_warning(store, caplog):
    add_run(store, {A: html_page(text="fox")}, keep_html=False)
    with open_store(store) as opened:
        assert list(opened.pages("text,html")) == [{"text": "fox", "html": None}]
    assert caplog.messages == ["1 of the pages have no html: SITEVEC_KEEP_HTML was off"]


def test_an_iterator_keeps_its_snapshot_beside_others_and_after_the_block(store):
    add_run(store, {A: html_page(text="fox"), B: html_page(text="owl")})
    with open_store(store) as opened:
        earlier = opened.pages(["text"])
        add_run(store, {A: html_page(text="stoat")}, remove=[B])
        assert list(opened.pages(["text"])) == [{"text": "stoat"}]
    assert list(earlier) == [{"text": "fox"}, {"text": "owl"}]


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"fields": ["txt"]}, "no field 'txt'"),
        ({"fields": []}, "at least one field"),
        ({"match": "["}, "regular expression"),
        ({"run": 2}, "no run 2"),
    ],
)
def test_a_wrong_argument_raises_at_the_call(tmp_path, wrong, message):
    add_run(tmp_path / "s.db", {A: html_page()})
    with open_store(tmp_path / "s.db") as opened, pytest.raises(ValueError, match=message):
        opened.pages(**wrong)
