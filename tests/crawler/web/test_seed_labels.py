"""The other cells of a seed's row, in text files and in workbooks."""

from datetime import datetime
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from openpyxl import Workbook

from sitevec.crawler.web.seeds import read_list, read_seeds
from sitevec.features.base.errors import InputError
from sitevec.features.spreadsheets import table

A, B = "https://a.org/", "https://b.com/x"


def labels(path):
    return {seed.url: seed.labels for seed in read_seeds(str(path))}


def saved_workbook(path, **sheets):
    book = Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "text",
    [
        f"url,Name,Kind\n{A},Ä,news\n{B},B\n",
        f'Sites;2024\n\nWebsite;Name;Kind;;\n{A}; Ä ;"news";;\n;none;x\n{B};B;;;\n',
        f"Name\tInternet\tKind\nnone\t\tx\nÄ\ta.org\tnews\nB\t{B}\t\n",
        f"| Name | URL | Kind |\n|---|---|---|\n| Ä | {A} | news |\n| B | {B} | |\n",
        f"url,Name,Kind\n{A},Ä,news\n{B},B,\n{A}#again,Other,other\n",
    ],
)
def test_by_heading(text, tmp_path):
    (tmp_path / "s.csv").write_text(text)
    expected = {A: {"Name": "Ä", "Kind": "news"}, B: {"Name": "B", "Kind": ""}}
    assert labels(tmp_path / "s.csv") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{A},news,1\n{B},sport,2\n", {"column 2": "news", "column 3": "1"}),
        (f",url,note,note\n0,{A},x,y\n", {"column 1": "0", "note": "x", "column 4": "y"}),
        (f'url,"Main\nkind"\n{A},"two\nlines"\n', {"Main kind": "two\nlines"}),
        (f"url,kind\n{A},cafe\u0301\xa0bar\n", {"kind": "café bar"}),
        (f"url\n{A}\n", {}),
    ],
)
def test_odd_headings(text, expected, tmp_path):
    (tmp_path / "s.csv").write_text(text)
    assert labels(tmp_path / "s.csv")[A] == expected


def test_a_workbook(tmp_path, caplog):
    rows = [
        ["Sites to watch"],
        [],
        [None, "Name", "Website", "Staff", "Share", "Open", "Added"],
        [None, "Ä", " a.org ", 3.0, 0.1 + 0.2, True, datetime(2024, 1, 2)],
        ["# later"],
        [None, "B", B],
    ]
    others = {"cover": [["https://c.net/"]], "hidden": [[f"{A}{n}"] for n in range(5)]}
    found = labels(saved_workbook(tmp_path / "s.xlsx", **others, sites=rows))
    first = {"Name": "Ä", "Staff": "3", "Share": "0.3", "Open": "TRUE", "Added": "2024-01-02"}
    assert found == {A: first, B: dict.fromkeys(first, "") | {"Name": "B"}}
    assert "sheet 'sites', not of 'cover'" in caplog.text


def test_a_workbook_without_a_url_is_refused(tmp_path):
    with pytest.raises(InputError, match="no URL"):
        labels(saved_workbook(tmp_path / "s.xlsx", sites=[["url"], ["n/a"]]))


def test_a_workbooks_escapes_formulas_and_bad_cells(tmp_path):
    rows = [["url", "x"], ["a.org_x000D_", "one_x000D_\ntwo"], [], ["n/a", 1]]
    rows += [[f'=HYPERLINK("{B}", "B")', 2], ["=HYPERLINK(Z1)", 3], ["#N/A"]]
    lines = read_list(str(saved_workbook(tmp_path / "s.xlsx", sites=rows)))
    assert [(each.number, each.cell, len(each.seeds), each.labels["x"]) for each in lines] == [
        (2, "a.org", 1, "one\ntwo"),
        (4, "n/a", 0, "1"),
        (5, B, 1, "2"),
        (6, "=HYPERLINK(Z1)", 0, "3"),
        (7, "#N/A", 0, ""),
    ]


def test_a_damaged_or_swollen_workbook(tmp_path, monkeypatch):
    path = saved_workbook(tmp_path / "s.xlsx", sites=[[A]])
    whole = path.read_bytes()
    with ZipFile(path, "a", ZIP_DEFLATED) as archive:
        archive.writestr("padding", bytes(2**21))
    monkeypatch.setattr(table, "MAX_UNPACKED_BYTES", 2**20)
    with pytest.raises(InputError, match="unpacks to more than 1 MiB"):
        labels(path)
    path.write_bytes(whole[:-30])
    with pytest.raises(InputError, match="damaged"):
        labels(path)


@pytest.mark.parametrize(
    ("cell", "label"),
    [
        ("https://ann:pw@b.example/x?to=me@c.example", "https://b.example/x?to=me@c.example"),
        ("see ftp://ann:p/w@d@b.example/ too", "see ftp://b.example/ too"),
        ("https://token@b.example/", "https://b.example/"),
        ("ann:pw@b.example/admin", "b.example/admin"),
        *((same, same) for same in ("ann@b.example", "Email:ann@b.example", "mailto:a@b.example")),
        *((same, same) for same in ("https://b.example:81/@ann", "https://b.example/a:b@c")),
    ],
)
def test_a_label_holds_no_login(tmp_path, cell, label):
    (path := tmp_path / "seeds.csv").write_text(f"URL,Note\nhttps://a.example/,{cell}\n")
    assert [seed.labels for seed in read_seeds(str(path))] == [{"Note": label}]
