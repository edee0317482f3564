"""Checking a crawl's settings and what its arguments need, and fitting in sitevec's components."""

import logging
import math
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

import sitevec.settings as defaults
from sitevec.crawler.config.arguments import Arguments, suggestion
from sitevec.crawler.config.politeness import Politeness
from sitevec.crawler.output.terminal import say
from sitevec.features.base.errors import InputError, SitevecError, import_extra
from sitevec.features.base.limits import MAX_PAGE_BYTES
from sitevec.features.formats.pdf import check_pdf_extra
from sitevec.settings.components import PRESETS

_OURS = [name for name in dir(defaults) if name.startswith("SITEVEC_")]
_LEAST: dict[str, float] = {
    "CONCURRENT_REQUESTS": 1,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 1,
    "DEPTH_LIMIT": 0,
    "DOWNLOAD_MAXSIZE": 0,
    "REACTOR_THREADPOOL_MAXSIZE": 1,
    "RETRY_TIMES": 0,
    "DOWNLOAD_DELAY": 0.0,
    "DOWNLOAD_TIMEOUT": 0.001,
    "SITEVEC_EXTRACTION_TIMEOUT": 0.001,
    "SITEVEC_LEASE_SECONDS": 1.0,
    "SITEVEC_SERVER_RATE": 0.0,
}
_SWITCHES = [name for name in dir(defaults) if isinstance(getattr(defaults, name), bool)]
_MAPPINGS = "DEFAULT_REQUEST_HEADERS DOWNLOAD_SLOTS SITEVEC_GROUPS SITEVEC_HEADERS SITEVEC_LOGINS"

_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")


def check_settings(settings: BaseSettings) -> None:
    for name in settings:
        if name.startswith("SITEVEC_") and name not in _OURS:
            raise InputError(f"unknown setting {name}{suggestion(name, _OURS)}")
    for name, least in _LEAST.items():
        whole = isinstance(least, int)
        number = _read(settings.getint if whole else settings.getfloat, name, "a number")
        if not least <= number < math.inf:
            raise InputError(f"the setting {name} must be {least:g} or more")
    for name in _SWITCHES:
        _read(settings.getbool, name, "True or False")
    for name in _MAPPINGS.split():
        _read(settings.getdict, name, "a JSON object")
    for host, slot in settings.getdict("DOWNLOAD_SLOTS").items():
        if not isinstance(slot, dict) or not all(isinstance(n, int | float) for n in slot.values()):
            raise InputError(f'DOWNLOAD_SLOTS needs numbers for {host}, as in {{"delay": 2}}')


def _read(getter: Callable[[str], Any], name: str, kind: str) -> Any:
    try:
        return getter(name)
    except (TypeError, ValueError):
        # The value is left out: it may be a secret.
        raise InputError(f"the setting {name} must be {kind}") from None


def check_writable(path: str) -> None:
    target = Path(path).expanduser().absolute()
    existing = next(place for place in (target, *target.parents) if os.path.lexists(place))
    if existing.is_dir() == (existing == target) or not os.access(existing, os.W_OK):
        raise SitevecError(f"cannot write to {path}")
    if existing.is_dir():
        try:
            TemporaryFile(dir=existing).close()
        except OSError as error:
            raise SitevecError(f"cannot write to {path}: {error.strerror}") from None


def check_outputs(settings: BaseSettings) -> None:
    """Scrapy opens a feed only at its first item, and goes on crawling if that fails."""
    for uri in map(str, settings.getdict("FEEDS")):
        if ":" not in uri and "%" not in uri:
            check_writable(uri)
    if settings["JOBDIR"]:
        say("warning: JOBDIR has no effect: the same command resumes from the store")


def apply_preset(settings: BaseSettings, preset: str | None) -> None:
    if not preset:
        return
    if preset not in PRESETS:
        raise InputError(f"unknown preset {preset!r}{suggestion(preset, PRESETS)}")
    settings.set("SITEVEC_PRESET", preset, "cmdline")
    for name, value in PRESETS[preset].items():
        if not is_customised(settings, name):
            settings.set(name, value, "spider")


