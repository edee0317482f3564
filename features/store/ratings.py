"""The relevance that focused runs gave to pages. It belongs to a run and a topic, not to a page."""

from collections.abc import Iterable, Mapping

from sitevec.features.store.database import Database


def rate(db: Database, run: int, topic: int, relevance: Mapping[int, float]) -> None:
    """`topic` is a hash of the topic's words, and `relevance` is by page key."""
    sql = "INSERT INTO ratings (run, topic, page, relevance) VALUES (?, ?, ?, ?)"
    db.execute_many(sql, [(run, topic, page, score) for page, score in relevance.items()])


def topic_after(db: Database, run: int) -> int | None:
    """The topic that was crawled last, up to that run."""
    sql = "SELECT topic FROM ratings WHERE run <= ? ORDER BY id DESC LIMIT 1"
    topic: int | None = db.value(sql, run)
    return topic


def ratings_after(db: Database, run: int, topic: int, pages: Iterable[int]) -> dict[int, float]:
    """The latest relevance, up to that run, of each of these page keys that has one."""
    sql = "SELECT page, relevance FROM ratings WHERE topic = ? AND run <= ? AND page IN (...)"
    return dict(db.among(f"{sql} ORDER BY id", pages, topic, run))


def unrate(db: Database, run: int, page: int) -> float:
    """Take back this run's rating of a page, and return it. 0 if there was none."""
    sql = "DELETE FROM ratings WHERE run = ? AND page = ? RETURNING relevance"
    return float(sum(relevance for (relevance,) in db.rows(sql, run, page)))


def forget_ratings(db: Database, oldest: int) -> None:
    """Drop what no run from `oldest` on can show."""
    db.execute(
        "DELETE FROM ratings WHERE run < ? AND EXISTS (SELECT 1 FROM ratings later"
        " WHERE later.page = ratings.page AND later.topic = ratings.topic"
        " AND later.id > ratings.id AND later.run <= ?)",
        *(oldest, oldest),
    )


def latest_ratings(db: Database) -> list[tuple[int, float]]:
    """The run and the relevance of each page of the latest focused run, in the order they came."""
    latest = "SELECT max(run) FROM ratings WHERE run IN (SELECT id FROM runs)"
    return db.rows(f"SELECT run, relevance FROM ratings WHERE run = ({latest}) ORDER BY id")
