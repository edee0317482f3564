"""WARC as other tools write it, and large sources."""

import gzip
import hashlib
import shutil
import subprocess
from io import BytesIO
from itertools import islice
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import pytest

from sitevec.crawler.download.archives import folders, warc
from sitevec.crawler.download.archives.captures import Holder
from sitevec.crawler.download.archives.folders import find_captures
from sitevec.crawler.download.archives.warc import scan
from sitevec.features.upgrades.opening import open_database

from support.server import page, tree
from support.warc import HTML, SITE, record, response, sha1


@pytest.mark.parametrize("has_block_digest", [False, True])
@pytest.mark.parametrize("digested", ["body", "chunks", "hex"])
def test_a_chunked_record_is_sound_by_either_digest(tmp_path, digested, has_block_digest):
    body, file = page("Chunked").encode(), tmp_path / "a.warc"
    chunks = b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)
    block = HTML + b"Transfer-Encoding: chunked\r\n\r\n" + chunks
    in_hex = f"sha256:{hashlib.sha256(body).hexdigest()}"
    digest = {"body": sha1(body), "chunks": sha1(chunks), "hex": in_hex}[digested]
    more = {"Block_Digest": sha1(block)} if has_block_digest else {}
    data = record("a", block, Payload_Digest=digest, **more)
    file.write_bytes(data + data.replace(b"Chunked", b"Chonked"))
    assert [each.holder for each in scan(file)] == [Holder.WARC, Holder.DAMAGE]


def test_revisits_are_read_from_their_originals_in_a_wacz(sitevec):
    def revisit(path, block=HTML + b"\r\n", **fields):
        return record(path, block, "revisit", 3, **fields)

    originals = [
        response("a", "First", Record_ID="<urn:1>"),
        response("a", "Second", day=2),
        response("b", "Bee"),
        response("secret", "Denied"),
    ]
    revisits = [
        revisit("a", Payload_Digest=sha1(page("First").encode())),
        revisit("by-id", b"", Refers_To="<urn:1>"),
        revisit("by-date", Refers_To_Target_URI=SITE + "a", Refers_To_Date="2024-01-02T00:00:00Z"),
        revisit("b", b"HTTP/1.1 304 Not Modified\r\n\r\n"),
        revisit("allowed", Payload_Digest=sha1(page("Denied").encode())),
        revisit("gone", b"HTTP/1.1 404 Not Found\r\n\r\n", Refers_To="<urn:1>"),
        revisit("lost", Payload_Digest=sha1(b"elsewhere")),
    ]
    with ZipFile(sitevec.folder / "a.wacz", "w") as wacz:
        wacz.writestr("archive/1.warc", b"".join(revisits), ZIP_DEFLATED)
        wacz.writestr("archive/2.warc.gz", b"".join(map(gzip.compress, originals)), ZIP_STORED)
        wacz.writestr("archive/3.warc.gz", gzip.compress(response("c", "Sea") * 2), ZIP_STORED)
        wacz.writestr("datapackage.json", "{}")
    sitevec.crawl(None, spider="archive", source="a.wacz", deny="secret")
    rows = sitevec.query("SELECT url, title, fetched_at FROM versions")
    assert {url.removeprefix(SITE): title for url, title, _ in rows} == {
        "a": "First",
        "by-id": "First",
        "by-date": "Second",
        "b": "Bee",
        "allowed": "Denied",
        "c": "Sea",
    }
    assert {at for url, _, at in rows if url != SITE + "c"} == {1_704_240_000}
    assert list(sitevec.causes("skipped").values()) == [1]


def test_an_archive_gives_the_pages_that_a_crawl_would_have_left(sitevec):
    def request(path, method, **fields):
        return record(path, f"{method} /{path} HTTP/1.1\r\n\r\n".encode(), "request", 2, **fields)

    gone = b"HTTP/1.1 410 Gone\r\n\r\n"
    two_tags = b"X-Robots-Tag: noindex\r\nX-Robots-Tag: noarchive\r\n\r\n"
    records = [
        *(response(path, "Page") for path in ("before", "after", "got", "removed")),
        request("before", "POST", Record_ID="<urn:1>"),
        response("before", "Thanks", day=2, Concurrent_To="<urn:1>"),
        response("after", "Thanks", day=2, Record_ID="<urn:2>"),
        request("after", "POST", Concurrent_To="<urn:2>"),
        response("got", "Newer", day=2, Record_ID="<urn:3>"),
        request("got", "GET", Concurrent_To="<urn:3>"),
        *(record(path, gone, day=2) for path in ("removed", "back", "never")),
        response("back", "Back", day=3),
        record("before", b"HTTP/1.1 404 Not Found\r\n\r\n", day=3),
        record("private", HTML + two_tags + page("Private").encode()),
    ]
    (sitevec.folder / "a.warc").write_bytes(b"".join(records))
    sitevec.crawl(None, spider="archive", source="a.warc")
    titles = {row["url"].removeprefix(SITE): row["title"] for row in sitevec.json("pages")}
    assert titles == {"before": "Page", "after": "Page", "got": "Newer", "back": "Back"}
    assert sitevec.causes("failed") == {"HTTP 410": 1}


