"""Writing in bulk, and beside other writers."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from sitevec.features.base.errors import StoreError
from sitevec.features.store.database import StoreUnavailable
from sitevec.features.upgrades.opening import open_database

from support.server import page, redirect

ODD = ["'; DROP TABLE robots; --", "100%s?", "東京", '{a,"b"}\\', "NULL", "", "a\nb"]
LAND = "INSERT INTO landings (url) VALUES (?)"


@pytest.mark.parametrize("alone", [True, False])
@pytest.mark.parametrize("count", [1, len(ODD)])
def test_any_value_is_written_in_turn_as_it_is(store, alone, count):
    rows = [
        (text, text.encode() + b"\0" if n % 2 else None, n / 3 if n else 0, -n, None)
        for n, text in enumerate(ODD[:count])
    ]
    with open_database(store, create=True) as db:
        with db.writing(alone=alone):
            db.insert_in_turn("robots", rows, "DO NOTHING")
        assert db.rows("SELECT * FROM robots ORDER BY failures DESC") == rows
        with db.writing(alone=alone):
            given = [(row[0], row[3], row[0]) for row in rows]
            db.update_in_turn("robots", "cause = ?, failures = failures - ?", "origin = ?", given)
        assert (
            db.value("SELECT count(*) FROM robots WHERE cause = origin AND failures = 0") == count
        )


def test_a_statement_that_fails_in_turn_takes_the_whole_transaction_back(store):
    with open_database(store, create=True) as db:
        with pytest.raises(StoreError), db.writing(alone=False):
            db.execute(LAND, "lost")
            db.insert_in_turn("landings (url)", [("lost too",), (None,)], "DO NOTHING")
        with db.writing(alone=False):
            db.execute_in_turn(LAND, "kept")
        assert db.rows("SELECT url FROM landings") == [("kept",)]


def test_a_term_that_another_has_just_added_keeps_its_id_and_leaves_no_gap(postgres):
    def append(db, *keys):
        return db.append_missing("terms", "key, grp, term", [(key, "body", "x") for key in keys])

    store = postgres.new_database()
    with open_database(store, create=True) as one, open_database(store, write=True) as other:
        with one.writing(alone=False), other.writing(alone=False):
            assert append(one, 30, 10) == {30: 0, 10: 1}
            assert append(other, 40, 10, 20) == {40: 2, 10: 1, 20: 3}
        assert one.rows("SELECT key FROM terms ORDER BY id") == [(30,), (10,), (40,), (20,)]


def test_a_commit_in_turn_survives_a_crash_of_the_server(postgres):
    store = postgres.new_database()
    with open_database(store, create=True) as db:
        with db.writing(alone=False):
            db.append_missing("terms", "key, grp, term", [(1, "body", "comet")])
            db.execute_in_turn(LAND, "kept")
        postgres.stop()
        postgres.start()
        with pytest.raises(StoreUnavailable):
            db.now()
        db.reconnect()
        assert db.rows("SELECT url FROM landings") == [("kept",)]
        with db.writing(alone=False):
            assert db.append_missing("terms", "key, grp, term", [(2, "body", "star")]) == {2: 1}


def test_of_two_writers_in_a_deadlock_one_commits_and_the_other_may_try_again(postgres):
    store, both_began = postgres.new_database(), Barrier(2)

    def write(first, second):
        with open_database(store, write=True) as db:
            try:
                with db.writing(alone=False):
                    db.insert_missing("echoes", "key, repeats", [(first, first)])
                    both_began.wait(60)
                    db.insert_missing("echoes", "key, repeats", [(second, first)])
            except StoreUnavailable:
                return None
            return first

    with open_database(store, create=True) as db, ThreadPoolExecutor(2) as pool:
        (winner,) = filter(None, pool.map(write, (1, 2), (2, 1)))
        assert db.rows("SELECT * FROM echoes ORDER BY key") == [(1, winner), (2, winner)]


def test_a_crawl_works_under_repeatable_read_and_a_publication(postgres, new_sitevec, serve):
    import psycopg

    store = postgres.new_database()
    with psycopg.connect(store, autocommit=True) as connection:
        isolation = "default_transaction_isolation = 'repeatable read'"
        connection.execute(f"ALTER DATABASE {connection.info.dbname} SET {isolation}")
        connection.execute("CREATE PUBLICATION everything FOR ALL TABLES")
    sitevec, site = new_sitevec(store), serve({"/": redirect("/a"), "/a": page("Alpha")})
    for _ in range(2):
        sitevec.crawl(site.url())
    assert sitevec.urls() == [site.url("/a")]
