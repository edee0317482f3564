"""Checking a schedule when it is added, not at three in the morning."""

import argparse
import re
from pathlib import Path

from scrapy.settings import Settings

from sitevec.crawler.commands.export import Command as Export
from sitevec.crawler.commands.export import options_of
from sitevec.crawler.config.arguments import ARCHIVE_ARGUMENTS, SITE_ARGUMENTS, Arguments
from sitevec.crawler.config.settings import apply_preset, check_settings, recipe_from
from sitevec.crawler.config.sharing import holds_secret
from sitevec.crawler.download.web import check_web
from sitevec.crawler.schedules.schedule_table import Schedule
from sitevec.crawler.web.seeds import read_seeds
from sitevec.features.base.errors import InputError
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.groups import check_groups
from sitevec.features.matrix.formats import writer_for


def check_schedule(schedule: Schedule, settings: Settings) -> None:
    if not re.fullmatch(r"\w[\w.-]{0,99}", schedule.name):
        raise InputError(f"a schedule's name is letters, digits, _ . and -, not {schedule.name!r}")
    accepted = SITE_ARGUMENTS if schedule.spider == "site" else ARCHIVE_ARGUMENTS
    arguments = Arguments.parse(schedule.arguments, accepted)
    if not (arguments.seeds or arguments.source):
        raise InputError("no seeds: add -a seeds=URL, or -a seeds=FILE")
    apply_preset(settings, settings["SITEVEC_PRESET"])
    check_settings(settings)
    check_web(settings, arguments)
    recipe = recipe_from(settings)
    seeds = read_seeds(arguments.seeds) if arguments.seeds else []
    # A seed file is read anew for each run, and so is not stored.
    if any(seed.login for seed in seeds) and not _is_file(arguments.seeds or ""):
        raise _secret("a seed")
    for name, value in [*schedule.settings.items(), ("dask", arguments.dask)]:
        if holds_secret(name, value):
            raise _secret(name)
    if schedule.export:
        _check_export(schedule.export, settings, recipe)


def _check_export(words: list[str], settings: Settings, recipe: Recipe) -> None:
    export, parser = Export(), argparse.ArgumentParser(conflict_handler="resolve")
    export.settings = settings
    export.add_options(parser)
    opts = parser.parse_args(words)
    opts.like = None  # That export may be yet to come.
    writer_for(opts.format)
    check_groups(options_of(opts).groups, recipe.group_names)


def _is_file(text: str) -> bool:
    try:
        return Path(text).expanduser().is_file()
    except OSError:
        return False


def _secret(where: str) -> InputError:
    return InputError(
        f"{where} holds a secret, and a schedule is stored: name an environment variable instead,"
        """ as in -s 'SITEVEC_LOGINS={"example.org": "ann:${PASSWORD}"}'"""
    )
