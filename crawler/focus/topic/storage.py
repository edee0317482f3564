"""All SQL on the topic strategy's own tables."""

from sitevec.crawler.focus.topic.link_features import LinkFeatures
from sitevec.crawler.focus.topic.statistics import TrainingPage
from sitevec.features.store.database import Database


class TopicStore:
    """Training pages are in `topic_lessons`, and link features in `topic_leads`."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def pages_after(self, number: int) -> list[tuple[int, TrainingPage]]:
        sql = "SELECT id, lesson FROM topic_lessons WHERE id > ? ORDER BY id"
        return [(n, TrainingPage.unpack(packed)) for n, packed in self._db.rows(sql, number)]

    def add_pages(self, first: int, pages: list[TrainingPage]) -> None:
        rows = [(n, int(each.pinned), each.pack()) for n, each in enumerate(pages, first)]
        self._db.execute_many("INSERT INTO topic_lessons VALUES (?, ?, ?)", rows)

    def expire_pages(self, up_to: int) -> None:
        self._db.execute("DELETE FROM topic_lessons WHERE id <= ? AND pinned = 0", up_to)

    def load_features(self, keys: list[int]) -> LinkFeatures:
        sql = "SELECT key, lead FROM topic_leads WHERE key IN (...)"
        return LinkFeatures(self._db.among(sql, keys))

    def save_features(self, features: LinkFeatures, keys: list[int]) -> None:
        sql = "INSERT INTO topic_leads VALUES (?, ?) ON CONFLICT (key) DO UPDATE"
        self._db.execute_many(f"{sql} SET lead = excluded.lead", features.pack(keys))

    def copy_features(self, key: int, target_key: int) -> None:
        sql = "INSERT INTO topic_leads SELECT ?, lead FROM topic_leads WHERE key = ?"
        self._db.execute(f"{sql} ON CONFLICT (key) DO NOTHING", target_key, key)

    def clear(self) -> None:
        self._db.execute("DELETE FROM topic_lessons")
        self._db.execute("DELETE FROM topic_leads")
