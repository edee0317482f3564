"""The topic's guide: it keeps the learner's state in the store, and the frontier's ranks fresh."""

import heapq
import math
from collections.abc import Mapping, Sequence

from sitevec.crawler.focus.topic.leads import Leads
from sitevec.crawler.focus.topic.learner import MAX_PROMISE, Learner
from sitevec.crawler.focus.topic.lexicon import Lexicon
from sitevec.crawler.focus.topic.memory import RECENT_PAGES, Lesson
from sitevec.crawler.focus.topic.reading import Reading, read
from sitevec.crawler.frontier.strategy import FetchedPage, PageScore
from sitevec.features.extraction import Features
from sitevec.features.html.page import Page
from sitevec.features.store.database import Database, Row

_HEAD = 200  # URLs rescored at the head of the queue, in each of at most `_HEAD_ROUNDS` rounds
_HEAD_ROUNDS = 3
_SLICE = 100  # and from the rest of the queue, for each page
_SEARCH_PAGES = 50  # are spent looking for the first relevant one, whatever `min_relevance` is
_QUEUED = "SELECT id, key, rank FROM frontier WHERE state = 0"


class TopicStrategy:
    batch_size = 4

    def __init__(self, db: Database, topic: str, avoid: str = "") -> None:
        self._db = db
        self._learner = Learner(Lexicon(topic, avoid))
        self._linked: dict[int, float] = {}  # the promises made since the last revision
        self._pages = 0  # judged since then
        self._cursor = 0  # the frontier row at which the last slice ended

    def observe(self, page: Page, features: Features) -> Reading:
        return read(page, features, self._learner.lexicon)

    def score_pages(self, sightings: Sequence[FetchedPage[Reading]]) -> list[PageScore]:
        self._catch_up()
        fetched = [page.key for page in sightings]
        leads = self._load([*fetched, *{key for page in sightings for key in page.links.values()}])
        first = self._learner.memory.last + 1
        lessons = self._learner.learn(sightings, leads)
        self._save_lessons(first, lessons)
        promises = self._promise(leads)
        self._save(leads, [*fetched, *promises])
        self._linked |= promises
        self._pages += len(sightings)
        return [PageScore(lesson.relevance, promise=promises) for lesson in lessons]

    def score_urls(self, links: Mapping[str, int]) -> dict[int, float]:
        """The promise of URLs that come with no link to read, as those of a sitemap do."""
        self._catch_up()
        leads = self._load(list(links.values()))
        self._learner.open_leads(leads, links, None)
        promises = self._promise(leads)
        self._save(leads, list(promises))
        if not self._learner.memory.last:
            # URLs alone promise little, and `min_relevance` must not end a crawl before it starts.
            best = heapq.nlargest(self.batch_size, promises, key=promises.__getitem__)
            promises |= dict.fromkeys(best, MAX_PROMISE)
        return promises

    def redirect(self, key: int, target_key: int) -> None:
        self._db.execute(
            "INSERT INTO topic_leads SELECT ?, lead FROM topic_leads WHERE key = ?"
            " ON CONFLICT (key) DO NOTHING",
            *(target_key, key),
        )

    def rerank(self) -> None:
        """Rescore the URLs just linked to, a rotating slice of the queue, and its head."""
        if not self._pages:
            return
        db, fresh = self._db, self._linked
        self._rerank(db.among(f"{_QUEUED} AND key IN (...)", fresh), fresh)
        self._rerank(self._next_slice(_SLICE * self._pages), fresh)
        # When the head sinks, stale ranks come up from below.
        for _ in range(_HEAD_ROUNDS):
            head = db.rows(f"{_QUEUED} ORDER BY rank, id LIMIT {_HEAD}")
            if not self._rerank(head, fresh):
                break
        memory = self._learner.memory
        if not memory.pinned and memory.last < _SEARCH_PAGES:
            self._keep_searching()
        self._linked, self._pages = {}, 0

    def reset(self) -> None:
        self._db.execute("DELETE FROM topic_lessons")
        self._db.execute("DELETE FROM topic_leads")
        self.clear_cache()

    def clear_cache(self) -> None:
        self._learner = Learner(self._learner.lexicon)
        self._linked, self._pages = {}, 0

    def _keep_searching(self) -> None:
        """Raise the next wave to the highest promise, keeping its order."""
        head = self._db.rows(f"{_QUEUED} AND rank > -1 ORDER BY rank, id LIMIT {self.batch_size}")
        raised = [(rank / 1000 - MAX_PROMISE, row) for row, _, rank in head]
        self._db.execute_many("UPDATE frontier SET rank = ? WHERE id = ?", raised)

    def _catch_up(self) -> None:
        """Take in the lessons of other workers, or of the process that was killed."""
        memory = self._learner.memory
        unseen = "SELECT id, lesson FROM topic_lessons WHERE id > ? ORDER BY id"
        for number, packed in self._db.rows(unseen, memory.last):
            memory.add(number, Lesson.unpack(packed))

    def _save_lessons(self, first: int, lessons: list[Lesson]) -> None:
        rows = [(n, int(each.pinned), each.pack()) for n, each in enumerate(lessons, first)]
        self._db.execute_many("INSERT INTO topic_lessons VALUES (?, ?, ?)", rows)
        expired = self._learner.memory.last - RECENT_PAGES
        self._db.execute("DELETE FROM topic_lessons WHERE id <= ? AND pinned = 0", expired)

    def _load(self, keys: list[int]) -> Leads:
        return Leads(self._db.among("SELECT key, lead FROM topic_leads WHERE key IN (...)", keys))

    def _save(self, leads: Leads, keys: list[int]) -> None:
        self._db.execute_many(
            "INSERT INTO topic_leads VALUES (?, ?)"
            " ON CONFLICT (key) DO UPDATE SET lead = excluded.lead",
            leads.pack(keys),
        )

    def _promise(self, leads: Leads) -> dict[int, float]:
        keys, records = leads.unfetched()
        return dict(zip(keys, self._learner.promise(records).tolist(), strict=True))

    def _next_slice(self, size: int) -> list[Row]:
        """Done rows count towards `size`, or the search for queued ones would have no bound."""
        rows = self._db.rows(f"{_QUEUED} AND id > ? AND id <= ?", self._cursor, self._cursor + size)
        self._cursor += size
        if self._cursor >= (self._db.value("SELECT max(id) FROM frontier") or 0):
            self._cursor = 0
        return rows

    def _rerank(self, queued: list[Row], fresh: dict[int, float]) -> bool:
        """Write the ranks that have moved, and say whether any has. `fresh` grows."""
        if stale := [key for _, key, _ in queued if key not in fresh]:
            fresh |= self._promise(self._load(stale))
        moved = [
            (-fresh[key], row)
            for row, key, rank in queued
            if key in fresh and rank > -1 and not math.isclose(rank, -fresh[key], rel_tol=0.02)
        ]
        self._db.execute_many("UPDATE frontier SET rank = ? WHERE id = ? AND state = 0", moved)
        return bool(moved)
