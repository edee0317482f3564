import argparse
from collections.abc import Iterable

from sitevec.crawler.cli.command import ListingCommand
from sitevec.crawler.output.terminal import counted, printable
from sitevec.features.listings import Listing, Record
from sitevec.features.store.database import Database


class Command(ListingCommand):
    """List what became of each line of a run's seeds.

    A CSV file that -o writes can be given as seeds again, with its labels.
    """

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--run", metavar="N", type=int, help="this run, not the latest")
        parser.add_argument("--failed", action="store_true", help="only those that gave no page")

    def listing(self, db: Database, opts: argparse.Namespace) -> Listing:
        from sitevec.features.listings.seeds import list_seeds

        return list_seeds(db, opts.run, opts.failed)

    def show(self, records: Iterable[Record]) -> None:
        for each in records:
            target = f" -> {each['url']}" if each["url"] not in (None, each["cell"]) else ""
            pages = counted(each["pages"], "page") if each["pages"] else None
            remark = ", ".join(filter(None, (pages, each["cause"])))
            line = f"{each['line']:>5}  {each['outcome']:<10}{each['cell']}{target}"
            print(printable(f"{line}  ({remark})" if remark else line))
