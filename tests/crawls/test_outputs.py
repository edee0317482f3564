"""What a command writes never replaces a store, or what the command reads."""

import shutil
from pathlib import Path

import pytest

from support.server import page, tree
from support.stores import add_run, html_page

URL = "https://a.example/"


@pytest.fixture
def home(sitevec):
    folder = sitevec.folder
    add_run(sitevec.store, {URL: html_page("Stars", "comets and stars")})
    shutil.copy(sitevec.store, folder / "other.html")
    (folder / "link.html").symlink_to("sitevec.db")
    (folder / "log.html").symlink_to("sitevec.db-wal")
    (folder / "hard.jsonl").hardlink_to(sitevec.store)
    (folder / "saved").mkdir()
    (folder / "saved/p.html").write_text(page("Saved"))
    (folder / "p-link.html").symlink_to("saved/p.html")
    (folder / "seeds.csv").write_text("http://127.0.0.1/\n")
    return folder


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize(
    "command",
    [
        f"explain {URL} --html sitevec.db",
        "explain saved/p.html --html other.html",
        "explain saved/p.html --html other.html-shm",
        "explain saved/p.html --html p-link.html",
        "report link.html",
        "report log.html",
        "export sitevec.db-wal",
        "status --pidfile sitevec.db",
        "status --profile other.html",
        "crawl archive -a source=saved -O hard.jsonl",
        "crawl archive -a source=saved -O file://{home}/other.html:jsonl",
        "crawl archive -a source=saved -O p-link.html:jsonl",
        "crawl archive -a source=saved/p.html --logfile saved/p.html",
        "crawl archive -a source=saved -a store=new.db -s LOG_FILE=new.db",
        "crawl site -a seeds=seeds.csv -O seeds.csv",
        "crawl site -a seeds=seeds.csv -a warc=link.html",
        "schedule add x --every 1d -a seeds=seeds.csv -a warc=other.html",
    ],
)
def test_an_output_that_is_a_store_or_an_input_is_refused(sitevec, home, command):
    before = contents(home)
    result = sitevec.run(*command.format(home=home).split(), status=2)
    assert result.stderr.endswith("write to another file\n")
    assert result.stderr.count("\n") == 1
    assert contents(home) == before


def test_an_export_spares_a_store_in_its_folder(sitevec, home):
    sitevec.run("export", "out")
    shutil.copy(sitevec.store, home / "out/inside.db")
    sitevec.run("export", "out", "--store", "out/inside.db")
    shutil.copy(sitevec.store, home / "out/rows.jsonl")
    assert "is a store" in sitevec.run("export", "out", status=2).stderr


def test_other_outputs_may_lie_among_the_inputs(sitevec, home):
    (home / "saved/out.jsonl").write_text("{}\n")
    words = "-O", "saved/out.jsonl", "--pidfile", "pid"
    sitevec.crawl(None, *words, spider="archive", source="saved", store="saved/new.db")
    assert "Saved" in (home / "saved/out.jsonl").read_text()
    assert int((home / "pid").read_text())


def test_a_feed_whose_name_is_known_late_is_refused_then(sitevec, home):
    shutil.copy(sitevec.store, home / "1.jl")
    before = (home / "1.jl").read_bytes()
    words = "-O", "%(batch_id)d.jl", "-a", "store=new.db"
    result = sitevec.crawl(None, *words, spider="archive", source="saved", status=1)
    assert "is a store" in result.stderr
    assert (home / "1.jl").read_bytes() == before


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
@pytest.mark.parametrize("name", ["out.jsonl", "out.xml"])
def test_a_feed_on_a_full_disk_gives_one_line_and_the_run_resumes(serve, sitevec, name):
    site, feed = serve(tree(5)), sitevec.folder / name
    feed.symlink_to("/dev/full")
    result = sitevec.crawl(site.url(), "-o", name, status=1)
    assert f"cannot write the feed {name}: No space left" in result.stderr
    feed.unlink()
    sitevec.crawl(site.url(), "-o", name)
    assert all(url in feed.read_text() for url in sitevec.urls())
    assert len(sitevec.urls()) == 5
