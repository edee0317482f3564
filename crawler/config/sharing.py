"""Which settings reach a run's other workers, and which of them may be written to the store."""

import json
import re
from typing import Any

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from sitevec.crawler.config.settings import is_customised
from sitevec.features.base.errors import InputError

# Those that could hold a secret, as far as sitevec itself reads them.
_SECRET = re.compile("DEFAULT_REQUEST_HEADERS|HTTPAUTH_PASS|SITEVEC_(HEADERS|LOGINS|PROXY)")
_SHARED = re.compile(
    r"SITEVEC_(?!STORE|CHROMIUM)|CONCURRENT_REQUESTS|DOWNLOAD_(DELAY|MAXSIZE|SLOTS|TIMEOUT|VERIFY)"
    r"|RETRY_(ENABLED|TIMES)|ROBOTSTXT_|USER_AGENT|COOKIES_ENABLED|ITEM_PIPELINES$|HTTPAUTH_"
    r"|DEFAULT_REQUEST_HEADERS|CLOSESPIDER_(?!TIMEOUT$)|AUTOTHROTTLE_"
)
_NOT_FOR_WORKERS = re.compile(
    r"FEED|LOG_(FILE|ENABLED)|SITEVEC_STORE|CLOSESPIDER_TIMEOUT$|JOBDIR|.*_BASE$"
)
_HARMLESS_HEADER = re.compile(r"accept.*|user-agent|referer|from|cache-control|dnt", re.IGNORECASE)
_SENSITIVE_NAME = re.compile(r"PASS|SECRET|TOKEN|CREDENTIAL|(API|ACCESS)_?KEY", re.IGNORECASE)
_BY_THE_SPIDER = SETTINGS_PRIORITIES["spider"]
_VARIABLE = r"\$\{\w+\}"
# "${A}", "user:${A}", "Bearer ${A}" or "cookie=${A}; other=${B}"
_FROM_ENVIRONMENT = re.compile(rf"([^:= ]*[:= ])?{_VARIABLE}(; *[^=]*={_VARIABLE})*")


def holds_secret(name: str, value: Any) -> bool:
    """Whether a setting spells a secret out, rather than naming its environment variable."""
    if not _SECRET.fullmatch(name):
        return bool(_SENSITIVE_NAME.search(name) or re.search(r"://[^/]*:[^/]*@", str(value)))
    if name == "SITEVEC_PROXY":
        return "@" in str(value) and not re.search(f"{_VARIABLE}@", str(value))
    if isinstance(value, str) and value.lstrip().startswith("{"):
        value = json.loads(value)
    if name == "DEFAULT_REQUEST_HEADERS":
        return not all(map(_HARMLESS_HEADER.fullmatch, value))
    if name == "HTTPAUTH_PASS":
        return True
    by_host = value.values() if isinstance(value, dict) else [value]
    return any(map(_spelled_out, by_host))


def _spelled_out(login_or_headers: Any) -> bool:
    headers = login_or_headers if isinstance(login_or_headers, dict) else {"": login_or_headers}
    return not all(
        _HARMLESS_HEADER.fullmatch(name) or _FROM_ENVIRONMENT.fullmatch(str(value))
        for name, value in headers.items()
    )


def for_the_store(settings: BaseSettings) -> dict[str, Any]:
    """What `work` needs to behave as this crawl does. A secret's value is None."""
    shared = ((n, v) for n, v in _customised(settings).items() if _SHARED.match(n))
    return {n: None if holds_secret(n, v) else v for n, v in shared if v is not None}


def for_own_workers(settings: BaseSettings) -> dict[str, Any]:
    """What workers that this process starts get, through a pipe."""
    shared = _customised(settings).items()
    return {name: value for name, value in shared if not _NOT_FOR_WORKERS.match(name)}


def inherit(settings: BaseSettings, stored: dict[str, Any]) -> None:
    """Take over a run's settings, except where the user gave this worker others."""
    for name, value in stored.items():
        if is_customised(settings, name):
            continue
        if value is None:
            raise InputError(f"the run has a secret in {name}, which is not stored: set it here")
        settings.set(name, value, "cmdline")


def _customised(settings: BaseSettings) -> dict[str, Any]:
    plain = {}
    for name in settings:
        # A preset's values have the spider's priority, and each worker applies the preset itself.
        if is_customised(settings, name) and settings.getpriority(name) != _BY_THE_SPIDER:
            value = settings[name]
            try:
                text = json.dumps(dict(value) if isinstance(value, BaseSettings) else value)
            except TypeError:
                # A function or class can only come from a settings module, which workers load too.
                continue
            plain[name] = json.loads(text)
    return plain
