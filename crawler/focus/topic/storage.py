"""All SQL on the topic strategy's own tables. No statement here waits for another worker."""

import secrets

from sitevec.crawler.focus.topic.link_features import LinkFeatures
from sitevec.crawler.focus.topic.statistics import RECENT_PAGES, TrainingPage
from sitevec.features.store.database import Database


class TopicStore:
    """Training pages are in `topic_lessons`, and link features in `topic_leads`."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._own_share = 1 + secrets.randbits(62)
        self._last = 0  # the highest id of a training page that was read or added here
        self._gaps: set[int] = set()  # lower ids, which an open transaction may yet commit

    def new_pages(self) -> list[TrainingPage]:
        """Those that this object has neither added nor returned before."""
        sql = "SELECT id, lesson FROM topic_lessons WHERE id"
        found = self._db.mapping(f"{sql} IN (...)", self._gaps)
        found |= self._db.rows(f"{sql} > ?", self._last)
        self._note(list(found))
        return [TrainingPage.unpack(found[number]) for number in sorted(found)]

    def add_pages(self, pages: list[TrainingPage]) -> None:
        """As many of the oldest expire, unless they are pinned."""
        db, sql = self._db, "INSERT INTO topic_lessons (pinned, lesson) VALUES (?, ?) RETURNING id"
        self._note(db.value_of_each(sql, [(int(each.pinned), each.pack()) for each in pages]))
        expired = f"SELECT id FROM topic_lessons WHERE id <= ? AND pinned = 0{db.skip_locked}"
        db.execute(f"DELETE FROM topic_lessons WHERE id IN ({expired})", self._last - RECENT_PAGES)

    def _note(self, ids: list[int]) -> None:
        last = max([self._last, *ids])
        gaps = self._gaps.union(range(max(self._last, last - RECENT_PAGES) + 1, last))
        self._gaps = {each for each in gaps.difference(ids) if each > last - RECENT_PAGES}
        self._last = last

    @property
    def _share(self) -> int:
        """Transactions that are alone cannot meet, so they all use the same one."""
        return 0 if self._db.is_alone else self._own_share

    def load_features(self, keys: list[int]) -> LinkFeatures:
        sql = "SELECT key, lead, share = ? FROM topic_leads WHERE key IN (...)"
        rows = self._db.among(sql, keys, self._share)
        own = [(key, lead) for key, lead, is_own in rows if is_own]
        return LinkFeatures(own, [(key, lead) for key, lead, is_own in rows if not is_own])

    def save_features(self, features: LinkFeatures, keys: list[int]) -> None:
        self._save(features.pack(keys))

    def copy_features(self, key: int, target_key: int) -> None:
        """Unless the target has its own."""
        features = self.load_features([key, target_key])
        if key in features and target_key not in features:
            self._save([(target_key, features.records.tobytes())])

    def _save(self, leads: list[tuple[int, bytes]]) -> None:
        sql = "INSERT INTO topic_leads VALUES (?, ?, ?) ON CONFLICT (key, share) DO UPDATE"
        share = self._share
        rows = [(key, share, lead) for key, lead in leads]
        self._db.execute_many(f"{sql} SET lead = excluded.lead", rows)

    def clear(self) -> None:
        self._db.execute("DELETE FROM topic_lessons")
        self._db.execute("DELETE FROM topic_leads")

    def clear_cache(self) -> None:
        self._last, self._gaps = 0, set()
