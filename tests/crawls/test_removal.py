"""`remove`, after real crawls."""

import json
from contextlib import suppress
from pathlib import Path

import psycopg
import pytest

from sitevec.crawler.frontier.tables import outbox
from sitevec.features import SitevecError, open_store
from sitevec.features.base.urls import url_key
from sitevec.features.store import removal
from sitevec.features.store.compression import decompress
from sitevec.features.store.locations import is_postgres
from sitevec.features.store.runs import take_run_lock
from sitevec.features.upgrades.opening import open_database

from support.server import Reply, page, redirect
from support.stores import add_run, html_page

A, B, C = (f"http://a.test/{name}" for name in "abc")
# Its URL, title, words now and before, and a link.
SECRETS = {b"quokka", b"xylophone", b"marzipan", b"gazpacho", b"zeppelin"}


def secret(word):
    return page("Xylophone", "/", "/zeppelin", text=f"A story of {word}, told in plain prose.")


def in_rows(store):
    """Which secrets any cell holds, compressed or not."""
    listing = "SELECT name FROM sqlite_master WHERE type = 'table'"
    if is_postgres(store):
        listing = "SELECT tablename FROM pg_tables WHERE schemaname = 'sitevec'"
    with open_database(store) as db:
        rows = [row for (table,) in db.rows(listing) for row in db.rows(f"SELECT * FROM {table}")]
    text = repr(rows).encode()
    for cell in (cell for row in rows for cell in row if isinstance(cell, bytes)):
        with suppress(SitevecError):
            text += decompress(cell)
    return {each for each in SECRETS if each in text.lower()}


def in_files(store):
    files = list(Path(store).parent.glob(f"{Path(store).name}*"))
    if is_postgres(store):
        with open_database(store) as db:
            db.execute("CHECKPOINT")
            oid = db.value("SELECT oid FROM pg_database WHERE datname = current_database()")
            files = Path(db.value("SHOW data_directory"), "base", str(oid)).iterdir()
    contents = []
    for file in files:
        # The server is running, and may delete a file, such as a cache, after it was listed.
        with suppress(FileNotFoundError):
            contents.append(file.read_bytes().lower())
    return {each for each in SECRETS if any(each in content for content in contents)}


def test_nothing_of_a_page_stays_and_all_else_does(serve, sitevec_on_each_store):
    sitevec = sitevec_on_each_store
    site = serve(
        {
            "/": page("Home", "/old", "/kept"),
            "/old": redirect("/quokka"),
            "/quokka": secret("gazpacho"),
            "/kept": page("Kept", "/gone"),
        }
    )
    seeds = [site.url("/quokka"), site.url()]
    sitevec.crawl(seeds, topic="story")
    site.routes["/quokka"] = secret("marzipan")
    sitevec.crawl(site.url(), scope="site")
    with open_database(sitevec.store, write=True) as db, db.writing():
        db.execute("ANALYZE" if is_postgres(sitevec.store) else "SELECT 1")
        items = [
            {"url": url, "text": text} for url, text in zip(seeds, ("marzipan", ""), strict=True)
        ]
        outbox.add(db, [(json.dumps(item).encode(), []) for item in items])

    # A store that stays open, as under `schedule run`, keeps its write-ahead log.
    with open_store(sitevec.store) as store:
        before, features = store.matrix(), [sitevec.features(run=run) for run in (1, 2)]
        listed = [{"url": site.url("/quokka"), "title": "Xylophone", "versions": 2}]
        assert sitevec.json("remove", "--match", "quokka") == store.remove("quokka") == listed
        assert in_rows(sitevec.store) == in_files(sitevec.store) == SECRETS

        assert sitevec.json("remove", "--match", "quokka", "--yes") == listed
        assert in_rows(sitevec.store) == in_files(sitevec.store) == set()
        after = store.matrix()
        assert [met["url"] for met in store.urls(failed=True)] == [site.url("/gone")]

    for run, earlier in enumerate(features, 1):
        del earlier[site.url("/quokka")]
        assert sitevec.features(run=run) == earlier
    assert [column.id for column in after.columns] == [column.id for column in before.columns]
    for old, new in zip(before.columns, after.columns, strict=True):
        assert new.term == (old.term if new.df else f"[removed {new.id}]")
    assert len(sitevec.query("SELECT id FROM outbox")) == 1
    for command in (["status"], ["changes"], ["report", "r.html"]):
        sitevec.run(*command)


def test_no_crawl_brings_a_page_back_until_that_is_lifted(serve, sitevec_on_each_store):
    sitevec = sitevec_on_each_store
    site = serve({"/": page("Home", "/quokka"), "/quokka": secret("marzipan")})
    sitevec.crawl(site.url(), warc="all.warc")
    sitevec.run("remove", "--match", "quok+a", "--yes")
    listing = f"<urlset><url><loc>{site.url('/quokka')}</loc></url></urlset>"
    ways = {
        "link": page("Home", "/quokka?utm_source=x"),
        "redirect": page("Home", "/old"),
        "sitemap": page("Home", "/map.xml"),
        "feed": page("Home", head='<link type="application/rss+xml" href="/quokka">'),
    }
    site.routes["/old"] = redirect("/quokka")
    site.routes["/map.xml"] = Reply(listing, headers={"Content-Type": "application/xml"})
    site.hits.clear()
    for site.routes["/"] in ways.values():
        sitevec.crawl(site.url())
        assert sitevec.causes("skipped") == {"removed by request": 1}
    sitevec.crawl([site.url("/quokka"), site.url()])
    sitevec.crawl(None, spider="archive", source="all.warc")
    assert not [path for path in site.paths() if "quokka" in path]
    assert sitevec.paths() == ["/"]

    assert "0 removed pages" in sitevec.run("remove", "--lift", "--match", "other").stderr
    assert "1 removed page " in sitevec.run("remove", "--lift", "--match", "/quo").stderr
    sitevec.crawl(site.url("/quokka"))
    assert sitevec.features()[site.url("/quokka")]["body", "marzipan"] == 1


