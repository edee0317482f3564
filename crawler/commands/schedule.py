import argparse
import shlex
import time
from pathlib import Path
from typing import Any

from sitevec.crawler.cli.command import PlainCommand, StoreCommand
from sitevec.crawler.commands import crawl as crawl_command
from sitevec.crawler.commands import export as export_command
from sitevec.crawler.config.arguments import named_once
from sitevec.crawler.config.secrets import VARIABLE
from sitevec.crawler.config.settings import check_outputs
from sitevec.crawler.output.terminal import print_json, print_table, program, say, timestamp
from sitevec.crawler.run.start import protect_crawl
from sitevec.crawler.schedules import schedule_table
from sitevec.crawler.schedules.checks import check_for_secrets, check_schedule
from sitevec.crawler.schedules.delivery import undelivered
from sitevec.crawler.schedules.schedule_table import Recipient, Schedule
from sitevec.crawler.schedules.service import Service
from sitevec.crawler.schedules.timing import Timing
from sitevec.features.base.errors import InputError
from sitevec.features.groups import check_groups
from sitevec.features.store.database import Database, Lock
from sitevec.features.store.locations import absolute_location, real_path
from sitevec.features.upgrades.opening import open_database

_HISTORY_SHOWN = 50


class Command(StoreCommand):
    """Add, list, remove and run recurring crawls."""

    usage = "add NAME | list [NAME] | remove NAME | run [--once]  [options]"
    lists_things = extracts = True

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument
        add("action", choices=("add", "list", "remove", "run"))
        add("name", nargs="?", metavar="NAME", help="with list: show its history")
        add("--once", action="store_true", help="with run: do what is due, then end")
        add = parser.add_argument_group("with add").add_argument
        add("--every", metavar="TIME", help="an interval in s, m, h or d, as 6h")
        add("--cron", metavar="LINE", help='cron\'s five fields, as "0 3 * * *"')
        add("--tz", metavar="ZONE", default="UTC", help="the time zone of --cron (default: UTC)")
        add("-a", action="append", default=[], metavar="NAME=VALUE", help="a crawl argument")
        add("--export", metavar="DIR", help="export there after each run")
        add("--export-options", metavar="WORDS", default="", help='as "--weighting tfidf"')
        add("--on-change", metavar="COMMAND", help="give it each run's changes, as JSON lines")
        add("--atom", metavar="FILE", help="keep an Atom feed of the latest changes there")
        add("-o", action="append", default=[], metavar="FILE", help="add each run's items to it")
        add(
            "-O", action="append", default=[], metavar="FILE", help="write each run's items over it"
        )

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
        assert self.settings is not None
        arguments, settings = named_once(opts.a), dict(pair.split("=", 1) for pair in opts.set)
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
        folder = str(Path.cwd())
        outputs = [f"--output={n}" for n in opts.o] + [f"--overwrite-output={n}" for n in opts.O]
        atom = opts.atom
        if atom and not VARIABLE.search(atom):
            atom = str(real_path(atom))
        schedule = Schedule(
            *(opts.name, timing, spider, arguments, settings, export, folder, due_at),
            *(opts.on_change, atom, outputs),
        )
        check_for_secrets(schedule)
        # Only the service's environment says what the others are, so its crawl checks them.
        if outputs := [each for each in outputs if not VARIABLE.search(each)]:
            crawl = crawl_command.Command()
            crawl.process_options([], self._parse(crawl, outputs))
            check_outputs(self.settings)
        protect_crawl(self.settings, {**arguments, "store": store}, [opts.atom])
        recipe = check_schedule(schedule, self.settings)
        if export:
            self._check_export(export, recipe.group_names)
        with open_database(store, create=True) as db:
            schedule_table.add(db, schedule)
        say(
            f"Added {opts.name}, {timing}, first due at {timestamp(due_at)}.",
            f"Next: {program()} schedule run{f' --store {shlex.quote(db.name)}' if store else ''}",
        )

    def _parse(self, command: PlainCommand, words: list[str]) -> argparse.Namespace:
        parser = argparse.ArgumentParser(conflict_handler="resolve")
        command.settings = self.settings
        command.add_options(parser)
        return parser.parse_args(words)

    def _check_export(self, words: list[str], groups: tuple[str, ...]) -> None:
        from sitevec.features.matrix.derived import DERIVED_GROUPS
        from sitevec.features.matrix.formats import writer_for

        opts = self._parse(export_command.Command(), words)
        opts.like = None  # That export may be yet to come.
        writer_for(opts.format)
        check_groups(export_command.options_of(opts).groups, (*groups, *DERIVED_GROUPS))

    def _run(self, opts: argparse.Namespace) -> None:
        with open_database(opts.store, write=True) as db:
            service = Service(db, absolute_location(opts.store))
            if opts.once:
                self.exitcode = 0 if service.run_once() else 1
            else:
                service.run_forever()


def _remove(opts: argparse.Namespace) -> None:
    with open_database(opts.store, write=True) as db:
        named = (each for each in schedule_table.schedules(db) if each.name == opts.name)
        runs = [str(run.id) for each in named for run in undelivered(db, each, Recipient.HOOK)]
        schedule_table.remove(db, opts.name)
    say(f"Removed {opts.name}. Its pages stay in the store.")
    if runs:
        say(f"warning: its hook never got run {', '.join(runs)}: see {program()} changes --run N")


def _list(opts: argparse.Namespace) -> None:
    with open_database(opts.store) as db, db.reading():
        records = _history(db, opts.name, _HISTORY_SHOWN) if opts.name else _overview(db)
    if not records:
        say("It has not run yet." if opts.name else f"{db.name} has no schedules.")
    elif opts.json:
        for record in records:
            print_json(record)
    else:
        columns = [name for name in records[0] if name != "arguments"]
        print_table(([record[name] for name in columns] for record in records), columns)


def _overview(db: Database) -> list[dict[str, Any]]:
    records = []
    for schedule in schedule_table.schedules(db):
        last = next(iter(_history(db, schedule.name, 1)), {})
        records.append(
            {
                "name": schedule.name,
                "when": str(schedule.timing),
                "next": timestamp(schedule.due_at),
                "last": last.get("started_at"),
                "result": last.get("result"),
                "undelivered": len(undelivered(db, schedule, *Recipient)),
                "detail": last.get("detail"),
                "arguments": schedule.arguments,
            }
        )
    return records


def _history(db: Database, name: str, count: int) -> list[dict[str, Any]]:
    open_ended = "running" if db.is_held(Lock.SCHEDULE) else "interrupted"
    return [
        {
            "started_at": timestamp(attempt.started_at),
            "finished_at": timestamp(attempt.finished_at),
            "result": attempt.result or open_ended,
            "detail": attempt.detail,
        }
        for attempt in schedule_table.history(db, name, count)
    ]
