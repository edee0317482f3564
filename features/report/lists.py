"""The pages and URLs behind the report's counts, with their diffs or the pages that link to them.

Lists are filled from the latest run backwards, and skipped URLs last, until their room is used up.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from operator import attrgetter
from typing import Any

from markupsafe import Markup

from sitevec.features.changes.alignment import edits
from sitevec.features.changes.records import NOISE, PageChange, RunChanges
from sitevec.features.listings.urls import list_urls
from sitevec.features.report.losses import ArchiveReadings, MissingPages, removal_reasons
from sitevec.features.report.page_map import PageMap
from sitevec.features.report.script_data import clip, size_of, to_json
from sitevec.features.selection import Selection
from sitevec.features.selection.duplicates import Duplicates
from sitevec.features.store.database import Database
from sitevec.features.store.pages import Change
from sitevec.features.store.runs import Run, find_run
from sitevec.features.store.set_aside import set_aside_in
from sitevec.features.store.status import RunStatus
from sitevec.features.store.urls import Result, Tally, has_urls, met_urls

LIST_BYTES = 2_000_000
SETS_SHOWN = 12
_SHARE = 0.25  # of the bytes that are left, for any one list
_PASSAGES, _PAGE_BYTES = 1000, 60_000  # of one page
_SKIPPED_URLS = 5000  # of each cause
_CAUSES = 300
_REFERRERS = 1000
_CONTEXT = 80  # characters on each side of a difference
_TEXT_LENGTH = 2000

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

    def __init__(
        self,
        db: Database,
        runs: Sequence[RunStatus],
        page_map: PageMap,
        duplicates: Sequence[Duplicates] = (),
        spare_bytes: int = 0,
    ) -> None:
        """The latest run comes first. `spare_bytes` are those that the table left unused."""
        self.by_key: dict[str, PageList] = {}
        self.missing: Counter[int] = Counter()  # pages, by run
        self._db, self._map, self._left = db, page_map, LIST_BYTES + spare_bytes
        readings = ArchiveReadings(db)
        for status in runs:
            run = status.run.id
            for change in (Change.CHANGED, Change.REMOVED, Change.ADDED):
                self._add_changes(run, change, status.changes[change])
            if missing := readings.missing_in(run):
                self._add_missing(run, missing)
            self._add_changes(run, NOISE, status.muted)
            self._add_set_aside(run, status.set_aside)
            self._add_causes(run, status.failed, status is runs[0])
        self._add_copies(duplicates)
        for status in runs:
            self._add_causes(status.run.id, status.skipped, status is runs[0])

    def json(self) -> Markup:
        return to_json({key: vars(each) for key, each in self.by_key.items()})

    def _add_changes(self, run: int, change: str, total: int) -> None:
        if not total:
            return
        pages = RunChanges(self._db, run).of_pages(only=change, terms=False)
        if change == Change.REMOVED:
            titles = {page.url: page.title for page in pages}
            reasons = removal_reasons(self._db, run, titles)
            entries = (self._entry(url, titles[url], {"note": reasons[url]}) for url in reasons)
        else:
            by_page = (list(records) for _, records in groupby(pages, attrgetter("url")))
            entries = (self._entry(p[0].url, p[0].title, _passages(p)) for p in by_page)
        name = f"{'Muted' if change == NOISE else change.capitalize()} in run {run}"
        command = f"changes --run {run}{' --all' * (change == NOISE)}"
        self.by_key[f"{change} {run}"] = PageList(name, total, command, self._take(entries))

    def _add_missing(self, run: int, missing: MissingPages) -> None:
        said = {"note": f"Not in the archive, which had it in run {missing.since}. Its row stays."}
        entries = self._take(self._entry(url, "", said) for url in missing.urls)
        self.missing[run] = len(missing.urls)
        name, command = f"Missing in run {run}", f"urls --run {missing.since}"
        self.by_key[f"missing {run}"] = PageList(name, len(missing.urls), command, entries)

    def _add_set_aside(self, run: int, total: int) -> None:
        if total:
            notes = (
                (
                    reply,
                    {"note": f"Set aside: {reply.cause}", "text": clip(reply.text, _TEXT_LENGTH)},
                )
                for reply in set_aside_in(self._db, run)
            )
            entries = (self._entry(r.url, r.title, said, listed=False) for r, said in notes)
            name, command = f"Set aside in run {run}", f"pages --set-aside --run {run}"
            self.by_key[f"aside {run}"] = PageList(name, total, command, self._take(entries))

    def _add_copies(self, sets: Sequence[Duplicates]) -> None:
        """One list for each set that the report shows, and one that has those and the rest."""

        def entries(of: Sequence[Duplicates]) -> list[Entry]:
            pairs = ((copy.url, found.url) for found in of for copy in found.copies)
            return self._take(self._entry(a, "", {"original": self._link(b)}) for a, b in pairs)

        parts = {
            f"copies {number}": PageList(
                f"Copies of {clip(found.url)}",
                len(found.copies),
                "duplicates",
                entries([found]),
                in_menu=False,
            )
            for number, found in enumerate(sets[:SETS_SHOWN])
        }
        if total := sum(len(found.copies) for found in sets):
            rest = entries(sets[SETS_SHOWN:])
            self.by_key["copies"] = PageList("Duplicates", total, "duplicates", rest, list(parts))
            self.by_key |= parts

    def _add_causes(self, run: int, tallies: list[Tally], is_latest: bool) -> None:
        """A cause whose URLs are not listed shows an example."""
        if not tallies:
            return
        result, ended = tallies[0].result, find_run(self._db, run)
        found = self._urls_by_cause(ended, result, is_latest)
        options = " --failed" * (result is Result.FAILED) + f" --run {run}" * (not is_latest)
        command = f"urls{options}" if has_urls(self._db, ended) else ""
        name, total = f"{result.capitalize()} in run {run}", sum(tally.urls for tally in tallies)
        of_run = self.by_key[f"{result} {run}"] = PageList(name, total, command)
        for tally in tallies[:_CAUSES]:
            cause = tally.cause.text
            key, name = f"{result} {run}: {cause}", f"{clip(cause)}, in run {run}"
            # The names of hundreds of causes in each run take room too.
            if self._left < (names := 4 * size_of(key + name)):
                break
            self._left -= names
            urls = found.get(cause) or [(tally.example, {})]
            entries = self._take(self._entry(url, cause, said, listed=False) for url, said in urls)
            self.by_key[key] = PageList(name, tally.urls, command, entries, in_menu=False)
            ever = PageList(f"{clip(cause)}, in all runs", 0, "urls --run N", in_menu=False)
            ever = self.by_key.setdefault(f"{result}: {cause}", ever)
            ever.total += tally.urls
            for whole in (of_run, ever):
                whole.parts.append(key)

    def _urls_by_cause(
        self, run: Run, result: Result, is_latest: bool
    ) -> dict[str, list[tuple[str, dict[str, Any]]]]:
        """Who linked to a failed URL is told only for the latest run: that reads every page."""
        db, is_failed = self._db, result is Result.FAILED
        found: dict[Any, list[tuple[str, dict[str, Any]]]] = defaultdict(list)
        if is_failed and is_latest:
            for url in list_urls(db, Selection(), failed=True).records:
                referrers = url["linked_from"]
                links = list(map(self._link, referrers[:_REFERRERS]))
                said = {"from": links, "more": len(referrers) - len(links)}
                found[url["cause"]].append((url["url"], said))
            for urls in found.values():
                urls.sort(key=lambda each: -len(each[1]["from"]) - each[1]["more"])
        else:
            for met in met_urls(db, run, only_failed=is_failed):
                if met.outcome == result and (is_failed or len(found[met.cause]) < _SKIPPED_URLS):
                    found[met.cause].append((met.url, {}))
            for urls in found.values():
                urls.sort(key=lambda each: each[0])
        return found

    def _link(self, url: str) -> int | str:
        return self._map.line_of.get(url, url)

    def _entry(self, url: str, title: str, said: dict[str, Any], listed: bool = True) -> Entry:
        line = self._map.line_of.get(url) if listed else None
        return (url, clip(title), self._map.site_of(url)) if line is None else line, said

    def _take(self, entries: Iterable[Entry]) -> list[Entry]:
        taken, floor = [], self._left * (1 - _SHARE)
        for entry in entries:
            if (left := self._left - size_of(to_json(entry))) < floor:
                break
            self._left = left
            taken.append(entry)
        return taken


def _passages(records: list[PageChange]) -> dict[str, Any]:
    """The records are one page's: its change, or one for each reason by which it was muted."""
    page, passages = (
        records[0],
        [each for record in records for each in record.passages if any(each)],
    )
    if page.change == Change.ADDED:
        return {}
    diff, room = [], _PAGE_BYTES
    for pair in (list(_marked(*passage)) for passage in passages[:_PASSAGES]):
        if (size := size_of(to_json(pair))) <= room:
            diff.append(pair)
            room -= size
    notes = [f"Its {group} terms changed." for group in page.groups]
    notes += ["No HTML was kept to compare."] * (page.lacks_html and not passages)
    notes += [f"Muted as: {', '.join(str(each.reason) for each in records)}."] * bool(page.reason)
    return {"diff": diff, "more": len(passages) - len(diff), "note": " ".join(notes)}


def _marked(before: str | None, after: str | None) -> Iterator[list[str] | None]:
    """Each text in pieces, of which the second, fourth and so on are the words that differ."""
    found = edits(before or "", after or "")
    for text, spans in ((before, [e.old for e in found]), (after, [e.new for e in found])):
        cuts = [0, *(cut for span in spans for cut in (span.start, span.stop)), None]
        pieces = [(text or "")[start:stop] for start, stop in pairwise(cuts)]
        for place in range(0, len(pieces), 2):
            pieces[place] = _context(pieces[place], place > 0 or not found, place < len(pieces) - 1)
        yield pieces if text else None


def _context(same: str, follows: bool, precedes: bool) -> str:
    """Of unchanged text, the words next to the difference that it follows or precedes."""
    head, tail = same[: _CONTEXT * follows], same[len(same) - _CONTEXT * precedes :]
    if len(same) <= _CONTEXT * (follows + precedes + 0.5):
        return same
    ends = head.rpartition(" ")[0] or head, "…", tail.partition(" ")[2] or tail
    return " ".join(filter(None, ends))
