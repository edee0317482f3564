"""The topic strategy: keeps the learner's state in the store, and reranks the frontier."""

import heapq
import math
from collections.abc import Mapping, Sequence

from sitevec.crawler.focus.topic.document import Document, make_document
from sitevec.crawler.focus.topic.learner import MAX_LINK_SCORE, Learner
from sitevec.crawler.focus.topic.lexicon import Lexicon
from sitevec.crawler.focus.topic.link_features import LinkFeatures
from sitevec.crawler.focus.topic.storage import TopicStore
from sitevec.crawler.frontier.plan import FetchedPage, PageScore
from sitevec.crawler.frontier.tables import url_table
from sitevec.features.extraction import Features
from sitevec.features.page.document import Page
from sitevec.features.store.database import Database, Row

FIRST_BATCH = 4
_BATCH_GROWTH = 32  # A batch has one URL for this many pages so far, up to `_FRONT`.
_HEAD = 100  # URLs rescored at the head of the queue, in each of at most `_HEAD_ROUNDS` rounds
_HEAD_ROUNDS = 3
_FRONT = 16  # A further round is needed only while one of this many best URLs has a stale score.
_SLICE = 25  # URLs rescored in the rest of the queue, per fetched page
_SEARCH_PAGES = 50  # pages fetched in search of a first relevant one, despite `min_relevance`


class TopicStrategy:
    def __init__(self, db: Database, topic: str, avoid: str = "", digits: bool = False) -> None:
        self._db = db
        self._store = TopicStore(db)
        self._learner = Learner(Lexicon(topic, avoid, digits))
        self._linked: dict[int, float] = {}  # link scores computed since the last rerank
        self._pages = 0  # pages scored since then
        self._cursor = 0  # the frontier row at which the last slice ended

    @property
    def batch_size(self) -> int:
        """A page changes the order less the more have come before, and each commit has a price."""
        return min(max(FIRST_BATCH, self._learner.stats.last // _BATCH_GROWTH), _FRONT)

    def observe(self, page: Page, features: Features) -> Document:
        return make_document(page, features, self._learner.lexicon)

    def score_pages(self, pages: Sequence[FetchedPage[Document]]) -> list[PageScore]:
        self._catch_up()
        fetched = [page.key for page in pages]
        linked = {key for page in pages for key in page.links.values()}
        features = self._store.load_features([*fetched, *linked])
        judged = self._learner.learn(pages, features)
        self._store.add_pages(judged)
        scores = self._score_links(features)
        self._store.save_features(features, [*fetched, *scores])
        self._linked |= scores
        self._pages += len(pages)
        for page, each in zip(pages, judged, strict=True):
            if each.log_odds == -math.inf and not page.is_seed:
                page.links.clear()  # A counter-example's are not followed.
        return [PageScore(each.relevance, link_scores=scores) for each in judged]

    def score_urls(self, links: Mapping[str, int]) -> dict[int, float]:
        """Score URLs that no page links to, such as those of a sitemap."""
        self._catch_up()
        features = self._store.load_features(list(links.values()))
        features.add_urls(links.items(), self._learner.lexicon, None)
        scores = self._score_links(features)
        self._store.save_features(features, list(scores))
        if not self._learner.stats.unlabelled:
            # Bare URLs score low, and `min_relevance` must not end a crawl before it starts.
            best = heapq.nlargest(self.batch_size, scores, key=scores.__getitem__)
            scores |= dict.fromkeys(best, MAX_LINK_SCORE)
        return scores

    def redirect(self, key: int, target_key: int) -> None:
        self._store.copy_features(key, target_key)

    def rerank(self) -> None:
        """Rescore the URLs just linked to, a rotating slice of the queue, and its head."""
        if not self._pages:
            return
        db, fresh = self._db, self._linked
        queued, self._cursor = url_table.ranks_after(db, self._cursor, _SLICE * self._pages)
        # All in one go, since scoring has a high fixed cost.
        queued += url_table.ranks_of(db, fresh) + url_table.best_ranks(db, _HEAD)
        self._rerank(sorted(set(queued)), fresh)
        # When the head's scores drop, URLs with stale scores take its place.
        for _ in range(_HEAD_ROUNDS - 1):
            if all(key in fresh or rank <= -1 for _, key, rank in url_table.best_ranks(db, _FRONT)):
                break
            self._rerank(url_table.best_ranks(db, _HEAD), fresh)
        stats = self._learner.stats
        if len(stats.pinned) == len(stats.examples) and stats.unlabelled < _SEARCH_PAGES:
            self._keep_searching()
        self._linked, self._pages = {}, 0

    def reset(self) -> None:
        self._store.clear()
        self.clear_cache()

    def clear_cache(self) -> None:
        self._store.clear_cache()
        self._learner = Learner(self._learner.lexicon)
        self._linked, self._pages = {}, 0

    def _keep_searching(self) -> None:
        """Raise the next batch to the highest score, keeping its order."""
        head = url_table.best_ranks(self._db, self.batch_size, above=-1)
        raised = [(rank / 1000 - MAX_LINK_SCORE, row) for row, _, rank in head]
        url_table.set_ranks(self._db, raised)

    def _catch_up(self) -> None:
        """Load the training pages of other workers, or of the process that was killed."""
        stats = self._learner.stats
        for each in self._store.new_pages():
            stats.add(stats.last + 1, each)

    def _score_links(self, features: LinkFeatures) -> dict[int, float]:
        keys, records = features.unfetched()
        return dict(zip(keys, self._learner.score_links(records).tolist(), strict=True))

    def _rerank(self, queued: list[Row], fresh: dict[int, float]) -> None:
        """Write the ranks that changed. New scores go into `fresh`."""
        if stale := [key for _, key, _ in queued if key not in fresh]:
            fresh |= self._score_links(self._store.load_features(stale))
        moved = [
            (-fresh[key], row)
            for row, key, rank in queued
            if key in fresh and rank > -1 and not math.isclose(rank, -fresh[key], rel_tol=0.02)
        ]
        url_table.set_ranks(self._db, moved)
