import argparse
from dataclasses import asdict

from sitevec.crawler.cli.command import StoreCommand
from sitevec.crawler.output.terminal import counted, print_json, printable, say
from sitevec.features.store.migrations import open_database


class Command(StoreCommand):
    """List the stored pages that are copies or near-copies of each other."""

    lists_things = True

    def execute(self, opts: argparse.Namespace) -> None:
        from sitevec.features.selection.duplicates import find_duplicates
        from sitevec.features.store.snapshot import read_snapshot

        with open_database(opts.store) as db, read_snapshot(db) as snapshot:
            found = find_duplicates(snapshot)
        for duplicates in found:
            if opts.json:
                print_json(asdict(duplicates))
                continue
            print(printable(duplicates.url))
            for copy in duplicates.copies:
                likeness = "exact" if copy.exact else f"{copy.score:.2f}"
                print(f"  {likeness:>5}  {printable(copy.url)}")
        copies = sum(len(duplicates.copies) for duplicates in found)
        say(f"{counted(copies, 'duplicate')} among {counted(len(snapshot.pages), 'page')}")
