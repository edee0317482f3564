import argparse
from collections.abc import Iterable

from sitevec.crawler.cli.command import ListingCommand, add_selection
from sitevec.crawler.output.terminal import printable
from sitevec.features.listings import Listing, Record
from sitevec.features.store.database import Database


class Command(ListingCommand):
    """List the URLs that a run met, how each ended, and the pages that link to it."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--failed", action="store_true", help="only the failures")
        add_selection(parser)

    def listing(self, db: Database, opts: argparse.Namespace) -> Listing:
        from sitevec.features.listings.urls import list_urls
        from sitevec.features.selection import Selection

        return list_urls(db, Selection.among(vars(opts)), opts.failed)

    def show(self, records: Iterable[Record]) -> None:
        for met in records:
            target = f" -> {met['redirects_to']}" if met["redirects_to"] else ""
            cause = f"  ({met['cause']})" if met["cause"] else ""
            print(printable(f"{met['outcome']:<9}{met['url']}{target}{cause}"))
            for source in met["linked_from"] if met["outcome"] == "failed" else ():
                print(f"           linked from {printable(source)}")
