"""How the URLs of each run ended, counted by outcome and cause."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from sitevec.features.store.causes import Cause
from sitevec.features.store.database import Database


class Result(StrEnum):
    PAGE = "page"
    REDIRECT = "redirect"
    SITEMAP = "listing"
    PROBE = "probe"  # of a URL that cannot exist
    SKIPPED = "skipped"
    FAILED = "failed"


@dataclass
class Tally:
    result: Result
    cause: Cause
    urls: int
    example: str


def read_tallies(db: Database, run: int, result: Result) -> list[Tally]:
    """The commonest cause comes first."""
    sql = "SELECT code, cause, urls, example FROM tallies WHERE run = ? AND outcome = ?"
    rows = db.rows(f"{sql} AND urls > 0 ORDER BY urls DESC, cause", run, result)
    return [Tally(result, Cause(code, text), urls, example) for code, text, urls, example in rows]


def count_urls(db: Database, run: int, result: Result) -> int:
    return sum(tally.urls for tally in read_tallies(db, run, result))


def add_tallies(db: Database, run: int, tallies: Iterable[Tally]) -> None:
    db.insert_in_turn(
        "tallies (run, outcome, code, cause, urls, example)",
        [(run, t.result, t.cause.code, t.cause.text, t.urls, t.example[:300]) for t in tallies],
        "(run, outcome, cause) DO UPDATE SET urls = tallies.urls + excluded.urls",
    )
