import argparse
from collections.abc import Iterable

from sitevec.crawler.cli.command import ListingCommand
from sitevec.crawler.output.terminal import counted, print_table, say
from sitevec.features.listings import Listing, Record
from sitevec.features.store.database import Database


class Command(ListingCommand):
    """List the stored pages of one page's site, with the features that tie them together."""

    usage = "URL [options]"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("url", metavar="URL", help="a stored page")
        parser.add_argument("--groups", metavar="A,B", help="feature groups (default: all)")

    def listing(self, db: Database, opts: argparse.Namespace) -> Listing:
        from sitevec.features.listings.analyses import list_boundary
        from sitevec.features.store.snapshot import read_snapshot

        with read_snapshot(db) as snapshot:
            self._stored = len(snapshot.pages)
            return list_boundary(snapshot, opts.url, opts.groups)

    def show(self, records: Iterable[Record]) -> None:
        rows = [(page["score"], page["url"], " ".join(page["shared"][:3])) for page in records]
        print_table(rows, ["score", "url", "shared"])
        say(f"The site has {len(rows):,} of the store's {counted(self._stored, 'page')}.")