def test_an_unfinished_run_resumes_without_the_page_and_its_links(serve, sitevec):
    routes = {"/": page("Home", "/quokka", "/a"), "/a": page("A", "/b"), "/b": page("B")}
    site = serve(routes | {"/quokka": secret("marzipan")})
    sitevec.crawl(site.url(), max_pages=3)
    with open_database(sitevec.store, write=True) as db:
        db.execute("UPDATE runs SET state = 'unfinished'")
    sitevec.run("remove", "--match", "quokka", "--yes")
    assert sitevec.query("SELECT url FROM frontier WHERE state = 0") == [(site.url("/b"),)]
    site.hits.clear()
    assert "Resuming" in sitevec.crawl(site.url()).stderr
    assert (site.paths(), sitevec.paths()) == (["/b"], ["/", "/a", "/b"])
    assert sitevec.query("SELECT queued FROM hosts") == [(0,)]


def test_pages_that_no_export_has_are_found_too(store):
    add_run(
        store, {A: html_page("Gazpacho"), B: html_page("Marzipan"), C: html_page()}, outside=[B]
    )
    add_run(store, {}, remove=[A])
    with open_store(store) as opened:
        assert [each["url"] for each in opened.remove("a.test", run=2)] == [C]
        assert [each["url"] for each in opened.remove("a.test", yes=True)] == [A, B, C]
        assert list(opened.pages()) == list(opened.search("gazpacho")) == []
    assert in_rows(store) == set()


def test_the_words_of_forgotten_versions_go_too(sitevec):
    for text in ("gazpacho", "marzipan", "fox"):
        add_run(sitevec.store, {A: html_page(text=text), B: html_page(text="fox")})
    sitevec.run("forget", "--keep", 1)
    sitevec.run("remove", "--match", A, "--yes")
    assert in_files(sitevec.store) == set()
    assert sitevec.features(["body"]) == {B: {("body", "fox"): 1}}
    assert "1 removed page " in sitevec.run("remove", "--lift", "--match", A).stderr


def test_a_failure_before_the_commit_changes_nothing(store, monkeypatch):
    add_run(store, {A: html_page("Xylophone")})
    with open_store(store) as opened:
        before = list(opened.pages(["url", "text", "groups"]))
        monkeypatch.setattr(removal, "add_removed", lambda *arguments: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            opened.remove(A, yes=True)
        assert list(opened.pages(["url", "text", "groups"])) == before


def test_bytes_that_a_reader_holds_are_reported_and_go_on_the_next_try(tmp_path, monkeypatch):
    monkeypatch.setattr("sitevec.features.store.sqlite._BUSY_SECONDS", 0.1)
    store = str(tmp_path / "sitevec.db")
    add_run(store, {A: html_page("Xylophone"), B: html_page()})
    with open_store(store) as opened:
        reader = opened.pages()
        with pytest.raises(SitevecError, match="bytes stay until this is run again"):
            opened.remove(A, yes=True)
        assert (len(list(reader)), len(list(opened.pages()))) == (2, 1)
        assert in_files(store) == {b"xylophone"}
        assert opened.remove(A, yes=True) == []
        assert in_files(store) == set()


@pytest.mark.parametrize("neighbour", ["reader", "writer in another database"])
def test_bytes_that_postgres_keeps_for_another_program_are_reported(
    postgres, monkeypatch, neighbour
):
    store, is_reader = postgres.new_database(), neighbour == "reader"
    add_run(store, {A: html_page("Xylophone"), B: html_page()})
    location = store if is_reader else postgres.url("postgres")
    with open_store(store) as opened:
        with psycopg.connect(location, autocommit=True) as other, monkeypatch.context() as patch:
            patch.setattr("sitevec.features.store.postgres._PURGE_WAIT_SECONDS", 2)
            other.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
            other.execute("SELECT 1" if is_reader else "SELECT pg_current_xact_id()")
            with pytest.raises(SitevecError, match=r"bytes stay until .* an older transaction"):
                opened.remove(A, yes=True)
        assert (in_rows(store), in_files(store)) == (set(), {b"xylophone"})
        assert opened.remove(A, yes=True) == []
        assert in_files(store) == set()


def test_it_needs_a_pattern_and_a_store_that_no_crawl_uses(sitevec):
    add_run(sitevec.store, {A: html_page()})
    for words in ([], ["--match", ""], ["--match", "("], ["--match", A, "-o", "list.txt"]):
        assert len(sitevec.run("remove", "--yes", *words, status=2).stderr.splitlines()) == 1
    with open_database(sitevec.store, write=True) as db:
        take_run_lock(db)
        assert "in use" in sitevec.run("remove", "--match", A, "--yes", status=1).stderr
    assert sitevec.query("SELECT key FROM pages") == [(url_key(A),)]
