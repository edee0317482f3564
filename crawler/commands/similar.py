import argparse
from dataclasses import asdict

from sitevec.crawler.cli.command import StoreCommand
from sitevec.crawler.output.terminal import print_json, print_table, say
from sitevec.features.base.errors import InputError
from sitevec.features.store.migrations import open_database


class Command(StoreCommand):
    """List the stored pages that are nearest to one, with the terms that they share."""

    usage = "URL [options]"
    lists_things = True

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("url", metavar="URL", help="a stored page")
        parser.add_argument("--top", metavar="N", type=int, default=10, help="default: 10")

    def execute(self, opts: argparse.Namespace) -> None:
        from sitevec.features.analysis.similar import find_similar
        from sitevec.features.store.snapshot import read_snapshot

        if opts.top < 1:
            raise InputError(f"--top must be 1 or more, not {opts.top}")
        with open_database(opts.store) as db, read_snapshot(db) as snapshot:
            matches = find_similar(snapshot, opts.url, opts.top)
        if not matches:
            say("No other page shares a term with this one.")
        if opts.json:
            for match in matches:
                print_json(asdict(match))
        else:
            rows = [(match.score, match.url, " ".join(match.shared[:5])) for match in matches]
            print_table(rows, ["score", "url", "shared"])
