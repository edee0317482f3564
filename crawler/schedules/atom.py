"""A schedule's latest changes as an Atom feed, for a feed reader."""

from collections.abc import Iterator
from html import escape
from itertools import islice
from pathlib import Path
from uuid import NAMESPACE_URL, uuid5
from xml.etree.ElementTree import Element, ElementTree, SubElement

from sitevec.crawler.output.changes import page_lines, site_lines
from sitevec.crawler.output.terminal import printable, timestamp, xml_safe
from sitevec.features.changes.records import RunChanges
from sitevec.features.store.changes import change_counts
from sitevec.features.store.database import Database
from sitevec.features.store.runs import Run, all_runs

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