def test_a_later_redirect_removes_no_page(sitevec):
    to_home = b"HTTP/1.1 301 Moved\r\nLocation: /\r\n\r\n"
    elsewhere = HTML + b"Refresh: 0; url=https://b.example/\r\n\r\n" + page("Closed").encode()
    titles = {"": "Home", "retired": "Otters", "closed": "Herons"}
    records = [response(path, title) for path, title in titles.items()]
    later = [record("retired", to_home, day=2), record("closed", elsewhere, day=2)]
    for source in records, records + later:
        (sitevec.folder / "a.warc").write_bytes(b"".join(source))
        sitevec.crawl(None, spider="archive", source="a.warc")
        rows = sitevec.json("pages")
        assert {row["url"].removeprefix(SITE): row["title"] for row in rows} == titles


def test_a_wacz_of_wacz_files_is_read(sitevec):
    with ZipFile(sitevec.folder / "all.wacz", "w") as outer:
        for name, method in {"a": ZIP_STORED, "b": ZIP_DEFLATED}.items():
            with ZipFile(inner := BytesIO(), "w") as wacz:
                records = (response(f"{name}{n}", "Page") for n in range(2))
                wacz.writestr("archive/data.warc.gz", b"".join(map(gzip.compress, records)))
            outer.writestr(f"{name}.wacz", inner.getvalue(), method)
    sitevec.crawl(None, spider="archive", source="all.wacz")
    assert sitevec.paths() == ["/a0", "/a1", "/b0", "/b1"]


def test_a_scan_holds_no_transaction_and_goes_on_where_it_stopped(store, tmp_path, monkeypatch):
    source = tmp_path / "source"
    source.mkdir()
    (source / "a.html").write_text(page("Saved"))
    (source / "c.wacz").write_text("no ZIP file")
    with ZipFile(source / "b.wacz", "w") as wacz:
        for name in "12":
            records = [response(f"{name}/{n}", "Page") for n in range(3)]
            wacz.writestr(f"{name}.warc", b"".join(records).replace(b"Page", b"Rage", 1))
    expected = [each.url for each in find_captures(source, None)]
    assert len(expected) == 8
    monkeypatch.setattr(folders, "_AT_ONCE", 1)
    with open_database(store, create=True) as db, open_database(store, write=True) as other:
        for count in range(1, 9):
            stopped = folders.scan_source(db, source, None)
            assert [each.url for each in islice(stopped, count)] == expected[:count]
            with other.writing():
                assert other.value("SELECT count(*) FROM scanned") == count
        monkeypatch.setattr(warc, "scan", None)
        assert [each.url for each in folders.scan_source(db, source, None)] == expected


def test_a_run_that_stopped_while_its_pages_were_queued_gets_the_rest(sitevec_on_each_store):
    sitevec = sitevec_on_each_store
    (sitevec.folder / "a.warc").write_bytes(b"".join(response(f"{n}", "A") for n in range(4)))
    sitevec.crawl(None, spider="archive", source="a.warc", max_pages=1)
    with open_database(sitevec.store, write=True) as db:
        db.execute("UPDATE runs SET state = 'unfinished', seeded = 0")
        db.execute("DELETE FROM frontier WHERE state = 0")
    sitevec.crawl(None, spider="archive", source="a.warc")
    assert sitevec.query("SELECT id, pages, seeded FROM runs") == [(1, 4, 1)]
    assert sitevec.query("SELECT * FROM scanned") == []


@pytest.mark.skipif(not shutil.which("wget"), reason="wget is not installed")
def test_wgets_revisit_records_are_read(serve, sitevec):
    site = serve(tree(4))
    wget = ["wget", "-qr", "--no-proxy", "--delete-after", "-nd", "-e", "robots=off", site.url()]
    (sitevec.folder / "warcs").mkdir()
    subprocess.run([*wget, "--warc-file=warcs/2", "--warc-cdx"], cwd=sitevec.folder, check=True)
    again = "--warc-file=warcs/1", "--warc-dedup=warcs/2.cdx"
    subprocess.run([*wget, *again], cwd=sitevec.folder, check=True)
    sitevec.crawl(None, spider="archive", source="warcs")
    assert len(sitevec.urls()) == 4
    alone = sitevec.crawl(None, spider="archive", source="warcs/1.warc.gz", status=1)
    assert "a revisit record whose original is not in the source" in alone.stderr
