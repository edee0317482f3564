import argparse
from collections.abc import Iterable

from sitevec.crawler.cli.command import ListingCommand
from sitevec.crawler.output.terminal import counted, print_table, say
from sitevec.features.listings import Listing, Record
from sitevec.features.store.database import Database
from sitevec.features.upgrades.opening import open_database


class Command(ListingCommand):
    """Make pages of replies that were set aside as stand-ins.

    It uses no network, is a run of its own, and is remembered by later crawls.
    `pages --set-aside` lists the replies.
    """

    usage = "--match REGEX [options]"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--match", metavar="REGEX", help="the replies with this in their URL")

    def execute(self, opts: argparse.Namespace) -> None:
        with open_database(opts.store, write=True) as db:
            listing = self.listing(db, opts)
        self.write(listing, opts)
        stored = [record["stored"] for record in listing.records]
        if not stored:
            say("Nothing that the latest run set aside matches.")
        if any(stored):
            say(f"Accepted {counted(sum(stored), 'page')}. The next crawl follows their links.")
        if later := stored.count(False):
            say(f"The next crawl accepts {counted(later, 'URL')} whose HTML was not kept.")

    def listing(self, db: Database, opts: argparse.Namespace) -> Listing:
        from sitevec.features.listings.set_aside import accept

        return accept(db, opts.match)

    def show(self, records: Iterable[Record]) -> None:
        if rows := [(each["url"], each["cause"], each["title"]) for each in records]:
            print_table(rows, ["url", "was taken for", "title"])
