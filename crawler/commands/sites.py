import argparse
from collections.abc import Iterable

from sitevec.crawler.cli.command import ListingCommand
from sitevec.crawler.output.terminal import print_table
from sitevec.features.listings import Listing, Record
from sitevec.features.store.database import Database


class Command(ListingCommand):
    """Group all stored pages into sites, by their features, links and folders."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--groups", metavar="A,B", help="feature groups (default: all)")

    def listing(self, db: Database, opts: argparse.Namespace) -> Listing:
        from sitevec.features.listings.analyses import list_sites
        from sitevec.features.store.snapshot import read_snapshot

        with read_snapshot(db) as snapshot:
            return list_sites(snapshot, opts.groups)

    def show(self, records: Iterable[Record]) -> None:
        rows = [
            (s["site"], s["size"], s["url"], ", ".join(s["why"]), " ".join(s["shared"][:3]))
            for s in records
        ]
        print_table(rows, ["site", "pages", "url", "why", "shared"])
