import gzip
import random
import shutil
import subprocess
import sys

import pytest

from sitevec.crawler.download.archives.captures import Holder
from sitevec.crawler.download.archives.warc import scan
from sitevec.features.base.processes import workers_for
from sitevec.settings import ITEM_PIPELINES

from support.server import Reply, page, redirect, tree, word


def routes():
    packed = Reply(gzip.compress(page("Packed").encode()), headers={"Content-Encoding": "gzip"})
    picture = Reply(b"\x89PNG", headers={"Content-Type": "image/png"})
    return tree(12) | {"/p9": redirect("/p10"), "/p8": None, "/p7": packed, "/p6": picture}


@pytest.mark.parametrize(("name", "workers"), [("crawl.warc.gz", 2), ("crawl.warc", 1)])
def test_a_written_warc_is_valid_and_reads_back_to_the_same_features(
    serve, new_sitevec, name, workers
):
    site, online, offline = serve(routes()), new_sitevec(), new_sitevec()
    online.crawl(site.url(), warc=name, workers=workers)
    warc = online.folder / name
    check = [sys.executable, "-c", "import warcio.cli; warcio.cli.main()", "check", "-v", warc]
    assert "digest pass" in subprocess.run(check, check=True, capture_output=True, text=True).stdout
    site.hits.clear()
    offline.crawl(None, spider="archive", source=warc, workers=workers)
    assert offline.features() == online.features()
    assert site.hits == []


@pytest.mark.skipif(not shutil.which("wget"), reason="wget is not installed")
def test_a_warc_by_wget_is_read_around_a_damaged_record(serve, new_sitevec, tmp_path):
    site, online, offline = serve(tree(12)), new_sitevec(), new_sitevec()
    online.crawl(site.url())
    subprocess.run(
        ["wget", "-qr", "--no-proxy", "--warc-file=wget", site.url()], cwd=tmp_path, check=True
    )
    warc = tmp_path / "wget.warc.gz"
    victim = list(scan(warc))[4]
    data = bytearray(warc.read_bytes())
    data[victim.offset + 200 : victim.offset + 220] = bytes(20)
    warc.write_bytes(data)
    result = offline.crawl(None, spider="archive", source=warc)
    assert f"at byte {victim.offset:,}" in result.stderr
    assert offline.causes("failed") == {"damaged WARC record": 1}
    assert offline.features() == {
        url: f for url, f in online.features().items() if url != victim.url
    }


@pytest.mark.parametrize("name", ["a.warc", "a.warc.gz"])
def test_any_damage_costs_only_the_records_that_it_touches(serve, sitevec, name):
    sitevec.crawl(serve(tree(8)).url(), warc=name)
    warc, chance = sitevec.folder / name, random.Random(3)
    whole, captures = warc.read_bytes(), list(scan(warc))
    for _ in range(40):
        victim = chance.choice(captures)
        place = victim.offset + chance.randrange(0, 500)
        warc.write_bytes(whole[:place] + whole[place + chance.randrange(1, 30) :])
        found = {capture.url for capture in scan(warc)}
        assert {capture.url for capture in captures} - found <= {victim.url}
    warc.write_bytes(whole[: captures[-1].offset + 400])
    assert [capture.holder for capture in scan(warc)] == [Holder.WARC] * 7 + [Holder.DAMAGE]
    warc.write_bytes(gzip.compress(gzip.decompress(whole) if name.endswith("gz") else whole))
    assert [capture.url for capture in scan(warc)] == [capture.url for capture in captures]


def test_a_folder_of_saved_pages(new_sitevec, tmp_path):
    files = {
        "a b.html": page("Plain", "sub/c.htm").encode(),
        "sub/c.htm": page("Wide").encode("utf-16"),
        "packed.html.gz": gzip.compress(page("Packed").encode()),
        "News.html": b"<!-- saved from url=(0025)https://news.example/story -->"
        + page("News").encode(),
        "News_files/frame.html": page("Frame").encode(),
        "www.example.org/about": page("Mirrored").encode(),
        "notes.txt": b"no page",
    }
    for name, body in files.items():
        (tmp_path / "saved" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "saved" / name).write_bytes(body)
    sitevec = new_sitevec()
    sitevec.crawl(None, spider="archive", source=tmp_path / "saved")
    features = sitevec.features()
    assert list(features) == [
        "http://saved.invalid/a%20b.html",
        "http://saved.invalid/packed.html",
        "http://saved.invalid/sub/c.htm",
        "https://news.example/story",
        "https://www.example.org/about",
    ]
    assert ("title", "wide") in features["http://saved.invalid/sub/c.htm"]
    sitevec = new_sitevec()
    sitevec.crawl(
        None, spider="archive", source=tmp_path / "saved/sub", base="https://example.org/x"
    )
    assert sitevec.urls() == ["https://example.org/x/c.htm"]
    assert (
        "no HTML page"
        in sitevec.crawl(
            None, spider="archive", source=tmp_path / "saved/notes.txt", status=2
        ).stderr
    )


@pytest.mark.skipif(workers_for(10**6) == 1, reason="there is one core")
def test_a_large_archive_is_read_on_every_core_unless_a_pipeline_is_the_users(
    new_sitevec, tmp_path
):
    (saved := tmp_path / "saved").mkdir()
    for number in range(800):
        (saved / f"{number}.html").write_text(page(word(number)))
    pipelines = {"support.faults.FaultyPipeline": 1, **ITEM_PIPELINES}
    results = []
    for given in {}, {"workers": 1}, {"settings": {"ITEM_PIPELINES": pipelines}}:
        (sitevec := new_sitevec()).crawl(None, spider="archive", source=saved, **given)
        [(workers,)] = sitevec.query("SELECT count(DISTINCT worker) FROM frontier")
        results.append((workers, sitevec.features()))
    assert [workers for workers, _ in results] == [2, 1, 1]
    assert results[0][1] == results[1][1]
