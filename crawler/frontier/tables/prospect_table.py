"""The `prospects` table: under `max_pages_per_seed`, what a seed's pages are chosen from."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sitevec.crawler.frontier.tables.url_table import State
from sitevec.features.store import causes
from sitevec.features.store.database import Database, Row
from sitevec.features.store.urls import Result


class ProspectRow(NamedTuple):
    """A prospect, and what has become of it in this run. Its `state` is None if nothing has."""

    key: int
    subject: int
    score: float
    relevance: float
    was_chosen: int
    id: int
    url: str
    state: State | None
    outcome: str | None
    code: str | None

    @property
    def is_held(self) -> bool:
        return self.code == causes.PAST_SEED_LIMIT.code

    @property
    def takes_room(self) -> bool:
        """Whether it is a page, or may yet become one."""
        return self.outcome == Result.PAGE or self.state not in (None, State.DONE)


def save(db: Database, rows: Sequence[Row]) -> None:
    """Each has the keys of a URL and its seed, its subject, its score and its relevance."""
    db.execute_many(
        "INSERT INTO prospects (key, seed, subject, score, relevance) VALUES (?, ?, ?, ?, ?)"
        " ON CONFLICT (key) DO UPDATE SET seed = excluded.seed, subject = excluded.subject,"
        " score = excluded.score, relevance = excluded.relevance",
        rows,
    )


def among(db: Database, keys: Iterable[int]) -> dict[int, Row]:
    """By key, the rest of what `save` was given."""
    sql = "SELECT key, seed, subject, score, relevance FROM prospects WHERE key IN (...)"
    return {row[0]: row[1:] for row in db.among(sql, keys)}


def hand_over(db: Database, seeds: Iterable[int], heir: int) -> None:
    db.among("UPDATE prospects SET seed = ? WHERE seed IN (...)", seeds, heir)


def of_seeds(db: Database, seeds: Iterable[int]) -> dict[int, list[ProspectRow]]:
    """By the seed's key, in the order in which they were met."""
    entries = defaultdict(list)
    for seed, *row in db.among(
        "SELECT prospects.seed, key, subject, score, relevance, was_chosen, id, url, state,"
        " outcome, code FROM prospects LEFT JOIN frontier USING (key)"
        " WHERE prospects.seed IN (...) ORDER BY id, key",
        seeds,
    ):
        entries[seed].append(ProspectRow(*row))
    return entries


def remember_choices(db: Database) -> None:
    """Before the frontier is emptied for a new run. A page that got no answer stays chosen."""
    ended = f"SELECT key FROM frontier WHERE state = {State.DONE} AND outcome"
    db.execute(f"UPDATE prospects SET was_chosen = 1 WHERE key IN ({ended} = ?)", Result.PAGE)
    db.execute(f"DELETE FROM prospects WHERE was_chosen = 0 OR key IN ({ended} <> ?)", Result.PAGE)
