"""Getting a job: by starting or resuming a run, or by joining a live one."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from scrapy.settings import BaseSettings
from w3lib.url import file_uri_to_path

from sitevec.crawler.config import secrets
from sitevec.crawler.config.arguments import URL_LISTS, Arguments
from sitevec.crawler.config.extraction import READING_SETTINGS, ExtractionConfig
from sitevec.crawler.config.politeness import Pace, Politeness
from sitevec.crawler.config.secrets import has_session
from sitevec.crawler.download.archives.folders import is_read_from
from sitevec.crawler.focus.choice import choose_strategy
from sitevec.crawler.frontier.cycle.lifecycle import start_run
from sitevec.crawler.frontier.job import Job
from sitevec.crawler.frontier.leases import Candidate
from sitevec.crawler.frontier.plan import Plan
from sitevec.crawler.frontier.tables import seed_table
from sitevec.crawler.output.terminal import say
from sitevec.crawler.stand_ins.screening import StandInScreen
from sitevec.crawler.web.scope import Scope, ScopeKind
from sitevec.features.base.errors import StoreError
from sitevec.features.extraction import VIEWS
from sitevec.features.extraction.recipe import EXTRACTOR_VERSION, Recipe
from sitevec.features.spreadsheets.address import unwrap
from sitevec.features.store.database import Database, Lock
from sitevec.features.store.known import drop_validators
from sitevec.features.store.locations import absolute_location, protect, real_path, store_location
from sitevec.features.store.runs import Run, RunState, latest_run, stored_recipe, take_run_lock
from sitevec.features.upgrades.opening import open_database
from sitevec.features.upgrades.reextraction import settle_recipe


def protect_crawl(
    settings: BaseSettings, given: Mapping[str, Any], others: Iterable[str | None] = ()
) -> None:
    """Refuse feeds, a WARC file or `others` that are a store or an input. `given` are the -a."""
    store, source, warc, *lists = (
        str(given.get(name) or "").strip() for name in ("store", "source", "warc", *URL_LISTS)
    )
    outputs = [str(each) for each in (*others, *_feed_paths(settings), warc) if each]
    read = [each for each in outputs if source and is_read_from(real_path(source), real_path(each))]
    inputs = [*map(unwrap, lists), source, *read]
    protect(outputs, store_location(store or settings["SITEVEC_STORE"]), inputs)


def _feed_paths(settings: BaseSettings) -> Iterator[str]:
    for uri in map(str, settings.getdict("FEEDS")):
        if urlsplit(uri).scheme in ("", "file"):
            yield file_uri_to_path(uri) if uri.startswith("file:") else uri


class NoLiveRun(StoreError):
    """There is nothing for a worker to join."""


def start_job(
    spider: str,
    arguments: Arguments,
    settings: BaseSettings,
    seeds: Sequence[str],
    identity: int,
    starts: Callable[[Plan], Iterable[Candidate]],
) -> Job:
    """Start or resume a run. All input is checked before the store is touched."""
    extraction = ExtractionConfig.from_settings(settings)
    location = store_location(arguments.store or settings["SITEVEC_STORE"])
    with ExitStack() as on_error:
        db = on_error.enter_context(open_database(location, create=True))
        take_run_lock(db)
        feeds = _feed_views(settings) if settings.getdict("FEEDS") else None
        plan = _plan(db, arguments, settings, seeds, extraction.recipe, feeds)
        settle_recipe(db, extraction.recipe, say)
        shared = secrets.for_the_store(settings) | ({"FEEDS": feeds} if plan.has_feeds else {})
        _reread_if_read_otherwise(db, shared)
        run, resumed = start_run(db, plan, spider, identity, shared, starts(plan))
        on_error.pop_all()
    for_workers = secrets.for_own_workers(settings)
    location = absolute_location(location)
    return Job(db, location, run, plan, extraction, seeds, True, resumed, for_workers)


def _reread_if_read_otherwise(db: Database, settings: Mapping[str, Any]) -> None:
    """A 304 would leave a page as it was read under the settings of the run before."""
    last = latest_run(db)
    if last and any(last.settings.get(name) != settings.get(name) for name in READING_SETTINGS):
        with db.writing():
            drop_validators(db)


def live_run(db: Database) -> Run:
    run = latest_run(db)
    if run is None or run.state is not RunState.UNFINISHED or not db.is_held(Lock.RUN):
        raise NoLiveRun(f"no crawl is running on {db.name}: start one, then join it")
    return run


def join_job(location: str, settings: BaseSettings, accepted: Sequence[str]) -> Job:
    with ExitStack() as on_error:
        db = on_error.enter_context(open_database(location, write=True))
        run, recipe, seeds = live_run(db), stored_recipe(db), seed_table.urls(db)
        if recipe is None or recipe.version != EXTRACTOR_VERSION:
            raise StoreError("the run was started by another release of sitevec: install the same")
        # Functions in a settings module need not have a name that can be imported.
        own = Recipe.from_dict({"custom_groups": settings.getdict("SITEVEC_GROUPS")}).custom
        recipe = replace(recipe, custom=own or recipe.custom)
        recipe.check()
        arguments = Arguments.parse(run.arguments, accepted)
        plan = _plan(db, arguments, settings, seeds, recipe, run.settings.get("FEEDS"))
        extraction = ExtractionConfig.from_settings(settings, recipe)
        on_error.pop_all()
    return Job(db, location, run.id, plan, extraction, seeds, owns_run=False)


def _feed_views(settings: BaseSettings) -> list[str]:
    default = settings.getdictorlist("FEED_EXPORT_FIELDS")
    fields = [options.get("fields", default) for options in settings.getdict("FEEDS").values()]
    return [name for name in VIEWS if any(name in (each or ()) for each in fields)]


def _plan(
    db: Database,
    arguments: Arguments,
    settings: BaseSettings,
    seeds: Sequence[str],
    recipe: Recipe,
    feeds: Sequence[str] | None,
) -> Plan:
    """`feeds` is the views that the feeds ask for, or None if there is no feed."""
    online = arguments.source is None
    concurrency = settings.getint("CONCURRENT_REQUESTS")
    # An archive needs no politeness: its pages form one queue that all workers draw on.
    unhurried = Politeness(Pace(0, 64), Pace(0, 64), tries=1, obeys_robots=False)
    return Plan(
        arguments,
        Scope(arguments.scope if online else ScopeKind.WEB, seeds, arguments.allow, arguments.deny),
        Politeness.from_settings(settings) if online else unhurried,
        strategy=choose_strategy(db, arguments, recipe.analyzer.digits),
        concurrency=concurrency if online else min(concurrency, 8),
        lease_seconds=settings.getfloat("SITEVEC_LEASE_SECONDS"),
        online=online,
        keeps_cookies=settings.getbool("COOKIES_ENABLED"),
        has_session=has_session(settings),
        discovery=settings.getbool("SITEVEC_DISCOVERY"),
        avoids_traps=settings.getbool("SITEVEC_TRAPS"),
        has_feeds=feeds is not None,
        feed_views=feeds or (),
        screen=StandInScreen(),
    )
