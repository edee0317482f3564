import argparse
import shlex
import time
from pathlib import Path
from typing import Any

from sitevec.crawler.cli.command import StoreCommand
from sitevec.crawler.commands import export as export_command
from sitevec.crawler.config.arguments import named_once
from sitevec.crawler.output.terminal import print_json, print_table, program, say, timestamp
from sitevec.features.base.errors import InputError

_HISTORY_SHOWN = 50


class Command(StoreCommand):
    """Add, list, remove and run recurring crawls."""

    usage = "add NAME | list [NAME] | remove NAME | run [--once]  [options]"
    lists_things = extracts = True

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("action", choices=("add", "list", "remove", "run"))
        parser.add_argument("name", nargs="?", metavar="NAME", help="with list: show its history")
        parser.add_argument(
            "--every", metavar="TIME", help="add: an interval in s, m, h or d, as 6h"
        )
        parser.add_argument(
            "--cron", metavar="LINE", help='add: cron\'s five fields, as "0 3 * * *"'
        )
        parser.add_argument(
            "--tz",
            metavar="ZONE",
            default="UTC",
            help="add: the time zone of --cron (default: UTC)",
        )
        parser.add_argument(
            "-a",
            dest="arguments",
            action="append",
            default=[],
            metavar="NAME=VALUE",
            help="add: an argument of the crawl",
        )
        parser.add_argument("--export", metavar="DIR", help="add: export there after each run")
        parser.add_argument(
            "--export-options",
            metavar="WORDS",
            default="",
            help='add: as "--weighting tfidf --min-df 2"',
        )
        parser.add_argument("--once", action="store_true", help="run: do what is due, then end")

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        # argparse leaves an optional positional over when an option comes before it.
        if args and opts.name is None and not args[0].startswith("-"):
            opts.name = args.pop(0)
        super().process_options(args, opts)

    def execute(self, opts: argparse.Namespace) -> None:
        if opts.action in ("add", "remove") and not opts.name:
            raise InputError(f"name the schedule: schedule {opts.action} NAME")
        if opts.action == "run" and opts.name:
            raise InputError("`schedule run` takes no name: it runs every schedule that is due")
        actions = {"add": self._add, "list": _list, "remove": _remove, "run": self._run}
        actions[opts.action](opts)

    def _add(self, opts: argparse.Namespace) -> None:
        from sitevec.crawler.schedules import schedule_table
        from sitevec.crawler.schedules.checks import check_schedule
        from sitevec.crawler.schedules.timing import Timing
        from sitevec.features.store.migrations import open_database

        assert self.settings is not None
        arguments, settings = (
            named_once(opts.arguments),
            dict(pair.split("=", 1) for pair in opts.set),
        )
        try:
            export = [opts.export, *shlex.split(opts.export_options)] if opts.export else []
        except ValueError:
            raise InputError("close every quote in --export-options") from None
        if opts.export_options and not opts.export:
            raise InputError("--export-options needs --export DIR")
        # A schedule crawls into the store that holds it.
        store = arguments.pop("store", opts.store)
        settings.pop("SITEVEC_STORE", None)
        timing = Timing(opts.every, opts.cron, opts.tz)
        spider = "archive" if "source" in arguments else "site"
        due_at = timing.first(time.time())
        schedule = schedule_table.Schedule(
            opts.name, timing, spider, arguments, settings, export, str(Path.cwd()), due_at
        )
        recipe = check_schedule(schedule, self.settings)
        if export:
            self._check_export(export, recipe.group_names)
        with open_database(store, create=True) as db:
            schedule_table.add(db, schedule)
        say(
            f"Added {opts.name}, {timing}, first due at {timestamp(due_at)}.",
            f"Next: {program()} schedule run{f' --store {shlex.quote(db.name)}' if store else ''}",
        )

    def _check_export(self, words: list[str], groups: tuple[str, ...]) -> None:
        from sitevec.features.groups import check_groups
        from sitevec.features.matrix.formats import writer_for

        command, parser = (
            export_command.Command(),
            argparse.ArgumentParser(conflict_handler="resolve"),
        )
        command.settings = self.settings
        command.add_options(parser)
        opts = parser.parse_args(words)
        opts.like = None  # That export may be yet to come.
        writer_for(opts.format)
        check_groups(export_command.options_of(opts).groups, groups)

    def _run(self, opts: argparse.Namespace) -> None:
        from sitevec.crawler.schedules.service import Service
        from sitevec.features.store.locations import absolute_location
        from sitevec.features.store.migrations import open_database

        with open_database(opts.store, write=True) as db:
            service = Service(db, absolute_location(opts.store))
            if opts.once:
                self.exitcode = 0 if service.run_once() else 1
            else:
                service.run_forever()


def _remove(opts: argparse.Namespace) -> None:
    from sitevec.crawler.schedules import schedule_table
    from sitevec.features.store.migrations import open_database

    with open_database(opts.store, write=True) as db:
        schedule_table.remove(db, opts.name)
    say(f"Removed {opts.name}. Its pages stay in the store.")


def _list(opts: argparse.Namespace) -> None:
    from sitevec.crawler.schedules.listing import history_records, schedule_records
    from sitevec.features.store.migrations import open_database

    with open_database(opts.store) as db, db.reading():
        records: list[dict[str, Any]] = (
            history_records(db, opts.name, _HISTORY_SHOWN) if opts.name else schedule_records(db)
        )
    if not records:
        say("It has not run yet." if opts.name else f"{db.name} has no schedules.")
    elif opts.json:
        for record in records:
            print_json(record)
    else:
        columns = [name for name in records[0] if name != "arguments"]
        print_table(([record[name] for name in columns] for record in records), columns)
