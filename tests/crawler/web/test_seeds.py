import csv
import io
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scrapy.settings import Settings

from sitevec.crawler.config.secrets import Credentials
from sitevec.crawler.spiders.site import storable
from sitevec.crawler.web.seeds import Seed, read_list, read_seeds
from sitevec.features.base.errors import InputError
from sitevec.features.listings.seeds import list_seeds
from sitevec.features.spreadsheets import table
from sitevec.features.store.origins import record_lines
from sitevec.features.store.runs import new_run
from sitevec.features.upgrades.opening import open_database

A, B = "https://a.org/", "https://b.com/x"


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def urls(argument):
    return [seed.url for seed in read_seeds(argument)]


def saved(content):
    Path("seeds.txt").write_bytes(content.encode() if isinstance(content, str) else content)
    return "seeds.txt"


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        ("a.org", [A]),
        ("HTTPS://A.ORG:443#top", [A]),
        ("//a.org", [A]),
        ("Bücher.de/é", ["https://xn--bcher-kva.de/%C3%A9"]),
        ("пример.рф", ["https://xn--e1afmkfd.xn--p1ai/"]),
        ("localhost", ["http://localhost/"]),
        ("127.0.0.1:8000/a [::1]:81", ["http://127.0.0.1:8000/a", "http://[::1]:81/"]),
        ("a.org:8080 a.org:443 wiki:81", ["http://a.org:8080/", A, "http://wiki:81/"]),
        ("www.example.md example.md/", ["https://www.example.md/", "https://example.md/"]),
        ("a.org/seeds.txt", [A + "seeds.txt"]),
        (f"{A},{B}", [A, B]),
        ("a.org,b.com/x", [A, B]),
        (" a.org, b.com/x, ", [A, B]),
        ("a.org;b.com/x", [A, B]),
        (f'"{A}","{B}"', [A, B]),
        (f"'{A} {B}'", [A, B]),
        (f"“{A}” <{B}>\u200b", [A, B]),
        (f"{A}@52.5,13.4,10z", [A + "@52.5,13.4,10z"]),
        (f"{A}news,123,story.html?ids=1,2;x=3", [A + "news,123,story.html?ids=1,2;x=3"]),
        ("a.org/web/https://b.com/", [A + "web/https://b.com/"]),
        (f"b.com/x a.org {B}?utm_source=y {A}#z", [B, A]),
    ],
)
def test_typed(argument, expected):
    assert urls(argument) == expected


@pytest.mark.parametrize(
    "name",
    [
        *["seeds.txt", "urls.csv", "data/seeds", "seeds.md", "list.zip", "seeds", "./a.org"],
        *["/no/such.org", "~/seeds.org", "C:\\seeds.org", "my seeds.txt", "seeds.cvs", "12:30"],
    ],
)
def test_a_mistyped_file_name_is_not_a_host(name):
    with pytest.raises(InputError, match="no file that exists"):
        read_seeds(name)


