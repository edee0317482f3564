import argparse
import csv
import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict

from sitevec.crawler.cli.command import StoreCommand
from sitevec.crawler.output.terminal import counted, print_json, printable, say, spreadsheet_safe
from sitevec.features.base.errors import InputError
from sitevec.features.store import causes
from sitevec.features.store.changes import PageChange, TermsByGroup, page_changes
from sitevec.features.store.migrations import open_database
from sitevec.features.store.runs import RunState, find_run
from sitevec.features.store.tallies import Result, read_tallies

_TERMS_SHOWN = 12
_MAX_CELL = 30_000  # a spreadsheet's cell holds 32,767 characters


class Command(StoreCommand):
    """List the pages that a run added, changed and removed, with the terms gained and lost."""

    lists_things = True

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--run", type=int, metavar="N", help="the run (default: the latest)")
        parser.add_argument("--csv", action="store_true", help="print CSV for a spreadsheet")

    def execute(self, opts: argparse.Namespace) -> None:
        if opts.json and opts.csv:
            raise InputError("give --json or --csv, not both")
        with open_database(opts.store) as db, db.reading():
            run = find_run(db, opts.run)
            changes = page_changes(db, run.id)
            if opts.json:
                for change in changes:
                    print_json(asdict(change))
            elif opts.csv:
                _write_csv(changes)
            else:
                _show(changes, run.id)
            # No changes are no good news if pages could not be checked.
            failed = read_tallies(db, run.id, Result.FAILED)
            unchecked = sum(tally.urls for tally in failed if tally.cause != causes.GONE)
        if unchecked:
            say(f"warning: {counted(unchecked, 'URL')} could not be checked; see `status`")
        if run.state is not RunState.FINISHED:
            say(f"warning: run {run.id} did not finish, so it may have missed changes")


def _write_csv(changes: Iterable[PageChange]) -> None:
    writer = csv.writer(sys.stdout)
    writer.writerow(["url", "change", "title", "gained", "lost"])
    for page in changes:
        cells = page.url, page.change, page.title, _qualified(page.gained), _qualified(page.lost)
        writer.writerow([spreadsheet_safe(printable(cell[:_MAX_CELL])) for cell in cells])


def _qualified(terms: TermsByGroup) -> str:
    return " ".join(f"{group}:{term}" for group in terms for term in terms[group])


def _show(changes: Iterable[PageChange], run: int) -> None:
    counts: Counter[str] = Counter()
    for page in changes:
        counts[page.change] += 1
        print(f"{page.change:<8} {printable(page.url)}")
        if page.change == "changed" and not (page.gained or page.lost):
            print("         in numbers, stop words, or the order or counts of its terms")
        for sign, terms in (("+", page.gained), ("-", page.lost)):
            # All of a new page's terms are gained, so its words say enough.
            for group in terms if page.change == "changed" else terms.keys() & {"body"}:
                more = len(terms[group]) - _TERMS_SHOWN
                shown = " ".join(terms[group][:_TERMS_SHOWN]) + (f" (+{more:,} more)" * (more > 0))
                print(f"         {sign} {group}: {printable(shown)}")
    total = ", ".join(f"{number:,} {change}" for change, number in sorted(counts.items()))
    sys.stdout.flush()
    say(f"Run {run}: {total or 'no changes'}.")
