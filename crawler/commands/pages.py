import argparse
from collections.abc import Iterable

from sitevec.crawler.cli.command import ListingCommand, add_selection
from sitevec.crawler.output.terminal import json_line, printable
from sitevec.features.listings import Listing, Record
from sitevec.features.store.database import Database


class Command(ListingCommand):
    """List the stored pages with their text."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        meaning = (
            "keys of an export's rows, text, markdown, metadata, groups or html"
            " (default: those keys and text)"
        )
        parser.add_argument("--fields", metavar="A,B", help=meaning)
        meaning = "list instead the replies that the run took for stand-ins, with their cause"
        parser.add_argument("--set-aside", action="store_true", help=meaning)
        add_selection(parser)

    def listing(self, db: Database, opts: argparse.Namespace) -> Listing:
        from sitevec.features.listings.pages import list_pages
        from sitevec.features.listings.set_aside import list_set_aside
        from sitevec.features.selection import Selection

        listing = list_set_aside if opts.set_aside else list_pages
        return listing(db, Selection.among(vars(opts)), opts.fields)

    def show(self, records: Iterable[Record]) -> None:
        for record in records:
            for name, value in record.items():
                text = printable(value, lines=True) if isinstance(value, str) else json_line(value)
                if len(record) == 1:
                    print("" if value is None else text)
                elif value or value == 0:
                    print(f"{name}:", text.replace("\n", "\n  "))
            if len(record) > 1:
                print()
