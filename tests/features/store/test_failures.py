"""A store that is read-only, out of room, damaged, barred, or held open by a service."""

import gzip
import os
import random
import resource
import shutil
import sqlite3
import tempfile
import traceback
from contextlib import closing
from pathlib import Path

import pytest

from sitevec.features.base.errors import StoreError
from sitevec.features.base.urls import absolute, resolver
from sitevec.features.store.pages import page_count
from sitevec.features.store.removal import forget_runs
from sitevec.features.upgrades.opening import open_database

from support.cli import TESTS, wait_until
from support.postgres import PASSWORD
from support.server import Reply, page, tree
from support.stores import add_run, html_page

PAGES = {f"https://a.example/{n}": html_page("Stars", f"comet {n}") for n in range(3)}
NOBODY = 65534


def in_child(function):
    """For what cannot be undone: giving up root, which may write anything, or a limit."""
    if not (pid := os.fork()):
        try:
            function()
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    assert os.waitpid(pid, 0)[1] == 0


def pages_in(store):
    with open_database(store) as db:
        return page_count(db)


@pytest.mark.parametrize("released", [False, True])
def test_reading_a_read_only_store_leaves_nothing_that_blocks_a_crawl(released):
    def as_a_user():
        if os.geteuid() == 0:
            os.setuid(NOBODY)
        store.chmod(0o444)
        before = sorted(store.parent.iterdir())
        assert pages_in(store)
        with pytest.raises(StoreError, match="read-only"):
            open_database(store, write=True)
        assert sorted(store.parent.iterdir()) == before
        with closing(sqlite3.connect(store)) as another_program:
            another_program.execute("SELECT * FROM runs").fetchall()
        store.chmod(0o644)
        with open_database(store, write=True) as db, db.writing():
            db.execute("INSERT INTO landings (url) VALUES ('written')")

    # The user may not be able to reach the source, so the child gets it ready.
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        from sitevec.features.upgrades import opening

        patch.setattr(opening, "migration_scripts", opening.migration_scripts().copy)
        store = Path(folder, "a.db")
        if released:
            store.write_bytes(gzip.decompress((TESTS / "released/format-1.db.gz").read_bytes()))
        else:
            add_run(store, PAGES)
        for path in (folder, store) if os.geteuid() == 0 else ():
            os.chown(path, NOBODY, NOBODY)
        in_child(as_a_user)


@pytest.mark.parametrize("logged", [False, True])
def test_a_store_is_read_where_no_file_can_grow(tmp_path, logged):
    def without_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        assert pages_in(tmp_path / "copy.db") == 3

    with open_database(tmp_path / "a.db", create=True) as db:
        add_run(db.name, PAGES)
        if not logged:
            db.checkpoint()
        for suffix in ("", "-wal") if logged else ("",):
            shutil.copy(f"{db.name}{suffix}", tmp_path / f"copy.db{suffix}")
    in_child(without_room)


def test_the_file_is_whole_after_a_scheduled_run(serve, sitevec, tmp_path):
    sitevec.run("schedule", "add", "a", "--every", "1d", "-a", f"seeds={serve(tree(5)).url()}")
    service = sitevec.start("schedule", "run")
    next(line for line in service.stderr if "a: ok" in line)
    assert pages_in(shutil.copy(sitevec.store, tmp_path / "copy.db")) == 5


def test_forget_shrinks_a_store_that_is_held_open_even_after_a_failed_try(sitevec):
    def size():
        return sum(file.stat().st_size for file in sitevec.folder.iterdir())

    for run in range(4):
        noise = random.Random(run).randbytes(100_000).hex()
        add_run(sitevec.store, dict.fromkeys(PAGES, f"<title>{run}</title><!--{noise}-->"))
    before = size()
    with open_database(sitevec.store, write=True) as service:
        assert forget_runs(service, 1) == (3, 6)
        sitevec.run("forget", "--keep", "1")
        assert page_count(service) == 3
        assert size() < before * 0.7


