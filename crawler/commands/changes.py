import argparse
import sys
from collections import Counter
from collections.abc import Iterable, Iterator

from sitevec.crawler.cli.listing import OutputCommand
from sitevec.crawler.components.advice import hold_error
from sitevec.crawler.frontier.holds import holds
from sitevec.crawler.output.changes import page_lines, site_lines
from sitevec.crawler.output.records import write_csv
from sitevec.crawler.output.terminal import counted, printable, say
from sitevec.features.base.errors import InputError
from sitevec.features.listings import Listing
from sitevec.features.listings.changes import COLUMNS
from sitevec.features.store import causes
from sitevec.features.store.changes import PageChange, TermsByGroup, page_changes
from sitevec.features.store.database import Database
from sitevec.features.store.migrations import open_database
from sitevec.features.store.runs import RunState, find_run
from sitevec.features.store.site_changes import site_changes
from sitevec.features.store.tallies import Result, read_tallies

_CHANGED_STATUS = 3


class Command(OutputCommand):
    """List the pages that a run added, changed and removed, with the passages before and after."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument
        add("--run", type=int, metavar="N", help="the run (default: the latest)")
        add("--csv", action="store_true", help="print CSV for a spreadsheet")
        add("--exit-code", action="store_true", help="end with status 3 if any page is listed")

    def execute(self, opts: argparse.Namespace) -> None:
        if opts.csv and (opts.json or opts.output):
            raise InputError(f"give {'--json' if opts.json else '-o'} or --csv, not both")
        self._counts: Counter[str] = Counter()
        self._without_html = 0
        with open_database(opts.store) as db, db.reading():
            run = find_run(db, opts.run)
            changes = self._counted(page_changes(db, run.id))
            if opts.json or opts.output:
                self.write_for_programs(Listing(COLUMNS, map(PageChange.record, changes)), opts)
            elif opts.csv:
                write_csv(sys.stdout, COLUMNS, map(_csv_row, changes))
            else:
                self._show(db, run.id, changes)
            # No changes are no good news if pages could not be checked.
            failed = read_tallies(db, run.id, Result.FAILED)
            unchecked = sum(tally.urls for tally in failed if tally.cause not in causes.MISSING)
            held = holds(db, run.id)
        if self._without_html and (opts.json or opts.output or opts.csv):
            pages = counted(self._without_html, "changed page")
            say(f"warning: no HTML was kept for {pages}, so `diff` has at most the main text")
        if unchecked:
            say(f"warning: {counted(unchecked, 'URL')} could not be checked; see `status`")
        if held:
            say(f"warning: {hold_error(held)}")
        if run.state is not RunState.FINISHED:
            say(f"warning: run {run.id} did not finish, so it may have missed changes")
        if opts.exit_code and self._counts:
            self.exitcode = _CHANGED_STATUS

    def _counted(self, changes: Iterable[PageChange]) -> Iterator[PageChange]:
        for page in changes:
            self._counts[page.change] += 1
            self._without_html += page.lacks_html
            yield page

    def _show(self, db: Database, run: int, changes: Iterable[PageChange]) -> None:
        for line in site_lines(site_changes(db, run)):
            print(f"site     {printable(line)}")
        for page in changes:
            print(f"{page.change:<8} {printable(page.url)}")
            for line in page_lines(page):
                print(f"         {printable(line)}")
        total = ", ".join(f"{number:,} {change}" for change, number in sorted(self._counts.items()))
        sys.stdout.flush()
        say(f"Run {run}: {total or 'no changes'}.")


def _csv_row(page: PageChange) -> tuple[str, ...]:
    diff = " | ".join(f"{p['before'] or ''} → {p['after'] or ''}" for p in page.diff or ())
    return page.url, page.change, page.title, _qualified(page.gained), _qualified(page.lost), diff


def _qualified(terms: TermsByGroup) -> str:
    return " ".join(f"{group}:{term}" for group in terms for term in terms[group])
