import csv
import json
import os
import pty

import pytest
import scipy.sparse

from sitevec.features import extract

from support.cli import crawl_words
from support.server import Reply, page, tree

RICH = """<!doctype html><html lang="en"><head><title>The Otters of Wales</title>
<link rel="stylesheet" href="/site.css"><script src="/app.js"></script></head><body>
<nav><a href="/plain">Plain</a> <a href="#top">Top</a> <a href="mailto:Ann@Example.org">Mail</a></nav>
<main><h1>Otters</h1><p>Otters fish in the cold rivers of Wales, and sleep in holts dug under the
roots of old trees. They returned after the water became clean again.</p><img src="otter.png">
<map><area href="/from-area"></map><iframe src="/framed"></iframe></main></body></html>"""
ROUTES = {"/": RICH, **{path: page(path) for path in ("/plain", "/from-area", "/framed")}}


def flat(groups):
    return {(group, term): n for group, terms in groups.items() for term, n in terms.items()}


def test_crawl_then_export(serve, sitevec_on_each_store):
    site, sitevec = serve(ROUTES), sitevec_on_each_store
    crawled = sitevec.crawl(site.url(), "-o", "pages.jsonl")
    sitevec.run("export", "out")

    assert crawled.stdout == ""
    assert "4 pages (4 added)" in crawled.stderr
    assert "Next: sitevec export out" in crawled.stderr
    assert len(crawled.stderr.splitlines()) <= 5
    rows = [json.loads(line) for line in (sitevec.folder / "out/rows.jsonl").open()]
    assert [row["url"] for row in rows] == sorted(map(site.url, ROUTES))
    assert scipy.sparse.load_npz(sitevec.folder / "out/matrix.npz").shape[0] == 4

    assert sitevec.features() == {
        site.url(path): flat(extract(html, site.url(path)).groups) for path, html in ROUTES.items()
    }
    items = {item["url"]: item for item in map(json.loads, (sitevec.folder / "pages.jsonl").open())}
    expected = extract(RICH, site.url())
    assert [name for name, terms in expected.groups.items() if not terms] == ["url"]
    assert items[site.url()] == {
        "url": site.url(),
        "title": "The Otters of Wales",
        "language": "en",
        "text": expected.text,
        "groups": expected.groups,
        "relevance": None,
    }


def test_a_pipeline_that_is_taken_out_takes_its_groups_along(serve, sitevec):
    site = serve(ROUTES)
    pipelines = {
        "sitevec.crawler.pipelines.TitlePipeline": 1,
        "sitevec.crawler.pipelines.VectorPipeline": 2,
    }
    sitevec.crawl(site.url(), settings={"ITEM_PIPELINES": pipelines})
    features = sitevec.features(["title"])
    assert len(features) == 4
    assert features[site.url()] == {("title", "otters"): 1, ("title", "wales"): 1}
    assert sitevec.query("SELECT DISTINCT grp FROM terms") == [("title",)]


def test_status_tells_runs_terms_and_failures(serve, sitevec_on_each_store):
    site, sitevec = (
        serve({"/": page("Home", "/gone", "/a.pdf"), "/a.pdf": b"%PDF-1.7"}),
        sitevec_on_each_store,
    )
    crawled = sitevec.crawl(site.url())
    assert f"HTTP 404  {site.url('/gone')}" in crawled.stderr
    (status,) = sitevec.json("status")
    assert status["pages"] == 1
    assert status["terms"]["hyperlink"] == 2
    assert status["runs"][0]["state"] == "finished"
    assert status["runs"][0]["failed"] == {"HTTP 404": 1}
    assert status["runs"][0]["skipped"] == {"not a web page": 1}
    shown = sitevec.run("status").stdout
    assert "HTTP 404" in shown
    assert "hush" not in shown + crawled.stderr + json.dumps(status)


def test_text_from_the_web_stays_text_in_a_csv_feed_and_a_terminal(serve, sitevec):
    site = serve({"/": page("=cmd|' /C calc'!A0 \x1b[2J")})
    sitevec.crawl(site.url(), "-o", "pages.csv")
    (row,) = csv.DictReader((sitevec.folder / "pages.csv").open())
    assert row["title"].startswith("'=cmd")
    assert json.loads(row["groups"])["title"]["calc"] == 1
    assert "\x1b" not in sitevec.run("explain", site.url()).stdout


def test_a_terminal_gets_one_progress_line(serve, sitevec):
    site = serve(tree(12, fanout=1), delay=0.1)
    ours, theirs = pty.openpty()
    os.set_blocking(ours, False)
    pty.tty.tcsetwinsize(theirs, (24, 100))
    assert sitevec.start(*crawl_words(site.url()), stderr=theirs).wait(90) == 0
    shown = os.read(ours, 2**16).decode()
    progress, _, summary = shown.partition("Run 1 finished")
    assert "queued" in progress
    assert "pages/s, 0 failed" in progress
    assert "\n" not in progress
    assert "12 pages" in summary


def test_scrapy_logs_appear_when_asked_for(serve, sitevec):
    site = serve({"/": page("Home")})
    assert "Enabled item pipelines" in sitevec.crawl(site.url(), "-L", "INFO").stderr


def test_help_lists_the_arguments(sitevec):
    shown = sitevec.run("crawl", "site", "--help").stdout
    assert all(name in shown for name in ("seeds", "max_pages_per_host", "revisit", "source"))


def test_script_shells_are_pointed_out(serve, sitevec):
    site = serve(
        {"/": Reply('<title>App</title><div id="root"></div><script src="/a.js"></script>')}
    )
    assert "render=true" in sitevec.crawl(site.url()).stderr


SEED = "http://127.0.0.1:9/"


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["crawl", "site"], 2, "no seeds"),
        (["crawl", "sight"], 2, "did you mean 'site'"),
        (["crawl", "site", SEED], 2, "-a NAME=VALUE"),
        (crawl_words(SEED, max_page=3), 2, "did you mean 'max_pages'"),
        (crawl_words(SEED, allow="("), 2, "allow must be a regular expression"),
        (crawl_words("seeds.txt"), 2, "seeds.txt"),
        (crawl_words(SEED, settings={"SITEVEC_NOSE": "off"}), 2, "SITEVEC_NOISE"),
        (crawl_words(SEED, settings={"SITEVEC_NOISE": "loud"}), 2, "model, density, off"),
        (crawl_words(SEED, settings={"DOWNLOAD_DELAY": "soon"}), 2, "DOWNLOAD_DELAY"),
        (crawl_words(SEED, "-o", "pages.nonsense"), 2, "nonsense"),
        (crawl_words(SEED, "-o", "notes.txt/pages.jsonl"), 1, "cannot write"),
        (crawl_words(SEED, store="missing/a.db"), 1, "folder does not exist"),
        (crawl_words(SEED, store="notes.txt"), 1, "not a sitevec store"),
        (["status"], 1, "there is no store"),
        (["status", "--store", "notes.txt"], 1, "not a sitevec store"),
        (["changes", "--store", "empty.db"], 1, "is empty"),
        (["status", "postgresql://ann:hush@db/x"], 2, "ann:***@db"),
        (["status", "--stroe", "a.db"], 2, "--stroe"),
    ],
)
def test_bad_input_gets_one_line_and_damages_nothing(sitevec, words, status, message):
    files = {"notes.txt": "my notes\n" * 99, "empty.db": ""}
    for name, text in files.items():
        (sitevec.folder / name).write_text(text)
    (line,) = sitevec.run(*words, status=status).stderr.splitlines()
    assert message in line
    assert {file.name: file.read_text() for file in sitevec.folder.iterdir()} == files
