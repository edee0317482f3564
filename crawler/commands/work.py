import argparse
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from sitevec.crawler.cli.command import StoreCommand, plain_errors
from sitevec.crawler.cli.launch import Launch
from sitevec.crawler.config.secrets import inherit
from sitevec.crawler.output.terminal import say
from sitevec.crawler.run.start import NoLiveRun, live_run
from sitevec.features.store.locations import store_location
from sitevec.features.upgrades.opening import open_database


class Command(StoreCommand):
    """Add a worker to the crawl that is running on a store.

    It takes the run's arguments and settings from the store, and ends when the run does.
    """

    requires_crawler_process = extracts = True

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--supervised", action="store_true", help=argparse.SUPPRESS)

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        assert self.settings is not None
        if opts.supervised:
            config = json.loads(sys.stdin.buffer.readline() or sys.exit(0))
            opts.store = config["store"]
            self.settings.setdict(config["settings"], "cmdline")
        opts.store = store_location(opts.store)
        with plain_errors(), _unless_over(opts), open_database(opts.store) as db:
            run = live_run(db)
            opts.spider = run.spider
            inherit(self.settings, {k: v for k, v in run.settings.items() if k != "FEEDS"})

    def execute(self, opts: argparse.Namespace) -> None:
        if not opts.supervised:
            say("Joining the live run; the process that started it shows the progress.")
        launch = Launch(self.crawler_process, opts.spider)
        with _unless_over(opts):
            self.exitcode = launch.run({"_join": opts.store}, opts.supervised)


@contextmanager
def _unless_over(opts: argparse.Namespace) -> Iterator[None]:
    """A short run can be over before its last worker is up, which is no error."""
    try:
        yield
    except NoLiveRun:
        if opts.supervised:
            sys.exit(0)
        raise
