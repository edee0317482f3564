"""Removing the pages that a run found gone, unless a host has lost most of them at once.

That is more often a bad day than the truth, so removals wait for the end of the run.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from sitevec.crawler.frontier.plan import Plan
from sitevec.crawler.frontier.tables import holds, host_table, url_table
from sitevec.crawler.frontier.tables.holds import Hold
from sitevec.features.base.urls import origin_of
from sitevec.features.store import causes
from sitevec.features.store.causes import Cause
from sitevec.features.store.changes import added_among, undo
from sitevec.features.store.database import Database
from sitevec.features.store.known import known_among, stored_keys
from sitevec.features.store.pages import PageWriter
from sitevec.features.store.runs import Run
from sitevec.features.store.urls import Result

_MIN_PAGES = 10
_MASS_LOSS = 0.8
_PATIENCE = 86400 - 600  # A daily run may start a little earlier than the one before.
MANY_TO_ONE = 3  # So many pages that redirect to one have not just moved.

_GONE = (*causes.MISSING, causes.NOINDEX)
_LOST = (*_GONE, *causes.WALLS, causes.DENIED, causes.BAD_REDIRECT)


class Fate(NamedTuple):
    """What became of a known page that the run did not get."""

    key: int
    cause: Cause
    is_lost: bool  # rather than moved
    is_removed: bool  # on an ordinary day


@dataclass(frozen=True)
class HostLosses:
    host: str
    fates: list[Fate]
    pages: int  # that the run did get
    gone_since: float | None  # if earlier runs held the loss back

    @property
    def lost(self) -> list[Fate]:
        return [fate for fate in self.fates if fate.is_lost]

    @property
    def known(self) -> int:
        return len(self.fates) + self.pages

    @property
    def are_most(self) -> bool:
        return 2 * len(self.lost) > self.known

    @property
    def removed(self) -> set[int]:
        """On an ordinary day."""
        return {fate.key for fate in self.fates if fate.is_removed}

    def judge(
        self, db: Database, run: Run, kept: Collection[int], lost_home: bool, accept: bool = False
    ) -> Hold | set[int]:
        """The pages to remove, or why none may be. `kept` are those that the run got."""
        lost = self.lost
        lost_nearly_all = self.known >= _MIN_PAGES and len(lost) > _MASS_LOSS * self.known
        is_mass_loss = self.are_most and (lost_nearly_all or lost_home)
        if not is_mass_loss or added_among(db, run.id, kept):
            return self.removed
        if accept:
            return self.removed | {fate.key for fate in lost}
        gone = {fate.key for fate in lost if fate.is_removed or fate.cause in causes.ABANDONED}
        since = (self.gone_since or run.started_at) if 2 * len(gone) > len(lost) else None
        if since and run.started_at - since >= _PATIENCE:
            return self.removed | gone
        [(cause, _)] = Counter(fate.cause.text for fate in lost).most_common(1)
        return Hold(self.host, run.id, len(lost), self.known, cause, since)


def settle(db: Database, plan: Plan, run: Run) -> None:
    """Needs a write transaction."""
    gone_since = holds.gone_since(db)
    fates, pages = _fates(db), PageWriter(db, run.id)
    for host in host_table.named(db, {*fates, *gone_since}):
        losses = HostLosses(host.name, fates[host.name], host.pages, gone_since.get(host.name))
        if losses.known:
            holds.lift(db, host.name)
        removed = losses.removed
        if plan.online and losses.are_most:
            kept = url_table.pages_on(db, host.name) if host.pages else []
            lost_home = _lost_home(db, losses.lost, kept)
            verdict = losses.judge(db, run, kept, lost_home, plan.arguments.accept_losses)
            if isinstance(verdict, Hold):
                holds.add(db, verdict)
                _forget(db, plan, undo(db, run.id, kept))
                continue
            removed = verdict
        for key in removed:
            pages.remove(key)
        _forget(db, plan, removed)


def _lost_home(db: Database, lost: list[Fate], kept: list[int]) -> bool:
    """A crawl that does not have the host's home page goes by its seeds."""
    keys = {fate.key for fate in lost}
    pages = known_among(db, [*keys, *kept])
    homes = {page.key for page in pages if page.url == f"{origin_of(page.url)}/"}
    homes = homes or {page.key for page in pages if page.depth == 0}
    return bool(homes) and homes <= keys


def _forget(db: Database, plan: Plan, pages: Iterable[int]) -> None:
    if plan.screen:
        plan.screen.forget(db, pages)


def _fates(db: Database) -> defaultdict[str, list[Fate]]:
    """By host."""
    moved = url_table.missed(db, _LOST)
    firsts = url_table.ends_of(db, stored_keys(db, moved))
    lasts = [url_table.redirect_chain(db, end.lease.key)[-1] for end in firsts]
    arrivals, fates = Counter(last.lease.key for last in lasts), defaultdict(list)
    for first, (target, result, cause) in zip(firsts, lasts, strict=True):
        key = first.lease.key
        is_merged = result is Result.PAGE and arrivals[target.key] >= MANY_TO_ONE
        is_moved = moved[key] and cause not in causes.WALLS
        is_removed = is_moved or first.cause in _GONE or cause == causes.SOFT_404
        cause = causes.BAD_REDIRECT.about(f"redirect to {target.url}") if is_merged else cause
        fates[first.lease.host].append(Fate(key, cause, cause in _LOST, is_removed))
    return fates
