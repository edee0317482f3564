"""Labels from a file, in place of the seeds'."""

import csv
import json

import pytest
from openpyxl import Workbook

from support.exports import labelled_store, matrix_of, read_lines
from support.server import redirect
from support.stores import add_run, html_page

A, B = "https://a.org/", "http://b.org/"
PAGES = {url: html_page("Page", "otter") for url in (A, A + "1", A + "2", B, B + "1")}


@pytest.fixture
def labelled(tmp_path):
    store = labelled_store(tmp_path / "two.db", PAGES, {A: {"old": "x"}, B: {"old": "y"}})

    def labels_of(lines, **options):
        (tmp_path / "labels.csv").write_text("\n".join(["url,kind", *lines.split()]))
        m = matrix_of(store, labels=tmp_path / "labels.csv", **{"label": "kind"} | options)
        return dict(zip((row.url for row in m.rows), m.y, strict=True))

    return labels_of


def test_a_page_has_only_its_own_label(labelled):
    found = labelled("a.org,home https://A.org/1?utm_source=x#top,news b.org/1,shop")
    assert found == {A: "home", A + "1": "news", B + "1": "shop"}


def test_a_site_has_its_seeds_label_or_else_that_of_its_pages(labelled):
    assert labelled(f"{A}1,news {A},firm {B}1,shop", by="seed") == {A: "firm", B: "shop"}
    assert labelled(f"{A}1,news {A}2,firm {B}1,shop", by="domain") == {B: "shop"}
    assert labelled(f"{A},firm", by="seed", match="1") == {A: "firm"}


def test_rows_that_count_for_nothing_are_told(labelled, caplog):
    assert labelled(f"{A},home {A}#again,other {A}gone,news") == {A: "home"}
    assert f"two.db: {A}gone" in caplog.text
    assert f"labelled by an earlier row: {A}" in caplog.text


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        ("https://c.org/,x", {}, "no URL of .* crawl them first, such as https://c.org/"),
        (f"{A},x", {"label": "old"}, "no column 'old'; their headings are 'kind'"),
        ("nonsense,y", {}, "labels file .* holds no URL"),
    ],
)
def test_refused(labelled, lines, options, message):
    with pytest.raises(ValueError, match=message):
        labelled(lines, **options)


def test_a_workbook_labels_pages_that_have_no_seed(tmp_path):
    add_run(tmp_path / "bare.db", PAGES)
    book = Workbook()
    for row in (["Staff", "Website"], [3, A + "1"], [12, B]):
        book.active.append(row)
    book.save(tmp_path / "labels.xlsx")
    m = matrix_of(tmp_path / "bare.db", labels=tmp_path / "labels.xlsx", label="staff", by="host")
    assert m.y.tolist() == [3, 12]


def test_the_commands_follow_a_crawls_redirects(serve, sitevec):
    texts = {f"/{n}": "otter river holt" if n % 2 else "bread oven crust" for n in range(6)}
    routes = {path: html_page(f"Page {path}", text) for path, text in texts.items()}
    home = html_page("Home", "welcome", ["/older", *list(texts)[1:]])
    site = serve({**routes, "/": home, "/older": redirect("/old"), "/old": redirect("/0")})
    sitevec.crawl(site.url(), settings={"SITEVEC_NOISE": "off"})
    labels = {"/older": "food", "/1": "wild", "/2": "food", "/3": "wild"}
    file = sitevec.folder / "labels.csv"
    with file.open("w") as opened:
        csv.writer(opened).writerows(
            [("url", "kind"), *zip(map(site.url, labels), labels.values(), strict=True)]
        )
    words = "--labels", "labels.csv", "--label", "kind"
    sitevec.run("export", "out", *words)
    assert read_lines(sitevec.folder / "out/rows.jsonl")[0]["url"] == site.url("/0")
    assert json.loads((sitevec.folder / "out/manifest.json").read_text())["classes"] == [
        "food",
        "wild",
    ]
    records = sitevec.json("classify", *words)[1:]
    assert [record["label"] for record in records] == [*labels.values(), None, None]
    assert [record["predicted"] for record in records] == ["food", "wild"] * 3
    assert "input" in sitevec.run("classify", *words, "-o", file, status=2).stderr


def test_a_bad_cell_is_passed_over_as_in_a_list_of_seeds(labelled, caplog):
    labelled(f"{A},x nonsense,y")
    assert "1 of its lines hold no URL, such as line 3" in caplog.text
