"""The add-on's run, which all the spiders of a process that write to one store share."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import ExitStack
from itertools import starmap
from typing import NamedTuple, Self

from scrapy.signalmanager import SignalManager

from sitevec.crawler.config.extraction import ExtractionConfig
from sitevec.crawler.frontier.leases import Reply
from sitevec.crawler.frontier.policies.losses import MANY_TO_ONE, Fate, HostLosses
from sitevec.crawler.frontier.tables import holds
from sitevec.crawler.stand_ins.quarantine import record_of
from sitevec.crawler.stand_ins.screening import is_accepted
from sitevec.crawler.stand_ins.signs import Signs
from sitevec.features.base.errors import SitevecError
from sitevec.features.base.urls import host_of, origin_of, url_key
from sitevec.features.changes.settlement import begin_run, finish_run
from sitevec.features.store import causes
from sitevec.features.store.causes import Cause
from sitevec.features.store.changes import undo
from sitevec.features.store.known import stored_keys
from sitevec.features.store.locations import absolute_location, is_postgres, real_path
from sitevec.features.store.pages import PageRecord, PageWriter
from sitevec.features.store.postings import update_index
from sitevec.features.store.runs import RunState, count_pages, find_run, take_run_lock
from sitevec.features.store.set_aside import add_set_aside
from sitevec.features.upgrades.opening import open_database
from sitevec.features.upgrades.reextraction import settle_recipe

logger = logging.getLogger(__name__)

_run_wanted = object()  # a signal between crawlers, with `location`; that store's run answers it


class Loss(NamedTuple):
    """A URL that gave no page."""

    url: str
    cause: Cause
    is_removed: bool  # on an ordinary day
    target: str | None = None  # where it redirects


class SharedRun:
    """Begins with the first page of any spider, and ends when the last of them leaves."""

    def __init__(self, location: str, spider: str, config: ExtractionConfig) -> None:
        self._location = location
        with ExitStack() as on_error:
            self.db = on_error.enter_context(open_database(location, create=True))
            take_run_lock(self.db)
            settle_recipe(self.db, config.recipe, logger.info)
            with self.db.writing():
                self.id = begin_run(self.db, spider)
            self._pages = PageWriter(self.db, self.id)
            on_error.pop_all()
        self._spiders = 1
        self._is_finished = True  # until a spider is stopped
        self._saved: defaultdict[str, set[int]] = defaultdict(set)  # keys, by host
        self._losses: dict[int, Loss] = {}
        SignalManager().connect(self._answer, _run_wanted)

    @classmethod
    def join(cls, store: str | None, spider: str, config: ExtractionConfig) -> Self:
        location = absolute_location(store)
        location = location if is_postgres(location) else str(real_path(location))
        for _, run in SignalManager().send_catch_log(_run_wanted, location=location):
            if isinstance(run, cls):
                settle_recipe(run.db, config.recipe, logger.info)
                run._spiders += 1
                return run
        return cls(location, spider, config)

    def _answer(self, location: str) -> Self | None:
        return self if location == self._location else None

    def save(self, record: PageRecord) -> None:
        saved = self._saved[host_of(record.url)]
        try:
            with self.db.writing():
                self._pages.save([record])
                count_pages(self.db, self.id, int(record.key not in saved), 0, 0)
        except SitevecError:
            self._pages.vocabulary.clear_cache()
            raise
        saved.add(record.key)

    def set_aside_if_proven(self, url: str, signs: Signs, reply: Reply) -> Cause | None:
        """Another project's crawl cannot be probed, so only markup tells a stand-in."""
        if not signs.proof or is_accepted(self.db, url_key(url), signs):
            return None
        with self.db.writing():
            add_set_aside(self.db, self.id, record_of(url, signs.proof, reply, signs.text))
        return signs.proof.value

    def leave(self, losses: Iterable[Loss], *, finished: bool) -> None:
        self._losses |= {url_key(loss.url): loss for loss in losses}
        self._is_finished &= finished
        self._spiders -= 1
        if self._spiders:
            return
        SignalManager().disconnect(self._answer, _run_wanted)
        state = RunState.FINISHED if self._is_finished else RunState.CLOSED
        with self.db:
            with self.db.writing():
                if self._is_finished:
                    self._remove_lost_pages()
                finish_run(self.db, self.id, state)
            update_index(self.db)

    def _remove_lost_pages(self) -> None:
        """By the rule of our own crawls: a host that has lost most of its pages keeps them."""
        saved = set().union(*self._saved.values())
        # A URL that also gave its page, as on a second try, is not lost.
        losses = {k: loss for k, loss in self._losses.items() if k not in saved}
        for key, loss in losses.items():
            if loss.target:
                self._pages.redirect(key, loss.target)
        known: defaultdict[str, dict[int, Loss]] = defaultdict(dict)
        for key in stored_keys(self.db, losses):
            known[host_of(losses[key].url)][key] = losses[key]
        arrivals = Counter(loss.target for own in known.values() for loss in own.values())

        def fate(key: int, loss: Loss) -> Fate:
            if not loss.target:
                return Fate(key, loss.cause, True, loss.is_removed)
            onward = losses.get(url_key(loss.target))
            is_lost = arrivals[loss.target] >= MANY_TO_ONE or bool(onward and not onward.target)
            return Fate(key, causes.BAD_REDIRECT.about("a redirect"), is_lost, loss.is_removed)

        run, gone_since = find_run(self.db, self.id), holds.gone_since(self.db)
        for host in {*self._saved, *known}:
            own, kept = known[host], self._saved[host]
            holds.lift(self.db, host)
            judged = HostLosses(
                host, [*starmap(fate, own.items())], len(kept), gone_since.get(host)
            )
            lost_urls = (own[each.key].url for each in judged.lost)
            lost_home = not kept or any(url == f"{origin_of(url)}/" for url in lost_urls)
            verdict = judged.judge(self.db, run, kept, lost_home)
            if isinstance(verdict, holds.Hold):
                holds.add(self.db, verdict)
                undo(self.db, self.id, kept)
                message = "%s lost %d of %d known pages (%s); all stay"
                logger.warning(message, host, verdict.lost, verdict.known, verdict.cause)
                continue
            for key in verdict:
                self._pages.remove(key)
