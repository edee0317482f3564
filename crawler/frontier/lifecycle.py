"""Starting, resuming and finishing a run. Only the holder of the run lock does these."""

import json
from collections.abc import Iterable
from itertools import islice
from typing import Any

from sitevec.crawler.config.arguments import Revisit
from sitevec.crawler.frontier import registry, revisits
from sitevec.crawler.frontier.batch import TOO_DEEP, Candidate, FrontierBatch
from sitevec.crawler.frontier.links import LinkFilter
from sitevec.crawler.frontier.plan import Plan
from sitevec.features.store.database import Database
from sitevec.features.store.runs import RunState, end_run, latest_run, new_run

SEED_RANK = -2.0
_RUN_TABLES = ("frontier", "seeds", "landings", "robots", "workers", "echoes", "outbox")


def start_run(
    db: Database,
    plan: Plan,
    spider: str,
    identity: int,
    settings: dict[str, Any],
    starts: Iterable[Candidate],
) -> tuple[int, bool]:
    """Resume the unfinished run if it is the same crawl, or begin a new one from `starts`.

    Returns the run's number, and whether it was resumed.
    """
    with db.writing():
        last = latest_run(db)
        if last and last.state is RunState.UNFINISHED:
            books = FrontierBatch(db, last.id, plan)
            for (worker,) in db.rows("SELECT id FROM workers"):
                registry.dismiss(db, books, plan, worker)
            books.close()
        resumed = bool(last and last.state is RunState.UNFINISHED and last.identity == identity)
        run = last.id if last and resumed else new_run(db, spider, identity)
        db.execute(
            "UPDATE runs SET arguments = ?, settings = ?, owner = ? WHERE id = ?",
            *(
                json.dumps(plan.arguments.storable()),
                json.dumps(settings),
                registry.worker_name(),
                run,
            ),
        )
        if last and resumed:
            _resume(db, plan, run)
            patterns = plan.arguments.allow, plan.arguments.deny
            if plan.online and patterns != tuple(map(last.arguments.get, ("allow", "deny"))):
                _admit_again(db, plan, run)
        else:
            _begin(db, plan, run, starts)
    return run, resumed


def _begin(db: Database, plan: Plan, run: int, starts: Iterable[Candidate]) -> None:
    for table in _RUN_TABLES:
        db.execute(f"DELETE FROM {table}")
    books = FrontierBatch(db, run, plan)
    db.execute("DELETE FROM hosts WHERE ready_at <= ?", books.now)
    db.execute(
        "UPDATE hosts SET delay = NULL, failures = 0, given_up = NULL,"
        " queued = 0, pages = 0, turn = 1"
    )
    if plan.guide:
        plan.guide.reset()
    remaining = iter(starts)
    while chunk := list(islice(remaining, 5000)):
        if plan.online:
            seeds = [(seed.seed, seed.url) for seed in chunk]
            db.execute_many("INSERT INTO seeds (id, url) VALUES (?, ?)", seeds)
        books.add(chunk)
    if plan.arguments.revisit is Revisit.DUE:
        revisits.queue_due(db, books, plan)
    books.close()


def _resume(db: Database, plan: Plan, run: int) -> None:
    """Give hosts that were given up another chance, and apply limits that may have changed."""
    db.execute("DELETE FROM robots WHERE body IS NULL")
    db.execute("UPDATE hosts SET failures = 0, given_up = NULL WHERE failures > 0")
    max_depth = 2**30 if plan.arguments.max_depth is None else plan.arguments.max_depth
    books = FrontierBatch(db, run, plan)
    shelved, too_deep = "state = 4 AND depth <= ?", "state = 0 AND depth > ?"
    for host, outcome, cause, urls in db.rows(
        f"SELECT host, outcome, cause, count(*) FROM frontier WHERE {shelved} GROUP BY 1, 2, 3",
        max_depth,
    ):
        books.queued[host] += urls
        books.tally(outcome, cause, host, -urls)
    db.execute(
        f"UPDATE frontier SET state = 0, outcome = NULL, cause = NULL WHERE {shelved}", max_depth
    )
    for host, url in db.rows(
        f"UPDATE frontier SET state = 4, outcome = 'skipped', cause = ? WHERE {too_deep}"
        " RETURNING host, url",
        *(TOO_DEEP, max_depth),
    ):
        books.queued[host] -= 1
        books.tally("skipped", TOO_DEEP, url)
    if plan.arguments.max_pages_per_host:
        books.queued.update(
            {host: 0 for (host,) in db.rows("SELECT name FROM hosts WHERE queued > 0")}
        )
    books.close()


def _admit_again(db: Database, plan: Plan, run: int) -> None:
    """Other patterns may let in links of the pages that are already done."""
    books, intake = FrontierBatch(db, run, plan), LinkFilter(db, plan)
    intake.refresh_scope()
    for (key,) in db.rows("SELECT key FROM frontier WHERE outcome = 'page' ORDER BY id"):
        intake.admit(books, intake.stored_findings(key))
    books.close()


def is_drained(db: Database, plan: Plan, run: int) -> bool:
    """Whether nothing is leased, and nothing is left to lease."""
    leased, waiting, queued, pages = db.rows(
        "SELECT EXISTS (SELECT 1 FROM frontier WHERE state = 1),"
        " EXISTS (SELECT 1 FROM frontier WHERE state = 2),"
        " EXISTS (SELECT 1 FROM frontier WHERE state = 0 AND rank <= ?),"
        " pages FROM runs WHERE id = ?",
        *(plan.worst_rank, run),
    )[0]
    return not leased and (_is_full(plan, pages) or not (waiting or queued))


def finish_if_done(db: Database, plan: Plan, run: int) -> bool:
    """Finish a drained run, unless known pages remain to be checked. Needs a write transaction."""
    if not is_drained(db, plan, run):
        return False
    swept, pages = db.rows("SELECT swept, pages FROM runs WHERE id = ?", run)[0]
    sweeps = plan.online and plan.arguments.revisit is Revisit.ALL and run > 1
    books = FrontierBatch(db, run, plan)
    if sweeps and not swept and not _is_full(plan, pages):
        db.execute("UPDATE runs SET swept = 1 WHERE id = ?", run)
        plan.scope.widen(url for (url,) in db.rows("SELECT url FROM landings"))
        revisits.queue_unlinked(db, books, plan)
        books.close()
        return finish_if_done(db, plan, run)
    cause = "past max_pages" if _is_full(plan, pages) else "below min_relevance"
    for state in (0, 2):
        left, example = db.rows(f"SELECT count(*), min(url) FROM frontier WHERE state = {state}")[0]
        if left:
            books.tally("skipped", cause, example, left)
    books.close()
    end_run(db, run, RunState.FINISHED)
    return True


def _is_full(plan: Plan, pages: int) -> bool:
    return plan.arguments.max_pages is not None and pages >= plan.arguments.max_pages
