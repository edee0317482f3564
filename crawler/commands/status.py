import argparse

from sitevec.crawler.cli.command import StoreCommand
from sitevec.crawler.frontier.tables.url_table import count_queued
from sitevec.crawler.output.runs import problem_lines, run_record
from sitevec.crawler.output.terminal import counted, print_json, print_table, printable
from sitevec.features.store.pages import Change, page_count
from sitevec.features.store.runs import find_run
from sitevec.features.store.status import RunStatus, run_statuses
from sitevec.features.store.vocabulary import terms_by_group
from sitevec.features.upgrades.opening import open_database

_RUNS_SHOWN = 10


class Command(StoreCommand):
    """Show a store's runs, pages, terms by group, and failures by cause."""

    lists_things = True

    def execute(self, opts: argparse.Namespace) -> None:
        with open_database(opts.store) as db, db.reading():
            queued = 0 if find_run(db, None).finished_at else count_queued(db)
            pages, terms, runs = page_count(db), terms_by_group(db), run_statuses(db)
        if opts.json:
            counts = {"pages": pages, "queued": queued, "terms": terms}
            print_json({"store": db.name, **counts, "runs": list(map(run_record, runs))})
        else:
            sizes = f"{counted(pages, 'page')}, {counted(sum(terms.values()), 'term')}"
            print(f"{printable(db.name)}: {sizes}{f', {queued:,} URLs queued' if queued else ''}\n")
            _show(runs, terms)


def _show(runs: list[RunStatus], terms: dict[str, int]) -> None:
    columns = ("run", "state", "started_at", "pages", *map(str, Change))
    rows = ([*map(run_record(each).get, columns), each.failures] for each in runs[-_RUNS_SHOWN:])
    print_table(rows, (*columns, "failed"))
    if terms:
        print()
        print_table(terms.items(), ("group", "terms"))
    if problems := problem_lines(runs[-1].failed, None) + problem_lines(runs[-1].skipped, None):
        print(f"\nIn run {runs[-1].run.id}:", *problems, sep="\n")
