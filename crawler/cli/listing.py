"""The base of the commands that list records: for people, as JSON lines, or into a file."""

import argparse
from abc import abstractmethod
from collections.abc import Iterable

from sitevec.crawler.cli.command import StoreCommand
from sitevec.crawler.output.records import check_output, write_records
from sitevec.crawler.output.terminal import counted, print_json, say
from sitevec.features.base.errors import InputError
from sitevec.features.listings import Listing, Record
from sitevec.features.store.database import Database
from sitevec.features.upgrades.opening import open_database


def add_selection(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("choosing pages").add_argument
    add("--run", metavar="N", type=int, help="the store as it stood after this run")
    add("--match", metavar="REGEX", help="only pages with this in their URL")
    add("--min-relevance", metavar="X", type=float, help="drop pages that are less on topic")
    add("--unique", action="store_true", help="drop copies and near-copies")


class OutputCommand(StoreCommand):
    """A command that takes `--json` and `-o`."""

    lists_things = True

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("-o", "--output", metavar="FILE", help="write .jsonl, .csv or .parquet")

    def check_files(self, opts: argparse.Namespace, outputs: list[str | None]) -> None:
        super().check_files(opts, [*outputs, opts.output])
        if opts.output is not None:
            if opts.json:
                raise InputError("give --json or -o, not both")
            check_output(opts.output)

    def write_for_programs(self, listing: Listing, opts: argparse.Namespace) -> None:
        if opts.output:
            say(f"Wrote {opts.output}: {counted(write_records(listing, opts.output), 'record')}")
        else:
            for record in listing.records:
                print_json(record)


class ListingCommand(OutputCommand):
    def execute(self, opts: argparse.Namespace) -> None:
        with open_database(opts.store) as db, db.reading():
            self.write(self.listing(db, opts), opts)

    def write(self, listing: Listing, opts: argparse.Namespace) -> None:
        if opts.output or opts.json:
            self.write_for_programs(listing, opts)
        else:
            self.show(listing.records)

    @abstractmethod
    def listing(self, db: Database, opts: argparse.Namespace) -> Listing: ...

    @abstractmethod
    def show(self, records: Iterable[Record]) -> None:
        """Print the records for people."""
