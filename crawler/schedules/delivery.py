"""Passing a schedule's runs on to its export, its Atom feed and its hook.

The store notes a delivery only after it succeeded, so a stop may repeat one and never loses one.
"""

import math
from collections.abc import Iterator
from html import escape
from itertools import islice
from pathlib import Path
from uuid import NAMESPACE_URL, uuid5
from xml.etree.ElementTree import Element, ElementTree, SubElement

from sitevec.crawler.output.runs import page_lines, site_lines
from sitevec.crawler.output.terminal import json_line, printable, timestamp, xml_safe
from sitevec.crawler.schedules import schedule_table
from sitevec.crawler.schedules.checks import expand
from sitevec.crawler.schedules.processes import run_command, run_hook
from sitevec.crawler.schedules.schedule_table import Recipient, Schedule
from sitevec.features.base.errors import InputError
from sitevec.features.changes.records import RunChanges
from sitevec.features.listings.changes import has_news, list_changes
from sitevec.features.store.changes import change_counts
from sitevec.features.store.database import Database
from sitevec.features.store.runs import Run, RunState, all_runs

_ENTRIES = 200


def write_atom(db: Database, name: str, latest: Run, path: Path) -> None:
    """It holds the runs that had the same seeds as `latest`. Needs a read transaction."""
    runs = [run for run in all_runs(db) if run.identity == latest.identity and run.finished_at]
    feed = _element("feed", f"{name} {latest.identity}", f"sitevec: {name}", latest)
    feed.set("xmlns", "http://www.w3.org/2005/Atom")
    SubElement(SubElement(feed, "author"), "name").text = "sitevec"
    counts = change_counts(db)
    entries = (entry for run in reversed(runs) for entry in _entries(db, run, bool(counts[run.id])))
    feed.extend(islice(entries, _ENTRIES))
    # A reader must never get half of it.
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.draft")
    ElementTree(feed).write(draft, "utf-8", xml_declaration=True)
    draft.replace(path)


def _entries(db: Database, run: Run, has_pages: bool) -> Iterator[Element]:
    changes = RunChanges(db, run.id)
    if lines := site_lines([each for each in changes.of_sites() if each.is_news]):
        yield _entry(run, f"site: {lines[0]}", "", lines)
    for page in changes.of_pages() if has_pages else ():
        yield _entry(run, f"{page.change}: {page.title or page.url}", page.url, [*page_lines(page)])


def _entry(run: Run, title: str, url: str, lines: list[str]) -> Element:
    entry = _element("entry", f"{run.started_at} {url}", title, run)
    if url:
        SubElement(entry, "link", href=url)
    paragraphs = (f"<p>{escape(_clean(line))}</p>" for line in lines)
    SubElement(entry, "content", type="html").text = "".join(paragraphs)
    return entry


def _element(tag: str, identity: str, title: str, run: Run) -> Element:
    element = Element(tag)
    SubElement(element, "id").text = uuid5(NAMESPACE_URL, identity).urn
    SubElement(element, "title").text = _clean(title)
    SubElement(element, "updated").text = timestamp(run.finished_at)
    return element


def _clean(text: str) -> str:
    return xml_safe(printable(text))


def undelivered(db: Database, schedule: Schedule, *recipients: Recipient) -> list[Run]:
    """The schedule's ended runs that one of these recipients still lacks, oldest first."""
    delivered = schedule_table.delivered(db, schedule)
    wanted = [delivered[each] for each in recipients if each in delivered]
    if not wanted:
        return []
    since, own = min(wanted), set()
    runs = {run.id: run for run in all_runs(db) if run.id >= since}
    for last, start, end in schedule_table.crawl_attempts(db, schedule.name, since - 1):
        # An attempt resumes or begins the next run, or closes that and begins the one after it.
        is_closed = last + 1 not in runs or runs[last + 1].state is RunState.CLOSED
        for number in range(last + 1, last + 2 + is_closed):
            # If it failed before it began a run, that number went to another crawl.
            if number in runs and _began_or_finished(runs[number], start, end or math.inf):
                own.add(number)
    own.discard(since)
    return [runs[each] for each in sorted(own) if runs[each].state is not RunState.UNFINISHED]


def _began_or_finished(run: Run, start: float, end: float) -> bool:
    finished_at = run.finished_at if run.state is RunState.FINISHED else None
    return any(time and start <= time <= end for time in (run.started_at, finished_at))


def deliver(db: Database, store: str, schedule: Schedule, *, export: bool) -> Iterator[str]:
    """Deliver all that is owed. Yields what went wrong; one recipient does not hold up another.

    With `export` the export is made in any case, as after a crawl that paused at a limit.
    """
    runs = undelivered(db, schedule, Recipient.EXPORT)
    if runs or (export and schedule.export):
        if problem := _export(store, schedule):
            yield f"export: {problem}"
        elif runs:
            schedule_table.mark_delivered(db, schedule, Recipient.EXPORT, runs[-1].id)
    if runs := undelivered(db, schedule, Recipient.ATOM):
        if problem := _write_feed(db, schedule, runs[-1]):
            yield f"--atom could not be written: {problem}"
        else:
            schedule_table.mark_delivered(db, schedule, Recipient.ATOM, runs[-1].id)
    for run in undelivered(db, schedule, Recipient.HOOK):
        if problem := _call_hook(db, store, schedule, run):
            yield f"--on-change {problem} (run {run.id})"
            break
        schedule_table.mark_delivered(db, schedule, Recipient.HOOK, run.id)


def _export(store: str, schedule: Schedule) -> str | None:
    try:
        words = ["export", *map(expand, schedule.export)]
    except InputError as error:
        return str(error)
    status, line = run_command(words, schedule.folder, store)
    return line if status else None


def _write_feed(db: Database, schedule: Schedule, run: Run) -> str | None:
    try:
        with db.reading():
            write_atom(db, schedule.name, run, Path(schedule.folder, expand(schedule.atom or "")))
    except InputError as error:
        return str(error)
    except OSError as error:
        return error.strerror or str(error)
    return None


def _call_hook(db: Database, store: str, schedule: Schedule, run: Run) -> str | None:
    def lines() -> Iterator[str]:
        with db.reading():
            yield from map(json_line, list_changes(db, run.id).records)

    with db.reading():
        if not (schedule.on_change and has_news(db, run.id)):
            return None
    variables = {"SITEVEC_STORE": store, "SITEVEC_RUN": str(run.id)}
    return run_hook(schedule.on_change, lines(), schedule.folder, variables)
