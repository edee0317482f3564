import argparse
from collections.abc import Iterable

from sitevec.crawler.cli.command import ListingCommand
from sitevec.crawler.output.terminal import counted, printable, say
from sitevec.features.listings import Listing, Record
from sitevec.features.store.database import Database


class Command(ListingCommand):
    """List the stored pages that are copies or near-copies of each other."""

    def execute(self, opts: argparse.Namespace) -> None:
        super().execute(opts)
        say(self._total)

    def listing(self, db: Database, opts: argparse.Namespace) -> Listing:
        from sitevec.features.listings.analyses import list_duplicates
        from sitevec.features.store.snapshot import read_snapshot

        with read_snapshot(db) as snapshot:
            listing = list_duplicates(snapshot)
        copies = sum(len(duplicates["copies"]) for duplicates in listing.records)
        self._total = f"{counted(copies, 'duplicate')} among {counted(len(snapshot.pages), 'page')}"
        return listing

    def show(self, records: Iterable[Record]) -> None:
        for duplicates in records:
            print(printable(duplicates["url"]))
            for copy in duplicates["copies"]:
                likeness = "exact" if copy["exact"] else f"{copy['score']:.2f}"
                print(f"  {likeness:>5}  {printable(copy['url'])}")
