"""The `seeds` and `landings` tables: a run's seeds, and where they redirect."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from sitevec.crawler.frontier.leases import Candidate
from sitevec.features.base.folders import folder_key
from sitevec.features.store.database import Database


class RunSeed(NamedTuple):
    url: str
    landing: str | None  # where its redirects have led so far


def insert(db: Database, seeds: Sequence[Candidate]) -> None:
    rows = [(each.seed, each.url, each.key, folder_key(each.url)) for each in seeds]
    db.execute_many("INSERT INTO seeds (id, url, key, folder) VALUES (?, ?, ?, ?)", rows)


def urls(db: Database) -> list[str]:
    return [url for (url,) in db.rows("SELECT url FROM seeds ORDER BY id")]


def ids(db: Database) -> list[int]:
    return [number for (number,) in db.rows("SELECT id FROM seeds")]


def by_id(db: Database, ids: Iterable[int]) -> dict[int, RunSeed]:
    rows = db.among("SELECT id, url, landing FROM seeds WHERE id IN (...)", ids)
    return {seed: RunSeed(url, landing) for seed, url, landing in rows}


def ids_by_key(db: Database, keys: Iterable[int]) -> dict[int, int]:
    return db.mapping("SELECT key, id FROM seeds WHERE key IN (...)", keys)


def owners(db: Database, folders: Collection[int]) -> dict[int, int]:
    """For each folder, the first seed that names it, or else the first that redirects to it."""
    sql = "SELECT {0}, min(id) FROM seeds WHERE {0} IN (...) GROUP BY {0}"
    landed = db.mapping(sql.format("landing_folder"), folders)
    return landed | db.mapping(sql.format("folder"), folders)


def set_landing(db: Database, seed: int, url: str) -> None:
    sql = "UPDATE seeds SET landing = ?, landing_folder = ? WHERE id = ?"
    db.execute(sql, url, folder_key(url), seed)


def yield_to(db: Database, seed: int, landing: str) -> list[int]:
    """Make a seed the heir of the later ones that redirected there first. Returns their keys."""
    sql = "UPDATE seeds SET heir = ? WHERE landing_folder = ? AND id > ? RETURNING key"
    return [key for (key,) in db.rows(sql, seed, folder_key(landing), seed)]


def heirs(db: Database, ids: Iterable[int]) -> dict[int, int]:
    return db.mapping("SELECT id, heir FROM seeds WHERE heir IS NOT NULL AND id IN (...)", ids)


def rank_in_turn(db: Database, candidates: Sequence[Candidate]) -> None:
    """The n-th URL found from each seed gets rank n: breadth first, with seeds taking turns."""
    seeds = Counter(each.seed for each in candidates)
    found = db.mapping("SELECT id, found FROM seeds WHERE id IN (...)", seeds)
    for each in candidates:
        each.rank = found[each.seed] = found.get(each.seed, 0) + 1
    rows = [(urls, seed) for seed, urls in seeds.items()]
    db.update_in_turn("seeds", "found = found + ?", "id = ?", rows)


def add_landing(db: Database, url: str) -> None:
    db.execute("INSERT INTO landings (url) VALUES (?)", url)


def landings(db: Database, after: int = 0) -> dict[int, str]:
    """By id. Only a transaction that is alone adds one, so the ids rise in commit order."""
    return dict(db.rows("SELECT id, url FROM landings WHERE id > ?", after))


def reset(db: Database) -> None:
    db.execute("DELETE FROM seeds")
    db.execute("DELETE FROM landings")
