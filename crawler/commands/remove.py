import argparse
from collections.abc import Iterable

from sitevec.crawler.cli.command import ListingCommand, add_selection
from sitevec.crawler.output.terminal import counted, print_table, say
from sitevec.features.base.errors import InputError
from sitevec.features.listings import Listing, Record
from sitevec.features.store.database import Database
from sitevec.features.upgrades.opening import open_database


class Command(ListingCommand):
    """Erase pages from every run, and keep later crawls from storing them.

    Without --yes it only lists them.
    """

    usage = "--match REGEX [options]"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument
        add("--yes", action="store_true", help="erase them, which cannot be undone")
        add("--lift", action="store_true", help="let crawls store removed pages again")
        add_selection(parser)

    def execute(self, opts: argparse.Namespace) -> None:
        with open_database(opts.store, write=opts.yes or opts.lift) as db:
            if opts.lift:
                self._lift(db, opts)
                return
            listing = self.listing(db, opts)
        self.write(listing, opts)
        pages = len(list(listing.records))
        if not pages:
            say("No stored page matches.")
        elif opts.yes:
            say(f"Erased {counted(pages, 'page')}. Earlier exports, feeds and backups are not.")
        else:
            say(f"Nothing was changed. Add --yes to erase {counted(pages, 'page')} from every run.")

    def listing(self, db: Database, opts: argparse.Namespace) -> Listing:
        from sitevec.features.listings.removal import remove_pages
        from sitevec.features.selection import Selection

        return remove_pages(db, Selection.among(vars(opts)), opts.yes)

    def show(self, records: Iterable[Record]) -> None:
        rows = [(page["versions"], page["url"], page["title"]) for page in records]
        print_table(rows, ["versions", "url", "title"])

    def _lift(self, db: Database, opts: argparse.Namespace) -> None:
        from sitevec.features.store.removal import lift

        if any((opts.run, opts.since, opts.min_relevance, opts.unique, opts.json, opts.output)):
            raise InputError("--lift takes only --match")
        say(f"The next run may store {counted(lift(db, opts.match), 'removed page')} again.")
