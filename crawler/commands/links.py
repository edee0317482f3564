import argparse
from collections.abc import Iterable

from sitevec.crawler.cli.command import ListingCommand, add_selection
from sitevec.crawler.output.terminal import printable
from sitevec.features.listings import Listing, Record
from sitevec.features.store.database import Database


class Command(ListingCommand):
    """List the links of the stored pages, after known redirects."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add_selection(parser)

    def listing(self, db: Database, opts: argparse.Namespace) -> Listing:
        from sitevec.features.listings.urls import list_links
        from sitevec.features.selection import Selection

        return list_links(db, Selection.among(vars(opts)))

    def show(self, records: Iterable[Record]) -> None:
        for link in records:
            print(printable(f"{link['source']} {link['target']}"))
