import argparse

from sitevec.crawler.cli.command import StoreCommand
from sitevec.crawler.output.terminal import counted, say
from sitevec.features.upgrades.opening import open_database


class Command(StoreCommand):
    """Write one self-contained web page about the store, which opens offline."""

    usage = "FILE.html [options]"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE.html", help="the file to make or replace")

    def check_files(self, opts: argparse.Namespace, outputs: list[str | None]) -> None:
        super().check_files(opts, [*outputs, opts.file])

    def execute(self, opts: argparse.Namespace) -> None:
        from sitevec.features.report.render import write_report

        with open_database(opts.store) as db:
            pages = write_report(db, opts.file)
        say(f"Wrote {opts.file}, a report on {counted(pages, 'page')}: open it in a browser")
