import argparse
from typing import Any

from sitevec.crawler.cli.command import StoreCommand
from sitevec.crawler.frontier.host_table import queued_total
from sitevec.crawler.output.problems import problem_lines
from sitevec.crawler.output.terminal import counted, print_json, print_table, printable, timestamp
from sitevec.features.store.migrations import open_database
from sitevec.features.store.pages import page_count
from sitevec.features.store.runs import find_run
from sitevec.features.store.status import RunStatus, run_statuses
from sitevec.features.store.vocabulary import terms_by_group

_RUNS_SHOWN = 10
_CHANGES = ("added", "changed", "removed")


class Command(StoreCommand):
    """Show a store's runs, pages, terms by group, and failures by cause."""

    lists_things = True

    def execute(self, opts: argparse.Namespace) -> None:
        with open_database(opts.store) as db, db.reading():
            queued = 0 if find_run(db, None).finished_at else queued_total(db)
            pages, terms, runs = page_count(db), terms_by_group(db), run_statuses(db)
        if opts.json:
            counts = {"pages": pages, "queued": queued, "terms": terms}
            print_json({"store": db.name, **counts, "runs": list(map(run_record, runs))})
        else:
            sizes = f"{counted(pages, 'page')}, {counted(sum(terms.values()), 'term')}"
            print(f"{printable(db.name)}: {sizes}{f', {queued:,} URLs queued' if queued else ''}\n")
            _show(runs, terms)


def run_record(status: RunStatus) -> dict[str, Any]:
    run, changes = status.run, {change.value: n for change, n in status.changes.items()}
    return {
        "run": run.id,
        "state": status.state,
        "started_at": timestamp(run.started_at),
        "finished_at": timestamp(run.finished_at),
        "pages": run.pages,
        **{change: changes.get(change, 0) for change in _CHANGES},
        "failed": {tally.cause.text: tally.urls for tally in status.failed},
        "skipped": {tally.cause.text: tally.urls for tally in status.skipped},
    }


def _show(runs: list[RunStatus], terms: dict[str, int]) -> None:
    columns = ("run", "state", "started_at", "pages", *_CHANGES)
    rows = ([*map(run_record(each).get, columns), each.failures] for each in runs[-_RUNS_SHOWN:])
    print_table(rows, (*columns, "failed"))
    if terms:
        print()
        print_table(terms.items(), ("group", "terms"))
    if problems := problem_lines(runs[-1].failed, None) + problem_lines(runs[-1].skipped, None):
        print(f"\nIn run {runs[-1].run.id}:", *problems, sep="\n")
