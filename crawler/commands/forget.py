import argparse

from sitevec.crawler.cli.command import StoreCommand
from sitevec.crawler.output.terminal import counted, say
from sitevec.crawler.schedules.delivery import undelivered
from sitevec.crawler.schedules.schedule_table import Recipient, schedules
from sitevec.features.base.errors import InputError, StoreError
from sitevec.features.store.database import Database
from sitevec.features.store.postings import update_index
from sitevec.features.store.removal import forget_runs
from sitevec.features.store.runs import find_run, take_run_lock
from sitevec.features.upgrades.opening import open_database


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
            runs, versions = forget_runs(db, _runs_to_keep(db, min(opts.keep, 2**31)))
            forgotten = f"{counted(runs, 'run')} and {counted(versions, 'old page version')}"
            update_index(db)
            try:
                db.compact()
            except StoreError as error:
                cause = f"forgot {forgotten}, but the store did not shrink ({error})"
                raise StoreError(f"{cause}: the same command tries again") from None
        say(f"Forgot {forgotten}.")


def _runs_to_keep(db: Database, keep: int) -> int:
    """More than were asked for, if a schedule has yet to deliver the changes of an older one."""
    latest = find_run(db, None).id
    for schedule in schedules(db):
        runs = undelivered(db, schedule, Recipient.ATOM, Recipient.HOOK)
        if runs and (needed := latest - runs[0].id + 1) > keep:
            say(f"Keeping {needed} runs: {schedule.name} has yet to deliver run {runs[0].id}.")
            keep = needed
    return keep
