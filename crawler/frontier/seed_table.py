"""The `seeds` and `landings` tables: a run's seeds, and where they redirect."""

from collections.abc import Sequence

from sitevec.crawler.frontier.leases import Candidate
from sitevec.features.store.database import Database


def insert(db: Database, seeds: Sequence[Candidate]) -> None:
    db.execute_many("INSERT INTO seeds (id, url) VALUES (?, ?)", [(s.seed, s.url) for s in seeds])


def urls(db: Database) -> list[str]:
    return [url for (url,) in db.rows("SELECT url FROM seeds ORDER BY id")]


def rank_in_turn(db: Database, candidates: Sequence[Candidate]) -> None:
    """The n-th URL found from each seed gets rank n: breadth first, with seeds taking turns."""
    seeds = {each.seed for each in candidates}
    found = db.mapping("SELECT id, found FROM seeds WHERE id IN (...)", seeds)
    for each in candidates:
        each.rank = found[each.seed] = found.get(each.seed, 0) + 1
    db.execute_many("UPDATE seeds SET found = ? WHERE id = ?", [(found[n], n) for n in found])


def add_landing(db: Database, url: str) -> None:
    db.execute("INSERT INTO landings VALUES (?)", url)


def landings(db: Database, known: int = 0) -> list[str]:
    """All of them, unless there are only as many as are `known` already."""
    more = db.value("SELECT count(*) FROM landings") != known
    return [url for (url,) in db.rows("SELECT url FROM landings")] if more else []
