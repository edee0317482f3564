"""Stores that releases wrote must open, whole, in this one.

Each `format-N.db.gz` holds finished runs of a small site, an unfinished focused run and a
schedule. `format-N.json` is what that release read from it. Neither file is ever changed.
"""

import gzip
import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from sitevec.crawler.focus.topic.strategy import TopicStrategy
from sitevec.features import open_store
from sitevec.features.store.pages import stored_links
from sitevec.features.upgrades.opening import migrate, migration_scripts, open_database

from support.server import page

HERE = Path(__file__).parent
FORMATS = sorted(int(re.search(r"\d+", path.name)[0]) for path in HERE.glob("*.db.gz"))


def contents(sitevec):
    def named(features):
        return {
            url: {":".join(name): n for name, n in terms.items()} for url, terms in features.items()
        }

    (status,) = sitevec.json("status")
    runs = [each["run"] for each in status["runs"]]
    return {
        "runs": status["runs"],
        "terms": [
            list(row) for row in sitevec.query("SELECT id, grp, term FROM terms ORDER BY id")
        ],
        "features": [named(sitevec.features(run=run)) for run in runs],
        "changes": [
            each for each in sitevec.json("changes", "--run", 2) if each["change"] != "site"
        ],
        "latest_changes": sitevec.json("changes"),
        "pages": [page for run in runs for page in sitevec.json("pages", "--run", run)],
        "schedules": sitevec.json("schedule", "list"),
    }


def copy_to_postgres(path, location, version):
    """The same rows under the same release's schema."""
    from sitevec.features.store.postgres import Postgres

    with closing(sqlite3.connect(path)) as source, Postgres(location) as db:
        migrate(db, migration_scripts()[:version])
        for (table,) in source.execute("SELECT name FROM sqlite_master WHERE type = 'table'"):
            for row in source.execute(f"SELECT * FROM {table}"):
                db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", *row)
        for table, column in db.rows(
            "SELECT table_name, column_name FROM information_schema.columns WHERE is_identity = 'YES' AND column_name = 'id'"
        ):
            db.rows(
                f"SELECT setval(pg_get_serial_sequence('{table}', '{column}'), max(id) + 1) FROM {table}"
            )


def test_every_format_but_the_one_in_the_making_has_a_store():
    assert list(range(1, len(FORMATS) + 1)) == FORMATS
    assert len(migration_scripts()) - len(FORMATS) in (0, 1)


@pytest.mark.parametrize("version", FORMATS)
def test_it_reads_as_it_did_and_can_be_crawled_on(version, serve, sitevec_on_each_store, tmp_path):
    sitevec, path = sitevec_on_each_store, tmp_path / "sitevec.db"
    path.write_bytes(gzip.decompress((HERE / f"format-{version}.db.gz").read_bytes()))
    if sitevec.store != str(path):
        copy_to_postgres(path, sitevec.store, version)
    expected, found = json.loads((HERE / f"format-{version}.json").read_text()), contents(sitevec)
    assert {name: found[name] for name in ("terms", "features")} == {
        name: expected[name] for name in ("terms", "features")
    }
    expected["pages"] = [page for pages in expected.get("pages", ()) for page in pages]
    for name in filter(expected.get, ("runs", "changes", "latest_changes", "schedules", "pages")):
        for then, now in zip(expected[name], found[name], strict=True):
            assert then.items() <= now.items()

    with open_database(sitevec.store, write=True) as db, db.writing():
        queued = dict(db.rows("SELECT url, key FROM frontier WHERE state = 0"))
        promises = TopicStrategy(db, "otter rivers").score_urls(queued)
        assert queued
        assert all(0 < promises[key] < 1 for key in queued.values())

    site = serve({"/": page("Later")})
    sitevec.crawl(site.url())
    assert sitevec.urls() == sorted([*expected["features"][-1], site.url()])
    assert contents(sitevec)["terms"][: len(expected["terms"])] == expected["terms"]


@pytest.mark.parametrize("version", FORMATS)
def test_only_its_pages_without_links_are_downloaded_in_full_again(version, tmp_path):
    path = tmp_path / "sitevec.db"
    path.write_bytes(gzip.decompress((HERE / f"format-{version}.db.gz").read_bytes()))
    with open_database(str(path)) as db:
        etags = dict(db.rows("SELECT key, etag FROM pages"))
        has_links = [bool(links) for links in stored_links(db, list(etags))]
    assert [bool(etag) for etag in etags.values()] == has_links
    assert set(has_links) == {False, True}


@pytest.mark.parametrize("version", FORMATS)
def test_one_that_cannot_be_written_is_read_and_left_untouched(version, tmp_path, monkeypatch):
    path, stored = tmp_path / "sitevec.db", (HERE / f"format-{version}.db.gz").read_bytes()
    path.write_bytes(gzip.decompress(stored))
    monkeypatch.setattr("os.access", lambda *arguments: False)  # root may write anywhere
    with open_store(path) as store:
        urls = [row["url"] for row in store.matrix().rows]
    assert urls == sorted(json.loads((HERE / f"format-{version}.json").read_text())["features"][-1])
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [gzip.decompress(stored)]


@pytest.mark.parametrize("version", FORMATS)
def test_it_gives_its_text_urls_and_links_and_can_erase_a_page(version, tmp_path):
    path = tmp_path / "sitevec.db"
    path.write_bytes(gzip.decompress((HERE / f"format-{version}.db.gz").read_bytes()))
    features = json.loads((HERE / f"format-{version}.json").read_text())["features"]
    with open_store(path) as store:
        for run, expected in enumerate(features, 1):
            texts = {page["url"]: page["text"].lower() for page in store.pages(run=run)}
            assert list(texts) == sorted(expected)
            for url, text in texts.items():
                assert all(term[5:] in text for term in expected[url] if term.startswith("body:"))
        url = max(texts, key=len)
        assert next(store.search(texts[url]))["url"] == url
        sources = {link["source"] for link in store.links()}
        assert sources >= {source for met in store.urls() for source in met["linked_from"]} > set()
        assert {met["outcome"] for met in store.urls()} >= {"page", "queued"}
        assert len(store.remove(f"{re.escape(url)}$", yes=True)) == 1
        assert {page["url"] for page in store.pages()} == texts.keys() - {url}
