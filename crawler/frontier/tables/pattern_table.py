"""The tables `echoes` and `url_patterns`: the evidence about traps, and about useless views.

An echo is a number that one run keeps under the hash of something that it has seen.
"""

from collections.abc import Iterable, Mapping

from sitevec.features.store.database import Database

_USELESS = "FROM url_patterns WHERE is_useful = 0 AND unindexed + copies >= ?"


def echoes(db: Database, keys: Iterable[int]) -> dict[int, int]:
    return db.mapping("SELECT key, repeats FROM echoes WHERE key IN (...)", keys)


def echo(db: Database, key: int) -> int:
    return db.value("SELECT repeats FROM echoes WHERE key = ?", key) or 0


def add_new_echoes(db: Database, rows: list[tuple[int, int]]) -> None:
    """A key that has a number already keeps it."""
    db.insert_in_turn("echoes", rows, "(key) DO NOTHING")


def count_echoes(db: Database, zeroed: Iterable[int], added: Mapping[int, int]) -> None:
    db.update_in_turn("echoes", "repeats = 0", "key = ?", [(key,) for key in zeroed])
    summed = "(key) DO UPDATE SET repeats = echoes.repeats + excluded.repeats"
    db.insert_in_turn("echoes", list(added.items()), summed)


def has_useless(db: Database, limit: int) -> bool:
    """Whether some pattern has given `limit` noindex pages and copies, and nothing else."""
    return bool(db.rows(f"SELECT 1 {_USELESS} LIMIT 1", limit))


def useless_among(db: Database, limit: int, keys: Iterable[int]) -> set[int]:
    return {key for (key,) in db.among(f"SELECT key {_USELESS} AND key IN (...)", keys, limit)}


def count_useless(db: Database, unindexed: Mapping[int, int], copies: Mapping[int, int]) -> None:
    db.insert_in_turn(
        "url_patterns",
        [(key, 0, unindexed.get(key, 0), copies.get(key, 0)) for key in {*unindexed, *copies}],
        "(key) DO UPDATE SET unindexed = url_patterns.unindexed + excluded.unindexed,"
        " copies = url_patterns.copies + excluded.copies",
    )


def mark_useful(db: Database, keys: Iterable[int]) -> None:
    rows = [(key, 1, 0, 0) for key in keys]
    db.insert_in_turn("url_patterns", rows, "(key) DO UPDATE SET is_useful = 1")


def reset(db: Database) -> None:
    """A site may lift its noindex. Copies stay counted, or each run would store a few more."""
    db.execute("DELETE FROM echoes")
    db.execute("UPDATE url_patterns SET unindexed = 0 WHERE unindexed > 0")
