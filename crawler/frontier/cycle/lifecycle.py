"""Starting, resuming and finishing a run. Only the holder of the run lock does these."""

from collections.abc import Iterable
from typing import Any

from sitevec.crawler.config.arguments import Revisit
from sitevec.crawler.frontier.batch import FrontierBatch
from sitevec.crawler.frontier.cycle import registry
from sitevec.crawler.frontier.leases import EXAMPLE_RANK, Candidate
from sitevec.crawler.frontier.plan import Plan
from sitevec.crawler.frontier.policies import losses, profiles, revisits
from sitevec.crawler.frontier.policies.links import LinkFilter
from sitevec.crawler.frontier.tables import (
    counters,
    host_table,
    outbox,
    pattern_table,
    prospect_table,
    robots,
    scan_table,
    seed_table,
    url_table,
)
from sitevec.crawler.frontier.tables.url_table import State
from sitevec.features.base.errors import SitevecError
from sitevec.features.changes.settlement import begin_run, finish_run
from sitevec.features.store import causes, runs
from sitevec.features.store.database import Database
from sitevec.features.store.runs import Run, RunState
from sitevec.features.store.urls import Result

_WHOLE_HOST = (causes.HOST_GIVEN_UP, causes.NO_ROBOTS)
_MANY_HOSTS = 10
_LATE = 0.9  # Of a run's pages, the share after which a host's first failure comes at its end.
_PATIENCE = 86400  # A run that is older finishes anyway, or a site that is gone would stall it.

_STARTS_AT_ONCE = 5000


class Outage(SitevecError):
    """The run stays unfinished, so that the same command resumes it."""


def check_for_outage(db: Database, run: Run) -> None:
    """Raise if most of the hosts that had been answering were given up with URLs left."""
    if not run.pages or db.now() - run.started_at > _PATIENCE:
        return
    if not (failures := url_table.deferred_failures(db)):
        return
    served, late = host_table.served_or_late(db, _LATE * run.pages)
    cut_off = served & {host for host, cause, _ in failures if cause in _WHOLE_HOST}
    # In a list of sites some never answer, but they do not all come last.
    if len(unheard := late & {host for host, _, _ in failures} - served) >= _MANY_HOSTS:
        cut_off |= unheard
    if len(cut_off) > len(served | cut_off) / 2:
        who = min(cut_off) if len(cut_off) == 1 else f"{len(cut_off):,} hosts"
        left = sum(urls for host, _, urls in failures if host in cut_off)
        raise Outage(f"{who} stopped answering, with {left:,} of the URLs still to fetch")


def start_run(
    db: Database,
    plan: Plan,
    spider: str,
    identity: int,
    settings: dict[str, Any],
    starts: Iterable[Candidate],
) -> tuple[int, bool]:
    """Resume the unfinished run if it has the same `identity`, or begin a new one from `starts`.

    Returns the run's number, and whether it was resumed.
    """
    last = runs.latest_run(db)
    unfinished = last if last and last.state is RunState.UNFINISHED else None
    same = unfinished if unfinished and unfinished.identity == identity else None
    resumed = same is not None and runs.is_seeded(db, same.id)
    # Going through an archive can take longer than a transaction may stay idle.
    first = [] if resumed else list(starts)
    with db.writing():
        if unfinished:
            with FrontierBatch(db, unfinished.id, plan) as batch:
                for worker in registry.workers(db):
                    registry.evict(batch, worker)
        run = same.id if same else begin_run(db, spider, identity)
        runs.own_run(db, run, plan.arguments.storable(), settings)
        counters.reset(db)
        runs.set_seeded(db, run, resumed)
        with FrontierBatch(db, run, plan) as batch:
            if same:
                _resume(batch, same)
            else:
                _begin(batch, first)
    if not resumed:
        _queue_starts(db, run, plan, first)
    return run, resumed


def _begin(batch: FrontierBatch, starts: list[Candidate]) -> None:
    db, plan = batch.db, batch.plan
    prospect_table.remember_choices(db)
    for table in (url_table, seed_table, robots, registry, outbox, pattern_table):
        table.reset(db)
    host_table.reset(db, batch.now)
    if plan.screen:
        plan.screen.clear(db)
    if plan.strategy:
        plan.strategy.reset()
    if plan.online:
        seed_table.insert(db, [each for each in starts if (each.rank or 0) >= EXAMPLE_RANK])


