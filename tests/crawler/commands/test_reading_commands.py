"""export, similar, duplicates and report, as a user runs them."""

import json
from urllib.parse import urlsplit

import pytest

from support.exports import read_export
from support.stores import add_run, html_page

A, B, C = (f"http://a.test/{name}" for name in "abc")


@pytest.fixture
def run(sitevec):
    fox = html_page("Fox", "vixen den")
    add_run(sitevec.store, {A: fox, B: fox, C: html_page("Owl", "nest den")})

    def lines_of(line, status=0):
        done = sitevec.run(*line.split(), status=status)
        return done.stdout.splitlines(), done.stderr.splitlines()

    return lines_of


def test_export_says_what_it_wrote(run, sitevec):
    said = run("export out --groups title,body --weighting count --min-df 2 --max-df 0.9")
    assert said == ([], ["Wrote out: 3 pages by 2 terms, 4 non-zero, count, as of run 1"])
    assert [column["term"] for column in read_export(sitevec.folder / "out")[2]] == ["fox", "vixen"]


def test_similar(run):
    (line,), _ = run(f"similar {A} --top 1 --json")
    shared = ["title:fox", "body:vixen", "body:den"]
    assert json.loads(line) == {"url": B, "title": "Fox", "score": 1, "shared": shared}
    assert run(f"similar {A}")[0][2].split()[1:] == [C, "body:den"]


def test_duplicates(run):
    assert run("duplicates") == ([A, f"  exact  {B}"], ["1 duplicate among 3 pages"])
    (line,), _ = run("duplicates --json")
    assert json.loads(line) == {"url": A, "copies": [{"url": B, "score": 1, "exact": True}]}


def test_report(run, sitevec):
    _, (said,) = run("report reports/r.html")
    assert "3 pages" in said
    assert [file.name for file in (sitevec.folder / "reports").iterdir()] == ["r.html"]


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("export out --format xls", 2, "one of npz, mtx"),
        ("export out --store nowhere.db", 1, "no store at nowhere.db"),
        ("export sitevec.db/out", 1, "cannot write the export"),
        (f"similar {C}c", 2, f"the nearest is {C}"),
        ("report sitevec.db/r.html", 1, "cannot write the report"),
    ],
)
def test_bad_input_is_one_line_and_leaves_nothing(run, sitevec, line, status, message):
    printed, (said,) = run(line, status)
    assert message in said
    assert (printed, [file.name for file in sitevec.folder.iterdir()]) == ([], ["sitevec.db"])


def test_a_password_reaches_no_export_or_report(sitevec, postgres):
    store = postgres.new_database()
    add_run(store, {A: html_page("Fox")})
    sitevec.run("export", "out", "--store", store)
    sitevec.run("report", "r.html", "--store", store)
    for name in ("out/manifest.json", "r.html"):
        text = (sitevec.folder / name).read_text("utf-8")
        assert "postgresql://" in text
        assert urlsplit(store).password not in text