def is_customised(settings: BaseSettings, name: str) -> bool:
    """Whether the user set a value, on the command line or in a settings module."""
    priority = settings.getpriority(name) or 0
    if priority > SETTINGS_PRIORITIES["project"]:
        return True
    value, default = settings[name], getattr(defaults, name, None)
    if isinstance(value, BaseSettings):
        return value.maxpriority() > 0 and dict(value) != default
    return priority > 0 and (value != default or type(value) is not type(default))


def watches_items(settings: BaseSettings) -> bool:
    """Whether a component of the user's, or a limit on items, expects an item for every page."""
    limits = "ITEMCOUNT", "PAGECOUNT_NO_ITEM", "TIMEOUT_NO_ITEM"
    return any(settings.getfloat(f"CLOSESPIDER_{name}") for name in limits) or any(
        not str(getattr(component, "__module__", component)).startswith("sitevec.crawler.")
        for kind in ("ITEM_PIPELINES", "SPIDER_MIDDLEWARES", "EXTENSIONS")
        for component, order in settings.getdict(kind).items()
        if order is not None
    )


def has_own_code(settings: BaseSettings) -> bool:
    """Whether the user has added a component to the crawl, or replaced one."""
    names = "ADDONS", "DOWNLOADER_MIDDLEWARES", "DOWNLOAD_HANDLERS", "LOG_FORMATTER", "STATS_CLASS"
    return watches_items(settings) or any(is_customised(settings, name) for name in names)


def logs_statistics(settings: BaseSettings) -> bool:
    return settings["LOG_LEVEL"] in ("DEBUG", "INFO", logging.DEBUG, logging.INFO)


def user_agent(settings: BaseSettings) -> str:
    agent, contact = str(settings["USER_AGENT"] or defaults.USER_AGENT), settings["SITEVEC_CONTACT"]
    if contact:
        agent = f"{agent[:-1]}; +{contact})" if agent.endswith(")") else f"{agent} (+{contact})"
    if not agent.isprintable():
        raise InputError("USER_AGENT and SITEVEC_CONTACT must be one line of text")
    return agent


def override(settings: BaseSettings, name: str, value: Any) -> None:
    """Set a value that is derived from the user's own, whatever its priority."""
    settings.set(name, value, max(settings.getpriority(name) or 0, SETTINGS_PRIORITIES["spider"]))


def wire(settings: BaseSettings, *components: dict[str, Any]) -> None:
    """`components` are dictionaries of `sitevec.settings.components`."""
    for name, value in (pair for each in components for pair in each.items()):
        if isinstance(value, dict):
            override(settings, name, value | settings.getdict(name))
        else:
            settings.set(name, value, "spider")
    # The frontier paces each host. Scrapy's slots get the fastest pace, so as not to add to it.
    fastest = Politeness.from_settings(settings).loopback
    override(settings, "DOWNLOAD_DELAY", fastest.delay)
    override(settings, "CONCURRENT_REQUESTS_PER_DOMAIN", fastest.concurrency)
    override(settings, "DOWNLOAD_MAXSIZE", settings.getint("DOWNLOAD_MAXSIZE") or MAX_PAGE_BYTES)
    override(settings, "USER_AGENT", user_agent(settings))
    if settings["SITEVEC_PROXY"]:
        override(settings, "HTTPPROXY_ENABLED", True)
    # Scrapy's cookie middleware, imported later, would otherwise download the public suffix list.
    os.environ.setdefault("TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS", "")


def check_extras(settings: BaseSettings, arguments: Arguments) -> None:
    if arguments.dask:
        import_extra("distributed", "dask", "-a dask")
    if arguments.warc:
        import_extra("warcio", "warc", "-a warc")
        check_writable(arguments.warc)
    if arguments.pdf:
        check_pdf_extra()
    if arguments.render:
        import_extra("scrapy_playwright", "render", "-a render")
        find_chromium(settings)


def find_chromium(settings: BaseSettings) -> str:
    named = settings["SITEVEC_CHROMIUM"]
    if path := next(filter(None, map(shutil.which, [named] if named else _BROWSERS)), None):
        return path
    where = f"at {named}" if named else "on PATH: install it, or set SITEVEC_CHROMIUM"
    raise SitevecError(f"-a render needs Chromium, and there is none {where}")
