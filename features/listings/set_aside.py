"""The replies that a run took for stand-ins: listing them, and making pages of them after all."""

import logging
import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace

from sitevec.features.base import checks
from sitevec.features.base.errors import InputError, StoreError
from sitevec.features.base.urls import url_key
from sitevec.features.changes.recording import Comparer, page_record
from sitevec.features.changes.settlement import begin_run, finish_run
from sitevec.features.extraction import Extraction
from sitevec.features.extraction.recipe import EXTRACTOR_VERSION, Recipe
from sitevec.features.groups.links import followable
from sitevec.features.listings import Listing, Record
from sitevec.features.page.document import Page
from sitevec.features.selection import Selection
from sitevec.features.store import set_aside
from sitevec.features.store.database import Database
from sitevec.features.store.origins import record_origins
from sitevec.features.store.pages import Download, PageRecord, PageWriter
from sitevec.features.store.postings import update_index
from sitevec.features.store.runs import (
    RunState,
    count_pages,
    find_run,
    stored_recipe,
    take_run_lock,
)
from sitevec.features.store.set_aside import SetAside
from sitevec.features.upgrades.reextraction import settle_recipe

logger = logging.getLogger(__name__)

_FIELDS = ("url", "cause", "title", "fetched_at", "text")


def list_set_aside(
    db: Database, selection: Selection, fields: Iterable[str] | None = None
) -> Listing:
    names = _FIELDS if fields is None else checks.names("fields", fields)
    if unknown := [name for name in names if name not in _FIELDS]:
        choice = f"choose among {', '.join(_FIELDS)}"
        raise InputError(f"what is set aside has no field {unknown[0]!r}: {choice}")
    if selection.unique or selection.since or selection.min_relevance is not None:
        raise InputError("what is set aside can be chosen only by run and match")
    replies = _matching(db, find_run(db, selection.run).id, selection.match)
    records = ({name: each[name] for name in names} for each in map(_record, replies))
    return Listing(dict.fromkeys(names, str), records)


def _matching(db: Database, run: int, pattern: str | None) -> Iterator[SetAside]:
    matches = re.compile(pattern or "").search
    return (reply for reply in set_aside.set_aside_in(db, run) if matches(reply.url))


def _record(reply: SetAside) -> Record:
    when = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(reply.fetched_at))
    return {name: getattr(reply, name) for name in _FIELDS} | {"fetched_at": when}


def accept(db: Database, pattern: str | None) -> Listing:
    """Make pages of the latest run's replies that match, in a run of their own.

    It makes its own transaction. A reply whose HTML was not kept is left for the next crawl.
    """
    # An empty pattern, as from an unset variable, would choose every reply.
    if not pattern:
        raise InputError("say which replies to accept: --match REGEX")
    checks.pattern("match", pattern)
    take_run_lock(db)
    with db.reading():
        last = find_run(db, None)
        urls = [reply.url for reply in _matching(db, last.id, pattern)]
    if urls and last.state is RunState.UNFINISHED:
        raise StoreError(f"run {last.id} is unfinished: resume it with the same command first")
    records = _store(db, last.id, urls) if urls else []
    return Listing({"url": str, "cause": str, "title": str, "stored": bool}, records)


def _store(db: Database, source: int, urls: list[str]) -> list[Record]:
    recipe = stored_recipe(db) or Recipe()
    recipe = replace(recipe, version=EXTRACTOR_VERSION)
    recipe.check()
    settle_recipe(db, recipe, logger.info)
    records = []
    with db.writing():
        run = begin_run(db, "accept")
        set_aside.carry_over(db, source, run)
        pages, comparer = PageWriter(db, run), Comparer(db, run)
        for url in urls:
            reply, key = set_aside.whole_reply(db, run, url), url_key(url)
            set_aside.add_accepted(db, reply)
            set_aside.withdraw_set_aside(db, run, key)
            if reply.html:
                pages.save([_page_of(reply, reply.html, recipe, comparer)])
                record_origins(db, run, {} if reply.seed is None else {key: reply.seed})
                count_pages(db, run, 1, 0, 0)
            stored = reply.html is not None
            records.append(
                {"url": url, "cause": reply.cause, "title": reply.title, "stored": stored}
            )
        finish_run(db, run, RunState.FINISHED)
    update_index(db)
    return records


def _page_of(reply: SetAside, html: bytes, recipe: Recipe, comparer: Comparer) -> PageRecord:
    extraction = Extraction(Page(html, reply.url, reply.content_type), recipe)
    try:
        features = extraction.run()
    except Exception as error:  # A group of the user's own may raise anything.
        raise StoreError(f"nothing was changed: extraction fails on {reply.url}: {error}") from None
    download = Download(reply.url, html, reply.content_type, reply.fetched_at)
    links = followable(extraction.page, extraction.links)
    record = page_record(download, extraction, features, links)
    record.depth, record.network = reply.depth, reply.network
    comparer.add_comparison(record, extraction, features)
    return record
