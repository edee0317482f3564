import argparse
from typing import TYPE_CHECKING, Any

from sitevec.crawler.cli.command import StoreCommand
from sitevec.crawler.output.terminal import counted, print_json, print_table, printable, timestamp

if TYPE_CHECKING:
    from sitevec.features.store.status import RunStatus, Status

_RUNS_SHOWN = 10
_CHANGES = ("added", "changed", "removed")


class Command(StoreCommand):
    """Show a store's runs, pages, terms by group, and failures by cause."""

    lists_things = True

    def execute(self, opts: argparse.Namespace) -> None:
        from sitevec.features.store.migrations import open_database
        from sitevec.features.store.status import read_status

        with open_database(opts.store) as db:
            status = read_status(db)
        if opts.json:
            counts = {"pages": status.pages, "queued": status.queued, "terms": status.terms}
            print_json({"store": db.name, **counts, "runs": list(map(_record, status.runs))})
        else:
            _show(db.name, status)


def _record(status: "RunStatus") -> dict[str, Any]:
    run, changes = status.run, {change.value: n for change, n in status.changes.items()}
    return {
        "run": run.id,
        "state": status.state,
        "started_at": timestamp(run.started_at),
        "finished_at": timestamp(run.finished_at),
        "pages": run.pages,
        **{change: changes.get(change, 0) for change in _CHANGES},
        "failed": status.causes("failed"),
        "skipped": status.causes("skipped"),
    }


def _show(name: str, status: "Status") -> None:
    from sitevec.crawler.run.summary import problem_lines

    queued = f", {status.queued:,} URLs queued" if status.queued else ""
    terms = counted(sum(status.terms.values()), "term")
    print(f"{printable(name)}: {counted(status.pages, 'page')}, {terms}{queued}\n")
    columns = ("run", "state", "started_at", "pages", *_CHANGES)
    records = map(_record, status.runs[-_RUNS_SHOWN:])
    rows = ([*map(each.get, columns), sum(each["failed"].values())] for each in records)
    print_table(rows, (*columns, "failed"))
    if status.terms:
        print()
        print_table(status.terms.items(), ("group", "terms"))
    if problems := problem_lines(status.runs[-1].tallies, most=None):
        print(f"\nIn run {status.runs[-1].run.id}:", *problems, sep="\n")
