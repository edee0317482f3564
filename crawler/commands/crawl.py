import argparse
import json
import logging
import sys

from scrapy.commands import crawl

from sitevec.crawler.cli.command import PlainCommand, plain_errors
from sitevec.crawler.cli.launch import Launch
from sitevec.crawler.config.arguments import (
    ARCHIVE_ARGUMENTS,
    SITE_ARGUMENTS,
    describe,
    named_once,
    suggestion,
)
from sitevec.crawler.config.settings import check_writable
from sitevec.crawler.frontier.job import Job
from sitevec.crawler.output.result import report_result
from sitevec.crawler.output.runs import run_record
from sitevec.crawler.run.start import protect_crawl
from sitevec.crawler.spiders.base import FrontierSpider
from sitevec.features.base.errors import InputError
from sitevec.features.store.status import run_statuses
from sitevec.features.upgrades.opening import open_database


class Command(PlainCommand, crawl.Command):
    """Crawl from seed URLs (site), or read saved pages (archive)."""

    usage = "site|archive -a NAME=VALUE ... [options]"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--supervised", action="store_true", help=argparse.SUPPRESS)
        # From `sitevec.crawler.crawl()`: -a and -s come on stdin, and the run's record goes back.
        parser.add_argument("--piped", action="store_true", help=argparse.SUPPRESS)
        parser.formatter_class = argparse.RawDescriptionHelpFormatter
        parser.description = (
            f"arguments of `crawl site`, each as -a NAME=VALUE:\n{describe(SITE_ARGUMENTS)}\n\n"
            f"arguments of `crawl archive`:\n{describe(ARCHIVE_ARGUMENTS)}"
        )

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.settings is not None
        if opts.piped:
            given = json.loads(sys.stdin.buffer.readline() or sys.exit(130))
            opts.spargs = given["arguments"]
            self.settings.setdict(given["settings"], "cmdline")
        with plain_errors():
            named_once(opts.spargs)
            super().process_options(args, opts)
            level = self.settings["LOG_LEVEL"]
            if isinstance(level, str) and level not in logging.getLevelNamesMapping():
                raise InputError(f"the log level is DEBUG, INFO, WARNING or ERROR, not {level!r}")
            if self.settings["LOG_FILE"]:
                check_writable(self.settings["LOG_FILE"])

    def check_files(self, opts: argparse.Namespace, outputs: list[str | None]) -> None:
        """The spider checks its own outputs, but only after Scrapy has opened the log."""
        assert self.settings is not None
        protect_crawl(self.settings, opts.spargs, outputs)

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.crawler_process is not None
        spiders = self.crawler_process.spider_loader
        with plain_errors():
            if not args:
                raise InputError("name the spider, as in: crawl site -a seeds=URL")
            if len(args) > 1:
                name = args[1].removeprefix("--").partition("=")[0].replace("-", "_")
                form = name if name in (*SITE_ARGUMENTS, *ARCHIVE_ARGUMENTS) else "NAME"
                raise InputError(f"unexpected {args[1]!r}: arguments are given as -a {form}=VALUE")
            if args[0] not in spiders.list():
                raise InputError(f"unknown spider {args[0]!r}{suggestion(args[0], spiders.list())}")
            if issubclass(spiders.load(args[0]), FrontierSpider):
                launch = Launch(self.crawler_process, args[0])
                self.exitcode = launch.run(opts.spargs | {"_by_command": True}, opts.supervised)
                if opts.piped and launch.job:
                    _report_record(launch.job)
            else:
                super().run(args, opts)


def _report_record(job: Job) -> None:
    with open_database(job.location) as db, db.reading():
        (status,) = (each for each in run_statuses(db) if each.run.id == job.run)
    report_result(record=run_record(status))
