"""Checking a schedule when it is added, not at three in the morning."""

import re
from pathlib import Path
from urllib.parse import quote

from scrapy.settings import Settings

from sitevec.crawler.config.arguments import ARCHIVE_ARGUMENTS, SITE_ARGUMENTS, URL_LISTS, Arguments
from sitevec.crawler.config.extraction import recipe_from, rules_from
from sitevec.crawler.config.secrets import VARIABLE, environment_variable, holds_secret
from sitevec.crawler.config.settings import (
    apply_preset,
    check_extras,
    check_settings,
    check_writable,
)
from sitevec.crawler.run.examples import StartPages
from sitevec.crawler.run.start import protect_crawl
from sitevec.crawler.schedules.schedule_table import Schedule
from sitevec.crawler.web.seeds import read_seeds
from sitevec.features.base.errors import InputError
from sitevec.features.extraction.recipe import Recipe

_FROM_THE_SHELL = re.compile(r"\$\{\w+\}|\$\w+|\$\([^)]*\)|`[^`]*`")
_VALUE = r"""["']?[^\s"'$@&;|<>/~.-]"""  # the start of one that is no variable, file or option
_NAME = r"(?:token|secret|passw(?:or)?d|pass|pwd|(?:api|access|auth|private)[-_]?key)"
_LABELLED = re.compile(
    rf"""://[^/\s:@]*:[^/\s$@]+@ | \s(?:-u|--user)[\s=]*["']?[^\s:]+:{_VALUE}
    | \b(?:bearer|authorization:(?:\s*\w+\s)?+|cookie:\s*\w+=)\s*{_VALUE}
    | (?<![a-z]){_NAME}\\?["']?(?:=|:\s*)\\?{_VALUE} | --[\w-]*{_NAME}\s+{_VALUE}
    | [?&](?:key|sig|signature|auth)={_VALUE}
    # Chat services take the token as the last part of a webhook's URL.
    | /(?:services/T\w+/B\w+|webhooks/\d+)/{_VALUE} | (?:/bot|://)\d{{5,}}:{_VALUE}""",
    re.IGNORECASE | re.VERBOSE,
)
_RANDOM = re.compile(
    r"(?<![A-Za-z\d])(?=(?:[A-Za-z]*\d){2})(?=\d*[A-Za-z])[A-Za-z\d]{20,}"
    r"|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}"
)


def spells_out_secret(text: str) -> bool:
    """Whether a command or an output's URL has a password or a token, by its label or its look."""
    text = _FROM_THE_SHELL.sub("$", text)
    not_files = (word for word in text.split() if "://" in word or not re.search("[/.]", word))
    return bool(_LABELLED.search(text)) or any(map(_RANDOM.search, not_files))


def expand(output: str) -> str:
    """The name of a file, or a feed's URL, with the value of each `${NAME}`."""

    def value(found: re.Match[str]) -> str:
        given = environment_variable(found[1])
        before, after = output[: found.start()], output[found.end() :]
        is_login = re.search("://[^/]*$", before) and re.match("[^/]*@", after)
        return quote(given, safe="") if is_login else given

    return VARIABLE.sub(value, output)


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
    if not (arguments.seeds or arguments.examples or arguments.source):
        raise InputError("no seeds: add -a seeds=URL, or -a seeds=FILE")
    apply_preset(settings, settings["SITEVEC_PRESET"])
    check_settings(settings)
    check_extras(settings, arguments)
    protect_crawl(settings, schedule.arguments)
    recipe = recipe_from(settings)
    rules_from(settings, recipe)
    if not arguments.source:
        StartPages.read(arguments)
    for name in URL_LISTS:
        # A file is read anew for each run, and so is not stored.
        text = getattr(arguments, name)
        if text and not _is_file(text) and any(seed.login for seed in read_seeds(text)):
            raise _secret("a seed" if name == "seeds" else name)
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
