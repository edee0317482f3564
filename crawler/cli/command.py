"""The base classes of the commands: errors as one line, `--store`, and listing records."""

import argparse
import gc
import os
import re
import signal
import sys
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar, NoReturn

from scrapy.commands import ScrapyCommand
from scrapy.exceptions import UsageError

from sitevec.crawler.output.records import check_output, write_records
from sitevec.crawler.output.result import report_result
from sitevec.crawler.output.terminal import counted, hide_passwords, print_json, program, say
from sitevec.features.base.errors import InputError, SitevecError, StoreError
from sitevec.features.listings import Listing, Record
from sitevec.features.store.database import Database
from sitevec.features.store.locations import protect, store_location
from sitevec.features.upgrades.opening import open_database

_FEATURE_SETTING = re.compile("SITEVEC_(NOISE|DENSITY_THRESHOLD|STOP_WORDS|STEM|DIGITS|GROUPS)=")


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn what a user can cause into one line and an exit status."""
    try:
        yield
    except (InputError, UsageError) as error:
        fail(str(error), 2)
    except SitevecError as error:
        fail(str(error), 1, in_store=isinstance(error, StoreError))
    except BrokenPipeError:
        # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(0)
    except OSError as error:
        fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 1)
    except KeyboardInterrupt:
        say("interrupted")
        sys.exit(130)


def fail(message: str, status: int, *, in_store: bool = False) -> NoReturn:
    # A message may repeat a misplaced argument, such as a store's URL.
    message = hide_passwords(message)
    say(f"error: {message}")
    report_result(message, failed="store" if in_store else "command")
    sys.exit(status)


class _StoreOnce(argparse.Action):
    """argparse would keep the last of two values, and the user may have meant the first."""

    _is_given = False

    def __call__(self, parser: Any, namespace: Any, values: Any, option: Any = None) -> None:
        if self._is_given and values != getattr(namespace, self.dest):
            parser.error(f"{option} is given twice, and takes one value")
        self._is_given = True
        setattr(namespace, self.dest, values)


class PlainCommand(ScrapyCommand):
    """A command whose class docstring is its help, and whose errors are one line."""

    usage: ClassVar[str] = "[options]"

    def syntax(self) -> str:
        return self.usage

    def short_desc(self) -> str:
        return self.long_desc().splitlines()[0].rstrip(".")

    def long_desc(self) -> str:
        return self.__doc__ or ""

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        # Scrapy's own formatter takes any wrapped line that ends in a colon for a heading.
        parser.formatter_class = argparse.HelpFormatter
        parser.usage = (parser.usage or "").replace("scrapy", program(), 1)
        parser.error = lambda message: fail(message, 2)  # type: ignore[method-assign]
        parser.register("action", None, _StoreOnce)
        self.add_arguments(parser)

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        """Add the command's own arguments."""

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.settings is not None
        # Scrapy would write this file before the settings say where the store is.
        pidfile, opts.pidfile = opts.pidfile, None
        with plain_errors():
            super().process_options(args, opts)
            self.check_files(opts, [pidfile, opts.profile, self.settings["LOG_FILE"]])
            if pidfile:
                Path(pidfile).write_text(f"{os.getpid()}\n")

    def check_files(self, opts: argparse.Namespace, outputs: list[str | None]) -> None:
        """Refuse outputs that would harm a store or an input. A command adds its own of both."""
        assert self.settings is not None
        store = getattr(opts, "store", None) or self.settings["SITEVEC_STORE"]
        protect(outputs, store_location(store))


class StoreCommand(PlainCommand):
    """A command that works on a store and runs no spider.

    Scrapy imports every command to run any one, so `execute` itself imports what needs SciPy.
    """

    requires_crawler_process = False
    lists_things: ClassVar[bool] = False
    extracts: ClassVar[bool] = False

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        meaning = "SQLite path or postgresql:// URL (default: $SITEVEC_STORE, else sitevec.db)"
        parser.add_argument("--store", help=meaning)
        if self.lists_things:
            parser.add_argument("--json", action="store_true", help="print an object a line")

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        with plain_errors():
            if args:
                raise InputError(f"unknown argument {args[0]!r}; see --help")
            super().process_options(args, opts)
        if not self.extracts and (idle := list(filter(_FEATURE_SETTING.match, opts.set))):
            name = idle[0].partition("=")[0]
            say(f"warning: {name} has no effect here: `reextract` changes a store's features")
        assert self.settings is not None
        opts.store = opts.store or self.settings.get("SITEVEC_STORE")

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        # SIGTERM unwinds like Ctrl-C, so that half-written files are cleared away.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        gc.freeze()  # The collector need not walk what is imported, now or at the exit.
        with plain_errors():
            self.execute(opts)
            sys.stdout.flush()

    @abstractmethod
    def execute(self, opts: argparse.Namespace) -> None: ...


def add_selection(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("choosing pages").add_argument
    add("--run", metavar="N", type=int, help="the store as it stood after this run")
    add("--since", metavar="RUN", type=int, help="only pages seen in this run or a later one")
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
