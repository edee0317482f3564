import argparse
import sys
from collections import Counter
from collections.abc import Iterable, Iterator

from sitevec.crawler.cli.command import OutputCommand
from sitevec.crawler.components.summary import hold_error
from sitevec.crawler.frontier.tables.holds import holds
from sitevec.crawler.output.records import write_csv
from sitevec.crawler.output.runs import page_lines
from sitevec.crawler.output.terminal import counted, printable, say
from sitevec.features.base.errors import InputError
from sitevec.features.changes.records import NOISE, PageChange, RunChanges, SiteChange, TermsByGroup
from sitevec.features.listings import Record
from sitevec.features.listings.changes import listing_of
from sitevec.features.store import causes
from sitevec.features.store.changes import muted_counts
from sitevec.features.store.runs import RunState, find_run
from sitevec.features.store.urls import Result, read_tallies
from sitevec.features.upgrades.opening import open_database

_CHANGED_STATUS = 3


class Command(OutputCommand):
    """List the pages that a run added, changed and removed, with the passages before and after."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument
        add("--run", type=int, metavar="N", help="the run (default: the latest)")
        add("--all", action="store_true", help="also the differences that were taken for noise")
        add("--csv", action="store_true", help="print CSV for a spreadsheet")
        add("--exit-code", action="store_true", help="end with status 3 if there is news")

    def execute(self, opts: argparse.Namespace) -> None:
        if opts.csv and (opts.json or opts.output):
            raise InputError(f"give {'--json' if opts.json else '-o'} or --csv, not both")
        self._counts: Counter[str] = Counter()
        self._without_html = 0
        with open_database(opts.store) as db, db.reading():
            run = find_run(db, opts.run)
            changes = RunChanges(db, run.id)
            sites, pages = changes.of_sites(), self._counted(changes.of_pages(noise=opts.all))
            listing = listing_of(sites, pages, opts.all)
            if opts.json or opts.output:
                self.write_for_programs(listing, opts)
            elif opts.csv:
                rows = (map(_flat(each).get, listing.columns) for each in listing.records)
                write_csv(sys.stdout, listing.columns, rows)
            else:
                _show(sites, pages)
                self._sum_up(run.id, len(sites), 0 if opts.all else muted_counts(db)[run.id])
            # No changes are no good news if pages could not be checked.
            failed = read_tallies(db, run.id, Result.FAILED)
            unchecked = sum(tally.urls for tally in failed if tally.cause not in causes.MISSING)
            held = holds(db, run.id)
        if self._without_html and (opts.json or opts.output or opts.csv):
            lacking = counted(self._without_html, "changed page")
            say(f"warning: no HTML was kept for {lacking}, so `diff` has at most the main text")
        if unchecked:
            say(f"warning: {counted(unchecked, 'URL')} could not be checked; see `status`")
        if held:
            say(f"warning: {hold_error(held)}")
        if run.state is not RunState.FINISHED:
            say(f"warning: run {run.id} did not finish, so it may have missed changes")
        if opts.exit_code and (self._counts or any(site.is_news for site in sites)):
            self.exitcode = _CHANGED_STATUS

    def _counted(self, changes: Iterable[PageChange]) -> Iterator[PageChange]:
        for page in changes:
            self._counts.update([page.change] if page.change != NOISE else [])
            self._without_html += page.lacks_html
            yield page

    def _sum_up(self, run: int, site_wide: int, muted: int) -> None:
        counts = sorted((self._counts + Counter({"site-wide": site_wide})).items())
        total = ", ".join(f"{number:,} {change}" for change, number in counts)
        sys.stdout.flush()
        say(f"Run {run}: {total or 'no changes'}.")
        if muted:
            say(f"The differences on {counted(muted, 'other page')} were muted; --all lists them.")


def _show(sites: Iterable[SiteChange], pages: Iterable[PageChange]) -> None:
    for site in sites:
        print(f"site     {printable(site.sentence)}")
    for page in pages:
        reason = f" ({page.reason})" if page.reason else ""
        print(f"{page.change:<8} {printable(page.url)}{reason}")
        for line in page_lines(page):
            print(f"         {printable(line)}")


def _flat(record: Record) -> Record:
    diff = " | ".join(f"{p['before'] or ''} → {p['after'] or ''}" for p in record["diff"] or ())
    return record | {name: _qualified(record[name]) for name in ("gained", "lost")} | {"diff": diff}


def _qualified(terms: TermsByGroup) -> str:
    return " ".join(f"{group}:{term}" for group in terms for term in terms[group])
