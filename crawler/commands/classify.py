import argparse
from collections.abc import Iterator
from typing import TYPE_CHECKING

from sitevec.crawler.cli.command import OutputCommand, add_selection
from sitevec.crawler.output.terminal import counted, print_table, printable, say, table
from sitevec.features.listings import Listing
from sitevec.features.store.locations import protect
from sitevec.features.upgrades.opening import open_database

if TYPE_CHECKING:
    from sitevec.features.labels.classification import Classification


class Command(OutputCommand):
    """Learn from the labelled pages or sites, and predict a label for all of them."""

    usage = "--label HEADING [options]"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument
        add("--label", metavar="HEADING", required=True, help="the column of labels to predict")
        add("--labels", metavar="FILE", help="a spreadsheet of URLs, in place of the seeds' labels")
        add("--by", metavar="UNIT", help="rows by page (default), seed, host, domain or site")
        add("--groups", metavar="A,B", help="default: title,body,boilerplate,url,link_word")
        add("--weighting", metavar="NAME", help="as for export (default: unit)")
        add_selection(parser)

    def check_files(self, opts: argparse.Namespace, outputs: list[str | None]) -> None:
        super().check_files(opts, outputs)
        protect([*outputs, opts.output], inputs=[opts.labels])

    def execute(self, opts: argparse.Namespace) -> None:
        from sitevec.features.labels.classification import classify
        from sitevec.features.selection.rows import ROW_FIELDS

        with open_database(opts.store) as db:
            result = classify(db, **vars(opts))
        summary = _summary(result, opts.by or "page")
        if opts.json or opts.output:
            types = {name: field.type for name, field in ROW_FIELDS.items()}
            types |= {"site": int, "pages": int, "confidence": float}
            types["labels"] = {heading: str for record in result for heading in record["labels"]}
            columns = {name: types.get(name, str) for name in result[0]}
            say(*summary)
            self.write_for_programs(Listing(columns, result), opts)
        else:
            names = ["confidence", "predicted", "label", "url"]
            surest_first = sorted(result, key=lambda record: -record["confidence"])
            print_table(([record[name] for name in names] for record in surest_first), names)
            print("", *map(printable, summary), sep="\n")


def _summary(result: "Classification", unit: str) -> Iterator[str]:
    labelled = sum(record["label"] is not None for record in result)
    apart = "that share sites" if result.held_out == "row" else f"that share no {result.held_out}"
    yield (
        f"Accuracy {result.accuracy:.2f} on {counted(labelled, f'labelled {unit}')}, in "
        f"{result.folds} folds {apart}; the commonest class has {result.baseline:.2f}."
    )
    yield ""
    rows = [(label, *found.values()) for label, found in result.confusion.items()]
    yield from table(rows, ["label \\ predicted", *result.confusion])
    yield ""
    rows = [(label, " ".join(terms)) for label, terms in result.terms.items()]
    yield from table(rows, ["class", "telling terms"])
