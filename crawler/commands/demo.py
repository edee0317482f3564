import argparse
from pathlib import Path

from sitevec.crawler.cli.command import PlainCommand, plain_errors
from sitevec.features.base.errors import InputError


class Command(PlainCommand):
    """Try it all offline: serve a small example web, crawl it, export it and make a report."""

    usage = "[FOLDER]"
    requires_crawler_process = False

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        meaning = "where to work (default: sitevec-demo)"
        parser.add_argument("folder", nargs="?", default="sitevec-demo", help=meaning)

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from sitevec.crawler.cli.demo import give_tour

        with plain_errors():
            if args:
                raise InputError(f"unknown argument {args[0]!r}; see --help")
            give_tour(Path(opts.folder))