def _queue_starts(db: Database, run: int, plan: Plan, starts: list[Candidate]) -> None:
    """A few thousand to a transaction. Those that were queued before an interruption stay."""
    for place in range(0, len(starts), _STARTS_AT_ONCE):
        chunk = starts[place : place + _STARTS_AT_ONCE]
        with db.writing(), FrontierBatch(db, run, plan) as batch:
            known = url_table.depths(db, (each.key for each in chunk))
            batch.add([each for each in chunk if each.key not in known])
    with db.writing(), FrontierBatch(db, run, plan) as batch:
        if plan.arguments.revisit is Revisit.DUE:
            revisits.queue_due(batch)
        scan_table.clear(db)
        runs.set_seeded(db, run, True)


def _resume(batch: FrontierBatch, run: Run) -> None:
    """Give hosts that were given up another chance, and apply limits that may have changed."""
    db, arguments = batch.db, batch.plan.arguments
    robots.clear_failures(db)
    host_table.clear_failures(db)
    url_table.recount_queues(db)
    batch.apply_max_depth(2**30 if arguments.max_depth is None else arguments.max_depth)
    if arguments.max_pages_per_host:
        batch.recheck(host.name for host in host_table.with_queue(db))
    earlier = run.arguments.get("allow"), run.arguments.get("deny")
    if batch.plan.online and (arguments.allow, arguments.deny) != earlier:
        # The new patterns may let in links of the pages that are already done.
        links = LinkFilter(db, batch.plan)
        links.refresh_scope()
        for page in url_table.followed_pages(db):
            links.admit(batch, links.stored_outlinks([page]))


def is_drained(db: Database, plan: Plan, run: int) -> bool:
    """Whether nothing is leased, and nothing is left to lease."""
    with db.reading():
        if url_table.has_any(db, State.LEASED):
            return False
        return runs.pages_of(db, run) >= plan.max_pages or not (
            url_table.has_any(db, State.WAITING)
            or url_table.has_any(db, State.QUEUED, plan.worst_rank)
        )


def finish_if_done(db: Database, plan: Plan, run_id: int) -> bool:
    """Finish a drained run, unless that brings up more to do. Needs a write transaction.

    Raises Outage for a run that was cut off.
    """
    if not is_drained(db, plan, run_id):
        return False
    run = runs.find_run(db, run_id)
    is_full = run.pages >= plan.max_pages
    if plan.arguments.max_depth is not None and not is_full:
        links = LinkFilter(db, plan)
        links.refresh_scope()
        with FrontierBatch(db, run_id, plan) as batch:
            has_moved = links.take_shortcuts(batch)
        if has_moved:
            return finish_if_done(db, plan, run_id)
    if not is_full:
        check_for_outage(db, run)
    checks_all = plan.online and plan.arguments.revisit is Revisit.ALL and run_id > 1
    if plan.max_pages_per_seed and not is_full:
        # A URL may have ended outside a commit, as a stand-in does, and so have left room.
        with FrontierBatch(db, run_id, plan) as batch:
            has_queued = profiles.fill(batch)
        if has_queued:
            return finish_if_done(db, plan, run_id)
    elif checks_all and not run.swept and not is_full:
        runs.mark_swept(db, run_id)
        plan.scope.widen(seed_table.landings(db).values())
        with FrontierBatch(db, run_id, plan) as batch:
            revisits.queue_unlinked(batch)
        return finish_if_done(db, plan, run_id)
    if plan.screen:
        with FrontierBatch(db, run_id, plan) as batch:
            has_judged = plan.screen.judge_all(batch)
        if has_judged:
            return finish_if_done(db, plan, run_id)
        plan.screen.clear(db)
    # A finished run is never resumed, so its last items must be written first.
    if outbox.release(db, outbox.AT_THE_END):
        return False
    losses.settle(db, plan, run)
    cause = causes.PAST_LIMIT.about("past max_pages" if is_full else "below min_relevance")
    with FrontierBatch(db, run_id, plan) as batch:
        for state in (State.QUEUED, State.WAITING):
            left, example = url_table.count(db, state)
            if left:
                batch.tally(Result.SKIPPED, cause, example, left)
    finish_run(db, run_id, RunState.FINISHED)
    return True