@pytest.mark.parametrize(
    "damage",
    [
        ("UPDATE versions SET vector = ?", b""),
        ("UPDATE versions SET vector = ?", b"\x07garbage"),
        ("UPDATE versions SET vector = ?", b"\x01\0\0\0\0\x01\0"),
        ("UPDATE versions SET vector = ?", b"\x01\xff\xff\xff\x7f\x01"),
        ("UPDATE bodies SET html = ?", b"garbage"),
    ],
)
def test_damage_gives_one_line(sitevec, damage):
    add_run(sitevec.store, PAGES)
    with open_database(sitevec.store, write=True) as db:
        db.execute(*damage)
    words = ("export", "out") if "vector" in damage[0] else ("explain", next(iter(PAGES)))
    assert sitevec.run(*words, status=1).stderr.startswith("error: the store is damaged")


def test_an_old_sqlite_is_named_and_still_reads(tmp_path, monkeypatch):
    add_run(tmp_path / "a.db", PAGES)
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(StoreError, match=r"needs SQLite 3\.35"):
        open_database(tmp_path / "new.db", create=True)
    assert not (tmp_path / "new.db").exists()
    assert pages_in(tmp_path / "a.db") == 3


def test_a_role_without_usage_is_told_so(postgres):
    store = postgres.new_database()
    with open_database(store, create=True) as db:
        db.execute(f"CREATE ROLE visitor LOGIN PASSWORD '{PASSWORD}'")
    with pytest.raises(StoreError, match="GRANT USAGE ON SCHEMA sitevec TO visitor"):
        open_database(store.replace("//sitevec:", "//visitor:"))


@pytest.mark.parametrize("form", ["http://{}", "//{}/a", "https://{}:8080/", "http://me@{}./"])
def test_a_host_has_253_characters_at_most(form):
    base, longest = "https://a.example/", ".".join(["a" * 63] * 3 + ["b" * 61])
    for resolve in (resolver(base), lambda link: absolute(link, base)):
        assert resolve(form.format(longest))
        assert resolve(form.format(longest + "b")) is None


def test_a_link_with_a_huge_host_does_not_stop_a_crawl(serve, new_sitevec, postgres):
    host = ".".join(random.Random(n).randbytes(30).hex() for n in range(60)) + ".invalid"
    sitevec, site = new_sitevec(postgres.new_database()), serve({"/": page("A", f"//{host}/")})
    sitevec.crawl(site.url(), scope="web")
    assert sitevec.paths() == ["/"]


def test_a_backup_made_during_a_crawl_resumes(serve, sitevec, new_sitevec):
    site, restored = serve(tree(4, 1) | {"/p3": Reply(delay=600)}), new_sitevec()
    sitevec.start_crawl(site.url())
    wait_until(lambda: sitevec.page_count() == 3)
    with closing(sqlite3.connect(sitevec.store)) as connection:
        connection.execute("VACUUM INTO ?", [restored.store])
    site.routes["/p3"] = page("Last")
    restored.crawl(site.url())
    assert restored.query("SELECT id, pages FROM runs") == [(1, 4)]


def test_a_role_that_may_only_read_exports(postgres, sitevec):
    store = postgres.new_database()
    add_run(store, PAGES)
    with open_database(store, write=True) as db:
        db.execute(f"CREATE ROLE onlooker LOGIN PASSWORD '{PASSWORD}'")
        db.execute("GRANT USAGE ON SCHEMA sitevec TO onlooker")
        db.execute("GRANT SELECT ON ALL TABLES IN SCHEMA sitevec TO onlooker")
    store = store.replace("//sitevec:", "//onlooker:")
    sitevec.run("export", "out", "--store", store)
    refused = sitevec.run("forget", "--keep", "1", "--store", store, status=1)
    assert "permission denied" in refused.stderr
