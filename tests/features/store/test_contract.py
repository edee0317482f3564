"""What every store must do, whichever database holds it."""

import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitevec.features.base.errors import SitevecError, StoreError
from sitevec.features.store.database import Lock
from sitevec.features.store.locations import without_password
from sitevec.features.store.vocabulary import Vocabulary, name_terms, pack, unpack
from sitevec.features.upgrades.opening import migrate, migration_scripts, open_database

from support.cli import wait_until
from support.postgres import PASSWORD


@settings(derandomize=True, deadline=None)
@given(st.dictionaries(st.integers(0, 2**32 - 1), st.integers(1, 2**32 - 1)))
def test_vectors_unpack_to_what_was_packed(vector):
    ids, counts = unpack(pack(list(vector), list(vector.values())))
    assert list(zip(ids.tolist(), counts.tolist(), strict=True)) == sorted(vector.items())


def ids_of(db, vocabulary, groups):
    with db.writing():
        return unpack(vocabulary.vectors([groups])[0])[0].tolist()


def test_term_ids_are_dense_shared_and_never_change(store):
    odd = ["'; DROP TABLE terms; --", "100%s?", "東京", "x" * 9000]
    with open_database(store, create=True) as one, open_database(store, write=True) as other:
        assert ids_of(one, Vocabulary(one), {"body": dict.fromkeys(odd, 1)}) == [0, 1, 2, 3]
        assert ids_of(other, Vocabulary(other), {"title": {"東京": 1}, "body": {"東京": 1}}) == [
            2,
            4,
        ]
        assert name_terms(one, range(4)) == {n: ("body", term) for n, term in enumerate(odd)}


def test_a_failed_transaction_leaves_nothing_and_a_reader_sees_one_snapshot(store):
    with open_database(store, create=True) as writer, open_database(store) as reader:
        with pytest.raises(StoreError), writer.writing():
            writer.execute("INSERT INTO landings (url) VALUES ('lost')")
            writer.execute("INSERT INTO landings (url) VALUES (NULL)")
        with reader.reading():
            assert reader.rows("SELECT url FROM landings") == []
            with writer.writing():
                writer.execute("INSERT INTO landings (url) VALUES ('kept')")
            assert list(reader.stream("SELECT url FROM landings")) == []
        assert reader.rows("SELECT url FROM landings") == [("kept",)]


def test_a_lock_has_one_holder_and_goes_with_it(store):
    with open_database(store, create=True) as other:
        with open_database(store) as holder:
            assert not other.is_held(Lock.RUN)
            assert holder.acquire(Lock.RUN)
            assert other.is_held(Lock.RUN)
            assert not other.acquire(Lock.RUN)
            assert other.acquire(Lock.SCHEDULE)
        wait_until(lambda: other.acquire(Lock.RUN))


def test_migrations_apply_whole_or_not_at_all_and_a_newer_store_is_refused(store):
    scripts = migration_scripts()
    with open_database(store, create=True) as db:
        with pytest.raises(StoreError):
            migrate(db, [*scripts, "CREATE TABLE next (id SERIAL_KEY); NOT SQL"])
        assert db.format_version() == len(scripts)
        migrate(db, [*scripts, "CREATE TABLE next (id SERIAL_KEY)"])
        assert db.rows("SELECT * FROM next") == []
    with pytest.raises(StoreError, match="newer release"):
        open_database(store, create=True)


@pytest.mark.parametrize("pragma", ["application_id = 0", "user_version = 99"])
def test_a_foreign_or_newer_sqlite_file_is_left_untouched(tmp_path, pragma):
    path = tmp_path / "a.db"
    open_database(path, create=True).close()
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA journal_mode = DELETE")
        connection.execute(f"PRAGMA {pragma}")
    before = path.read_bytes()
    with pytest.raises(StoreError):
        open_database(path, create=True)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("password", ["wrong-guess", "wrong@guess", "wrong%guess"])
def test_a_password_is_never_in_an_error(postgres, password):
    with pytest.raises(SitevecError) as caught:
        open_database(postgres.url("postgres").replace(PASSWORD, password))
    assert "guess" not in str(caught.value)
    assert "wrong" not in str(caught.value)


def test_a_password_is_never_in_a_stores_name():
    assert without_password("postgresql://ann:p@ss@db/x") == "postgresql://ann@db/x"
    assert without_password("postgresql://db:5/x?password=p@ss&a=b") == "postgresql://db:5/x?a=b"
