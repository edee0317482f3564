"""The pages and URLs behind the report's counts, with their diffs or the pages that link to them.

Lists are filled from the latest run backwards, until they take up `LIST_BYTES`.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, islice, pairwise
from operator import attrgetter
from typing import Any

from markupsafe import Markup

from sitevec.features.changes.alignment import edits, excerpts
from sitevec.features.changes.records import NOISE, PageChange, RunChanges
from sitevec.features.listings.urls import list_urls
from sitevec.features.report.page_map import TITLE_LENGTH, PageMap, to_json
from sitevec.features.selection import Selection
from sitevec.features.store.database import Database
from sitevec.features.store.pages import Change
from sitevec.features.store.runs import Run, find_run
from sitevec.features.store.set_aside import set_aside_in
from sitevec.features.store.status import RunStatus
from sitevec.features.store.urls import Result, Tally, has_urls, met_urls

LIST_BYTES = 2_000_000
_SHARE = 0.25  # of the bytes that are left, for any one list
_SKIPPED_URLS = 200  # of each cause
_CAUSES = 50
_REFERRERS, _PASSAGES = 10, 5
_CONTEXT, _PASSAGE_LENGTH = 80, 400

# A page's line in the table, or else its URL, title and site. Then what there is to say of it.
Entry = tuple[int | tuple[str, str, int | None], dict[str, Any]]


@dataclass
class PageList:
    name: str
    total: int
    command: str  # that gives all of it, if any does
    entries: list[Entry] = field(default_factory=list)
    parts: list[str] = field(default_factory=list)  # the keys of the lists that it is made of
    in_menu: bool = True


class Lists:
    """Keys are like `changed 2`, `failed 2`, `failed 2: HTTP 404` and `failed: HTTP 404`."""

    def __init__(self, db: Database, runs: Sequence[RunStatus], page_map: PageMap) -> None:
        """The latest run comes first."""
        self.by_key: dict[str, PageList] = {}
        self._db, self._map, self._left = db, page_map, LIST_BYTES
        for status in runs:
            for change in (Change.CHANGED, Change.REMOVED, Change.ADDED):
                self._add_changes(status.run.id, change, status.changes[change])
            self._add_changes(status.run.id, NOISE, status.muted)
            self._add_set_aside(status.run.id, status.set_aside)
            for tallies in filter(None, (status.failed, status.skipped)):
                self._add_causes(status.run.id, tallies, status is runs[0])

    def json(self) -> Markup:
        return to_json({key: vars(each) for key, each in self.by_key.items()})

    def _add_changes(self, run: int, change: str, total: int) -> None:
        if not total:
            return
        pages = RunChanges(self._db, run).of_pages(only=change, terms=False)
        by_page = (list(records) for _, records in groupby(pages, attrgetter("url")))
        entries = self._take(self._entry(p[0].url, p[0].title, _passages(p)) for p in by_page)
        name = "Muted" if change == NOISE else change.capitalize()
        command = f"changes --run {run}{' --all' * (change == NOISE)}"
        self.by_key[f"{change} {run}"] = PageList(f"{name} in run {run}", total, command, entries)

    def _add_set_aside(self, run: int, total: int) -> None:
        if total:
            notes = (
                (reply, f"{reply.cause}: {reply.text[:_PASSAGE_LENGTH]}")
                for reply in set_aside_in(self._db, run)
            )
            entries = (
                self._entry(r.url, r.title, {"note": note}, listed=False) for r, note in notes
            )
            name, command = f"Set aside in run {run}", f"pages --set-aside --run {run}"
            self.by_key[f"aside {run}"] = PageList(name, total, command, self._take(entries))

    def _add_causes(self, run: int, tallies: list[Tally], is_latest: bool) -> None:
        """A cause whose URLs are not listed shows an example."""
        result, ended = tallies[0].result, find_run(self._db, run)
        found = self._urls_by_cause(ended, result, is_latest)
        options = " --failed" * (result is Result.FAILED) + f" --run {run}" * (not is_latest)
        command = f"urls{options}" if has_urls(self._db, ended) else ""
        name, total = f"{result.capitalize()} in run {run}", sum(tally.urls for tally in tallies)
        of_run = self.by_key[f"{result} {run}"] = PageList(name, total, command)
        for tally in tallies[:_CAUSES]:
            cause = tally.cause.text
            urls = found.get(cause) or [(tally.example, {})]
            entries = self._take(self._entry(url, cause, said, listed=False) for url, said in urls)
            key, name = f"{result} {run}: {cause}", f"{cause[:TITLE_LENGTH]}, in run {run}"
            self.by_key[key] = PageList(name, tally.urls, command, entries, in_menu=False)
            ever = PageList(f"{cause[:TITLE_LENGTH]}, in all runs", 0, "", in_menu=False)
            ever = self.by_key.setdefault(f"{result}: {cause}", ever)
            ever.total += tally.urls
            for whole in (of_run, ever):
                whole.parts.append(key)

    def _urls_by_cause(
        self, run: Run, result: Result, is_latest: bool
    ) -> dict[str, list[tuple[str, dict[str, Any]]]]:
        """Of earlier runs only the failures, and not who linked to them: that reads every page."""
        db = self._db
        found: dict[Any, list[tuple[str, dict[str, Any]]]] = defaultdict(list)
        if result is Result.FAILED and not is_latest:
            for met in sorted(met_urls(db, run, only_failed=True)):
                found[met.cause].append((met.url, {}))
        elif result is Result.FAILED:
            for url in list_urls(db, Selection(), failed=True).records:
                referrers = url["linked_from"]
                said = {"from": referrers[:_REFERRERS], "more": len(referrers[_REFERRERS:])}
                found[url["cause"]].append((url["url"], said))
            for urls in found.values():
                urls.sort(key=lambda each: -len(each[1]["from"]) - each[1]["more"])
        elif is_latest:
            for met in met_urls(db, run):
                if met.outcome == result and len(found[met.cause]) < _SKIPPED_URLS:
                    found[met.cause].append((met.url, {}))
        return found

    def _entry(self, url: str, title: str, said: dict[str, Any], listed: bool = True) -> Entry:
        line = self._map.line_of.get(url) if listed else None
        return (url, title[:TITLE_LENGTH], self._map.site_of(url)) if line is None else line, said

    def _take(self, entries: Iterable[Entry]) -> list[Entry]:
        taken, floor = [], self._left * (1 - _SHARE)
        for entry in entries:
            if (left := self._left - len(to_json(entry).encode()) - 1) < floor:
                break
            self._left = left
            taken.append(entry)
        return taken


def _passages(records: list[PageChange]) -> dict[str, Any]:
    """The records are one page's: its change, or one for each reason by which it was muted."""
    page, passages = records[0], [passage for record in records for passage in record.passages]
    if page.change in (Change.ADDED, Change.REMOVED):
        return {}
    texts = (excerpts(*passage, _CONTEXT, _PASSAGE_LENGTH) for passage in passages)
    diff = [list(_marked(*pair)) for pair in islice(texts, _PASSAGES)]
    notes = [f"Its {group} terms changed." for group in page.groups]
    notes += ["No HTML was kept to compare."] * (page.lacks_html and not diff)
    notes += [f"Muted as: {', '.join(str(each.reason) for each in records)}."] * bool(page.reason)
    return {"diff": diff, "more": len(passages) - len(diff), "note": " ".join(notes)}


def _marked(before: str | None, after: str | None) -> Iterator[list[str] | None]:
    """Each text in pieces, of which the second, fourth and so on are the words that differ."""
    found = edits(before or "", after or "")
    for text, spans in ((before, [e.old for e in found]), (after, [e.new for e in found])):
        cuts = [0, *(cut for span in spans for cut in (span.start, span.stop)), None]
        yield [text[start:stop] for start, stop in pairwise(cuts)] if text else None
