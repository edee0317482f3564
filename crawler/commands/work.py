import argparse
import json
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sitevec.crawler.command import StoreCommand, plain_errors

_PARTING_SECONDS = 4


class Command(StoreCommand):
    """Add a worker to the crawl that is running on a store.

    It takes the run's arguments and settings from the store, and ends when the run does.
    """

    requires_crawler_process = True

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--supervised", action="store_true", help=argparse.SUPPRESS)

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        from sitevec.crawler.job import live_run
        from sitevec.crawler.sharing import inherit
        from sitevec.features.store.locations import store_location
        from sitevec.features.store.migrations import open_database

        super().process_options(args, opts)
        assert self.settings is not None
        if opts.supervised:
            orders = json.loads(sys.stdin.buffer.readline() or sys.exit(0))
            opts.store = orders["store"]
            self.settings.setdict(orders["settings"], "cmdline")
        opts.store = store_location(opts.store)
        with plain_errors(), _unless_over(opts), open_database(opts.store) as db:
            run = live_run(db)
            opts.spider = run.spider
            inherit(self.settings, {k: v for k, v in run.settings.items() if k != "FEEDS"})

    def execute(self, opts: argparse.Namespace) -> None:
        from sitevec.crawler.launch import launch_for
        from sitevec.crawler.terminal import say

        launch = launch_for(self, opts.spider)
        if opts.supervised:
            threading.Thread(target=_follow_parent, args=[launch.interrupt], daemon=True).start()
        else:
            say("Joining the live run; the process that started it shows the progress.")
        with _unless_over(opts):
            self.exitcode = launch.run({"_join": opts.store})


@contextmanager
def _unless_over(opts: argparse.Namespace) -> Iterator[None]:
    """A short run can be over before its last worker is up, which is no error."""
    from sitevec.crawler.job import NoLiveRun

    try:
        yield
    except NoLiveRun:
        if opts.supervised:
            sys.exit(0)
        raise


def _follow_parent(interrupt: Callable[[], None]) -> None:
    """The parent's end of stdin closes when it says stop, and also when it is killed."""
    while os.read(sys.stdin.fileno(), 4096):
        pass
    interrupt()
    time.sleep(_PARTING_SECONDS)
    os._exit(130)