@pytest.mark.parametrize(
    "argument",
    [
        *["", " , ", "ftp://a.org", "file:///x", "http://", "http://[oops/", "a.org:99999"],
        *["htp://a.org", "https//a.org", "http:/a.org", "me@a.org", "http://https://a.org"],
        *["mailto:me@a.org", "javascript:go()", "a.org/" + "x" * 5000, "a\0b", "\udcff"],
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_refused(argument):
    with pytest.raises(InputError, match=r"^seeds"):
        read_seeds(argument)


def test_a_folder_named_after_a_site_is_not_a_seeds_file():
    Path("a.org").mkdir()
    Path("lists").mkdir()
    assert urls("a.org") == [A]
    with pytest.raises(InputError, match="directory"):
        read_seeds("lists")


def test_login():
    (seed,) = read_seeds("a.org https://me:p%40ss@a.org")
    assert seed == Seed(A, ("me", "p@ss"))
    assert "p@ss" not in repr(seed)


@pytest.mark.parametrize(
    "text",
    [
        *["ftp://me:secret@a.org", "https://me:secret@a.org:99999", "https://me:secret/x@a.org"],
        *["https://me:secret word@a.org", "me:secret@nowhere", "https://me:a@secret@[x"],
    ],
)
def test_no_message_shows_a_login(text):
    assert "secret" not in repr(read_list(saved(f"{A}\n{text}\n")))
    for argument in (text, saved(f"{text}\n")):
        with pytest.raises(InputError) as error:
            read_seeds(argument)
        assert "secret" not in str(error.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(encoding, newline):
    text = f"# mine{newline}{newline}  a.org {newline}bücher.de{newline}"
    assert urls(saved(text.encode(encoding))) == [A, "https://xn--bcher-kva.de/"]


@pytest.mark.parametrize(
    "text",
    [
        f'# "one, two\n"{A}"  # first, best\n\'{B}\'',
        f"{A}, {B}",
        f"{A},\n{B},\n",
        f"{A}\t{B}\n",
        f"- {A}\n2. {B}\n",
        f"```\n{A}\n{B}\n```",
        f"Spring report\n\nURL\n{A}\n{B}",
        f"{A},News\n{B},Sport\n",
        f"{A},news\n{B},sport\n",
        f"{A};1\n{B};2\n",
        "1,a.org\n2,b.com/x\n",
        f"#,url\n1,{A}\n2,{B}\n",
        f"sep=;\nname;url\nA, Inc;{A}\nB;{B}\n",
        f"Sites to watch;;\n;;\nName;Website;Mail\nA;a.org;x@a.org\n;;\nNone;;\nB;{B};\n",
        f'name,note,url\nA,"two\n# lines",{A}\nB,,{B}\n',
        f"logo,url\nhttps://c.net/1.png,{A}\nhttps://c.net/2.png,{B}\n",
        f"company,homepage\nNode.io,{A}\nShop.com,{B}\n",
        f"Exported from https://c.net/\nname,url\nA,{A}\nB,{B}\n",
        f"| name | url |\n|---|---|\n| A | {A} |\n| B | {B} |\n",
    ],
)
def test_files(text):
    assert urls(saved(text)) == [A, B]


def test_a_file_named_csv_needs_no_header():
    Path("seeds.csv").write_text(f"{A}x,news\n{B},sport\n")
    assert urls("seeds.csv") == [A + "x", B]


@pytest.mark.parametrize("heading", ["", "url\n"])
def test_commas_inside_the_urls_of_a_list(heading):
    listed = [A + "wiki/Paris,_Texas", A + "wiki/Washington,D.C.", A + "?at=1,2;z=3"]
    assert urls(saved(heading + "\n".join(listed))) == listed
    assert urls(saved(heading + listed[0])) == listed[:1]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (f"{A}\n\n# note\nnot a url\n{B}", 4),
        (f"not a url\n{A}", 1),
        (f"htp://a.org\n{B}", 1),
        (f"site.con\n{B}", 1),
        (f"{A}\n{B} ftp://c.net\n", 2),
        (f"name,url\nA,oops\nB,{B}", 2),
        (f'name,url\n"A\nA",{A}\nB,n/a', 4),
        (f"name,url\nA,\nB,{B}", 2),
        (f"name,internet\nA,n/a\nB,{B}", 2),
        (f"url,name\n#N/A,A\n{B},B", 2),
        (f"name,url\n#1 Taxis,{A} / {B}\nB,{B}", 2),
    ],
)
def test_a_bad_cell_is_a_line_without_seeds(text, line):
    assert [each.number for each in read_list(saved(text)) if not each.seeds] == [line]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("url\nn/a\n", 2),
        (f'name,url\nA,{A}\n"B,{B}\nC,{A}c\n', 3),
        (f"{A}\n\x1b[31m{B}", 2),
        pytest.param(f"{A}\n{B}{',a' * 60_000}", 2, id="long"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_line(text, line):
    with pytest.raises(InputError, match=rf"seeds\.txt.*line {line} "):
        read_seeds(saved(text))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no URL"),
        (b"# soon\nurl\n", "no URL"),
        (b"PK\x03\x04\x14\0", "save it as CSV"),
        (b"\x1f\x8b\x08", "compressed"),
        (bytes(range(256)), "not plain text"),
        (b"<?xml version='1.0'?><urlset/>", "XML"),
        (b'["https://a.org"]', "JSON"),
    ],
)
def test_other_files(content, cause):
    with pytest.raises(InputError, match=cause):
        read_seeds(saved(content))


def test_a_huge_file():
    with Path("seeds.txt").open("wb") as sparse:
        sparse.truncate(table.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="larger than"):
        read_seeds("seeds.txt")


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    notes=st.lists(st.text("ab é,;|\t\"'\n", max_size=8), min_size=1, max_size=4),
    separator=st.sampled_from(",;\t|"),
    url_first=st.booleans(),
)
def test_any_spreadsheet_export(notes, separator, url_first):
    expected = [f"{A}{n},x;y" for n in range(len(notes))]
    rows = [("URL", "Note"), *zip(expected, notes, strict=True)]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(r if url_first else r[::-1] for r in rows)
    assert urls(saved(text.getvalue())) == expected


BAD_CELLS = ["", "n/a", "-", "#N/A", "me@a.org", "a.com / b.com", "no website", "htp://a.org", "?"]


@settings(derandomize=True, deadline=None, max_examples=100)
@given(
    cells=st.lists(st.sampled_from([*BAD_CELLS, A, B, "a.org", "www.c.net", "a.org, d.org"])),
    place=st.integers(0, 20),
    heading=st.sampled_from(["Website", "Internet"]),
    separator=st.sampled_from(",;\t"),
    url_first=st.booleans(),
)
def test_lines_in_equal_records_out(cells, place, heading, separator, url_first):
    cells.insert(place, "e.org")
    rows = [(heading, "Name"), *((cell, f"Firm {n}") for n, cell in enumerate(cells))]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(r if url_first else r[::-1] for r in rows)
    with TemporaryDirectory() as folder, open_database(f"{folder}/s.db", create=True) as db:
        lines = storable(read_list(saved(text.getvalue())), Credentials(Settings(), []))
        with db.writing():
            record_lines(db, new_run(db, "site"), lines)
        records = list(list_seeds(db).records)
    assert [(r["line"], r["cell"], r["labels"], r["outcome"]) for r in records] == [
        (n + 2, cell, {"Name": f"Firm {n}"}, "invalid" if cell in BAD_CELLS else "pending")
        for n, cell in enumerate(cells)
    ]
