"""One process's part in a run, and how it comes to have it: by starting the run, or joining it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from scrapy.settings import BaseSettings

from sitevec.crawler.config import sharing
from sitevec.crawler.config.arguments import Arguments
from sitevec.crawler.config.politeness import Pace, Politeness
from sitevec.crawler.config.settings import recipe_from
from sitevec.crawler.focus.choice import choose_strategy
from sitevec.crawler.frontier.batch import Candidate
from sitevec.crawler.frontier.lifecycle import start_run
from sitevec.crawler.frontier.plan import Plan
from sitevec.crawler.output.terminal import say
from sitevec.crawler.web.scope import Scope, ScopeKind
from sitevec.features.base.errors import SitevecError, StoreError
from sitevec.features.extraction.recipe import EXTRACTOR_VERSION, Recipe
from sitevec.features.groups.custom import CustomGroup
from sitevec.features.store.database import Database, Lock
from sitevec.features.store.locations import absolute_location, store_location
from sitevec.features.store.migrations import open_database
from sitevec.features.store.recipes import stored_recipe
from sitevec.features.store.reextraction import settle_recipe
from sitevec.features.store.runs import Run, RunState, latest_run, take_run_lock


class NoLiveRun(StoreError):
    """There is nothing for a worker to join."""


@dataclass(repr=False)
class Job:
    db: Database
    location: str  # may hold a password
    run: int
    plan: Plan
    recipe: Recipe
    seeds: Sequence[str]
    owns_run: bool
    resumed: bool = False
    interrupted: bool = False
    error: SitevecError | None = None

    @property
    def coordinates(self) -> bool:
        """Whether this process leaves the fetching to workers that it starts."""
        arguments = self.plan.arguments
        return self.owns_run and (arguments.workers > 1 or arguments.dask is not None)


def start_job(
    spider: str,
    arguments: Arguments,
    settings: BaseSettings,
    seeds: Sequence[str],
    identity: int,
    starts: Callable[[Plan], Iterable[Candidate]],
) -> Job:
    """Start or resume a run. All input is checked before the store is touched."""
    recipe = recipe_from(settings)
    location = store_location(arguments.store or settings["SITEVEC_STORE"])
    db = open_database(location, create=True)
    try:
        take_run_lock(db)
        plan = _plan(db, arguments, settings, seeds, bool(settings.getdict("FEEDS")))
        settle_recipe(db, recipe, say)
        shared = sharing.for_the_store(settings) | ({"FEEDS": True} if plan.has_feeds else {})
        run, resumed = start_run(db, plan, spider, identity, shared, starts(plan))
    except BaseException:
        db.close()
        raise
    return Job(db, absolute_location(location), run, plan, recipe, seeds, True, resumed)


def live_run(db: Database) -> Run:
    run = latest_run(db)
    if run is None or run.state is not RunState.UNFINISHED or not db.is_held(Lock.RUN):
        raise NoLiveRun(f"no crawl is running on {db.name}: start one, then join it")
    return run


def join_job(location: str, settings: BaseSettings, accepted: Sequence[str]) -> Job:
    db = open_database(location, write=True)
    try:
        run = live_run(db)
        recipe = stored_recipe(db)
        if recipe is None or recipe.version != EXTRACTOR_VERSION:
            raise StoreError("the run was started by another release of sitevec: install the same")
        # Functions in a settings module need not have a name that can be imported.
        recipe = replace(recipe, custom=_own_groups(settings) or recipe.custom)
        for group in recipe.custom:
            group.check()
        seeds = [url for (url,) in db.rows("SELECT url FROM seeds ORDER BY id")]
        arguments = Arguments.parse(run.arguments, accepted)
        plan = _plan(db, arguments, settings, seeds, "FEEDS" in run.settings)
    except BaseException:
        db.close()
        raise
    return Job(db, location, run.id, plan, recipe, seeds, owns_run=False)


def _own_groups(settings: BaseSettings) -> tuple[CustomGroup, ...]:
    return Recipe.from_dict({"custom_groups": settings.getdict("SITEVEC_GROUPS")}).custom


def _plan(
    db: Database,
    arguments: Arguments,
    settings: BaseSettings,
    seeds: Sequence[str],
    has_feeds: bool,
) -> Plan:
    online = arguments.source is None
    concurrency = settings.getint("CONCURRENT_REQUESTS")
    # An archive has no server to spare: its pages form one queue that all workers draw on.
    unhurried = Politeness(Pace(0, 64), Pace(0, 64), tries=1, obeys_robots=False)
    return Plan(
        arguments,
        Scope(arguments.scope if online else ScopeKind.WEB, seeds, arguments.allow, arguments.deny),
        Politeness.from_settings(settings) if online else unhurried,
        guide=choose_strategy(db, arguments),
        concurrency=concurrency if online else min(concurrency, 8),
        lease_seconds=settings.getfloat("SITEVEC_LEASE_SECONDS"),
        online=online,
        discovery=settings.getbool("SITEVEC_DISCOVERY"),
        avoids_traps=settings.getbool("SITEVEC_TRAPS"),
        has_feeds=has_feeds,
    )
