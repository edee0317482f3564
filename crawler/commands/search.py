import argparse
from collections.abc import Iterable

from sitevec.crawler.cli.command import ListingCommand, add_selection
from sitevec.crawler.output.terminal import printable, say
from sitevec.features.listings import Listing, Record
from sitevec.features.store.database import Database


class Command(ListingCommand):
    """List the stored pages that best match some words."""

    usage = "WORDS [options]"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("words", metavar="WORDS", nargs="+", help="a page needs any one")
        parser.add_argument("--top", metavar="N", type=int, default=10, help="default: 10")
        add_selection(parser)

    def listing(self, db: Database, opts: argparse.Namespace) -> Listing:
        from sitevec.features.listings.search import list_hits
        from sitevec.features.selection import Selection

        return list_hits(db, Selection.among(vars(opts)), " ".join(opts.words), opts.top)

    def show(self, records: Iterable[Record]) -> None:
        hits = list(records)
        if not hits:
            say("No page was found.")
        for hit in hits:
            print(f"{hit['score']:5.2f}  {printable(hit['url'])}")
            for line in filter(None, (hit["title"], hit["snippet"])):
                print(f"       {printable(line)}")
