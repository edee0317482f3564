from sitevec.features.upgrades.opening import _connect, migrate, migration_scripts, open_database


def test_an_unfinished_run_of_format_2_fetches_its_suspects_again(store):
    """It has one page, two suspects, and a probe that takes the room of one of them."""
    with _connect(store, create=True, write=True) as db:
        db.prepare_for_writing()
        migrate(db, migration_scripts()[:2])
        with db.writing():
            db.execute(
                "INSERT INTO runs (id, spider, identity, arguments, settings, owner, state,"
                " started_at, pages) VALUES (1, 'site', 1, '{}', '{}', '', 'unfinished', 0, 2)"
            )
            db.execute("INSERT INTO hosts (name, queued, pages) VALUES ('a.test', 1, 2)")
            db.execute_many(
                "INSERT INTO frontier (key, url, host, state, rank, depth, seed, network)"
                " VALUES (?, '', 'a.test', ?, 0, 1, 0, 0)",
                [(1, 3), (2, 5), (3, 5), (4, 0)],
            )
            sql = "INSERT INTO quarantine VALUES (?, 'a.test', 1, '[]', '[]', ?)"
            db.execute_many(sql, [(2, b""), (3, b"")])
            db.execute("INSERT INTO probes VALUES (4, 'a.test', NULL, 0)")
    with open_database(store, write=True) as db:
        assert db.rows("SELECT key, state FROM frontier ORDER BY key") == [(1, 3), (2, 0), (3, 0)]
        assert db.rows("SELECT queued, pages FROM hosts") == [(2, 1)]
        assert db.rows("SELECT pages FROM runs") == [(1,)]
        assert db.rows("SELECT key FROM quarantine UNION SELECT key FROM probes") == []
