"""`--json` and `-o`, which every command that lists records shares."""

import csv
import json
import subprocess

import pandas as pd
import pytest

from sitevec.crawler.output import records
from sitevec.features import open_store
from sitevec.features.listings import Listing

from support.stores import add_run, html_page

A, B, C = (f"http://a.test/{name}" for name in "abc")
HOSTILE = '=HYPERLINK("x"), \x1b[2J\u202e'


@pytest.fixture
def filled(sitevec):
    fox = html_page("Fox", "vixen den", [B, C])
    add_run(sitevec.store, {A: fox, B: fox, C: html_page(HOSTILE, "@den") + "<p>-Ünï\u2028code"})
    return sitevec


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def written(tmp_path, name, columns, rows):
    records.write_records(Listing(columns, iter(rows)), str(tmp_path / name))
    return tmp_path / name


@pytest.mark.parametrize(
    "line", ["pages", "links", "search den", "duplicates", f"similar {A}", "sites", f"boundary {A}"]
)
def test_each_format_holds_what_json_prints(filled, line):
    printed = filled.json(*line.split())
    for name in ("o.jsonl", "o.csv", "o.PARQUET"):
        done = filled.run(*line.split(), "-o", name)
        assert (done.stdout, f"Wrote {name}: {len(printed)} record" in done.stderr) == ("", True)
    lines = (filled.folder / "o.jsonl").read_text("utf-8").splitlines()
    assert list(map(json.loads, lines)) == printed
    assert [list(row) for row in read_csv(filled.folder / "o.csv")] == list(map(list, printed))
    table = json.loads(pd.read_parquet(filled.folder / "o.PARQUET").to_json(orient="records"))
    assert table == [row | {"labels": None} if "labels" in row else row for row in printed]


def test_the_twins_yield_what_the_commands_print(filled):
    with open_store(filled.store) as store:
        assert list(store.pages(unique=True)) == filled.json("pages", "--unique")
        assert list(store.links(match="b")) == filled.json("links", "--match", "b")
        assert list(store.search("den fox", 2)) == filled.json("search", "den", "fox", "--top", 2)
        assert pd.DataFrame(store.pages()).url.tolist() == [A, B, C]


def test_text_from_the_web_stays_text(filled):
    filled.run("pages", "-o", "o.csv")
    row = read_csv(filled.folder / "o.csv")[2]
    assert row["title"] == '\'=HYPERLINK("x"), \ufffd[2J\ufffd'
    assert row["text"].startswith("'@den\n-Ünï")
    for line in (["pages"], ["pages", "--fields", "html"], ["search", "den"]):
        assert not {"\x1b", "\u202e"} & set(filled.run(*line).stdout)
    assert filled.run("pages", "--fields", "url").stdout.split() == [A, B, C]


def test_no_cell_outgrows_a_spreadsheets(tmp_path, capsys):
    rows = [{"text": "a" + "🦊" * 20_000, "n": -1.5, "list": ["=a", "b"]}]
    (row,) = read_csv(written(tmp_path, "o.csv", {"text": str, "n": float, "list": [str]}, rows))
    assert 30_000 < len(row["text"].encode("utf-16-le")) // 2 <= 32_767
    assert (row["n"], row["list"]) == ("-1.5", "'=a\nb")
    assert "cut in 1 row" in capsys.readouterr().err


def test_parquet_has_its_types_whatever_comes_first(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "_GROUP_RECORDS", 1)
    columns = {"n": float, "list": [str], "labels": {"kind": str}, "groups": dict}
    rows = [
        {"n": None, "list": [], "labels": {}, "groups": {}},
        {"n": 0.5, "list": ["a"], "labels": {"kind": "b"}, "groups": {"body": {"c": 1}}},
    ]
    last = pd.read_parquet(written(tmp_path, "o.parquet", columns, rows)).iloc[1]
    assert (last.n, list(last.list), last.labels) == (0.5, ["a"], {"kind": "b"})
    assert json.loads(last.groups) == rows[1]["groups"]
    assert list(pd.read_parquet(written(tmp_path, "none.parquet", columns, []))) == list(columns)
    assert written(tmp_path, "none.csv", columns, []).read_text() == "n,list,labels,groups\n"


def test_a_failure_leaves_the_earlier_file(tmp_path):
    def interrupted():
        yield {"url": B}
        raise KeyboardInterrupt

    path = written(tmp_path, "o.jsonl", {"url": str}, [{"url": A}])
    with pytest.raises(KeyboardInterrupt):
        written(tmp_path, "o.jsonl", {"url": str}, interrupted())
    assert (list(tmp_path.iterdir()), json.loads(path.read_text())) == ([path], {"url": A})


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("pages --match (", "not a valid regular expression"),
        ("pages --fields url,txt -o o.csv", "no field 'txt'"),
        ("pages --min-relevance 0.5", "only a crawl with a topic"),
        ("pages -o o.xlsx", "must end in .jsonl, .csv or .parquet"),
        ("pages -o o.csv --json", "not both"),
        ("links -o missing/o.csv", "its folder does not exist"),
        ("urls -o sitevec.db", "is a store"),
        ("sites -o link.csv", "is a store"),
        ("search fox --top 0", "top must be"),
    ],
)
def test_bad_input_is_one_line_and_leaves_nothing(filled, line, message):
    (filled.folder / "link.csv").symlink_to("sitevec.db")
    done = filled.run(*line.split(), status=2)
    (said,) = done.stderr.splitlines()
    assert message in said
    assert sorted(file.name for file in filled.folder.iterdir()) == ["link.csv", "sitevec.db"]
    assert len(filled.urls()) == 3


def test_a_closed_pipe_is_no_error(sitevec):
    add_run(sitevec.store, {f"{A}{n}": html_page(text="fox " * 20_000) for n in range(5)})
    process = sitevec.start("pages", "--json")
    subprocess.run(["head", "-c1"], stdin=process.stdout, capture_output=True, check=True)
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 0)
