"""Checking a schedule when it is added, not at three in the morning."""

import re
from pathlib import Path

from scrapy.settings import Settings

from sitevec.crawler.config.arguments import ARCHIVE_ARGUMENTS, SITE_ARGUMENTS, Arguments
from sitevec.crawler.config.extraction import recipe_from, rules_from
from sitevec.crawler.config.extras import check_extras
from sitevec.crawler.config.settings import apply_preset, check_settings, check_writable
from sitevec.crawler.config.sharing import holds_secret
from sitevec.crawler.run.outputs import protect_crawl
from sitevec.crawler.schedules.schedule_table import Schedule
from sitevec.crawler.schedules.secrets import VARIABLE, spells_out_secret
from sitevec.crawler.web.seeds import read_seeds
from sitevec.features.base.errors import InputError
from sitevec.features.extraction.recipe import Recipe


def check_for_secrets(schedule: Schedule) -> None:
    """This comes before the other checks, whose messages may repeat what they refuse."""
    given = [
        ("--on-change", schedule.on_change or ""),
        *(("an output", o) for o in schedule.outputs),
    ]
    for where, text in given:
        if (where == "--on-change" or "://" in text) and spells_out_secret(text):
            raise InputError(
                f"{where} holds a password or a token, and a schedule is stored: name an"
                " environment variable instead, as '${NAME}' in single quotes"
            )


def check_schedule(schedule: Schedule, settings: Settings) -> Recipe:
    """Returns the recipe that its crawls will use."""
    if not re.fullmatch(r"\w[\w.-]{0,99}", schedule.name):
        raise InputError(f"a schedule's name is letters, digits, _ . and -, not {schedule.name!r}")
    accepted = SITE_ARGUMENTS if schedule.spider == "site" else ARCHIVE_ARGUMENTS
    arguments = Arguments.parse(schedule.arguments, accepted)
    if not (arguments.seeds or arguments.source):
        raise InputError("no seeds: add -a seeds=URL, or -a seeds=FILE")
    apply_preset(settings, settings["SITEVEC_PRESET"])
    check_settings(settings)
    check_extras(settings, arguments)
    protect_crawl(settings, schedule.arguments)
    recipe = recipe_from(settings)
    rules_from(settings, recipe)
    seeds = read_seeds(arguments.seeds) if arguments.seeds else []
    # A seed file is read anew for each run, and so is not stored.
    if any(seed.login for seed in seeds) and not _is_file(arguments.seeds or ""):
        raise _secret("a seed")
    for name, value in [*schedule.settings.items(), ("dask", arguments.dask)]:
        if holds_secret(name, value):
            raise _secret(name)
    if schedule.on_change is not None and not schedule.on_change.strip():
        raise InputError("--on-change needs a command")
    if schedule.atom and not VARIABLE.search(schedule.atom):
        check_writable(schedule.atom)
    return recipe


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
