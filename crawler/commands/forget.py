import argparse

from sitevec.crawler.cli.command import StoreCommand
from sitevec.crawler.output.terminal import counted, say
from sitevec.features.base.errors import InputError, StoreError
from sitevec.features.store.forgetting import forget_runs
from sitevec.features.store.migrations import open_database
from sitevec.features.store.runs import take_run_lock


class Command(StoreCommand):
    """Drop old runs and the page versions that only they had.

    The current pages and every term's id stay.
    """

    usage = "--keep N [options]"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--keep", type=int, metavar="N", help="how many recent runs stay")

    def execute(self, opts: argparse.Namespace) -> None:
        if opts.keep is None or opts.keep < 1:
            raise InputError("say how many of the latest runs to keep, at least one: --keep N")
        with open_database(opts.store, write=True) as db:
            take_run_lock(db)
            runs, versions = forget_runs(db, min(opts.keep, 2**31))
            forgotten = f"{counted(runs, 'run')} and {counted(versions, 'old page version')}"
            try:
                db.compact()
            except StoreError as error:
                cause = f"forgot {forgotten}, but the store did not shrink ({error})"
                raise StoreError(f"{cause}: the same command tries again") from None
        say(f"Forgot {forgotten}.")
