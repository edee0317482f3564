import argparse
from collections.abc import Iterable

from sitevec.crawler.cli.command import ListingCommand
from sitevec.crawler.output.terminal import print_table, say
from sitevec.features.base.errors import InputError
from sitevec.features.listings import Listing, Record
from sitevec.features.store.database import Database


class Command(ListingCommand):
    """List the stored pages that are nearest to some, with the terms that they share."""

    usage = "URL [URL ...] [options]"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("urls", metavar="URL", nargs="+", help="a stored page")
        parser.add_argument(
            "--by", metavar="UNIT", help="page (default), seed, host, domain or site"
        )
        parser.add_argument("--top", metavar="N", type=int, default=10, help="default: 10")

    def listing(self, db: Database, opts: argparse.Namespace) -> Listing:
        from sitevec.features.listings.analyses import list_similar
        from sitevec.features.store.snapshot import read_snapshot

        if opts.top < 1:
            raise InputError(f"--top must be 1 or more, not {opts.top}")
        with read_snapshot(db) as snapshot:
            listing = list_similar(snapshot, opts.urls, opts.top, opts.by)
        if not listing.records:
            say(f"No other {opts.by or 'page'} shares a term with this one.")
        return listing

    def show(self, records: Iterable[Record]) -> None:
        rows = [(match["score"], match["url"], " ".join(match["shared"][:5])) for match in records]
        print_table(rows, ["score", "url", "shared"])
