"""Logins, headers and the proxy, and keeping secrets out of the settings that a run shares."""

import json
import os
import re
from base64 import b64encode
from collections.abc import Iterable, Mapping
from typing import Any

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from sitevec.crawler.config.settings import is_customised
from sitevec.crawler.web.addresses import is_loopback
from sitevec.crawler.web.seeds import Seed
from sitevec.features.base.errors import InputError
from sitevec.features.base.urls import absolute, host_of, origin_of, twins, without_port

VARIABLE = re.compile(r"\$\{(\w+)\}")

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
_VARIABLE = VARIABLE.pattern
# "${A}", "user:${A}", "Bearer ${A}" or "cookie=${A}; other=${B}"
_FROM_ENVIRONMENT = re.compile(rf"([^:= ]*[:= ])?{_VARIABLE}(; *[^=]*={_VARIABLE})*")


class Credentials:
    def __init__(self, settings: BaseSettings, seeds: Iterable[str]) -> None:
        self._headers: dict[str, dict[str, str]] = {}
        # Scrapy's own middlewares send these.
        defaults = settings.getdict("DEFAULT_REQUEST_HEADERS")
        is_harmless = all(map(_HARMLESS_HEADER.fullmatch, defaults))
        self._has_others = bool(settings["HTTPAUTH_PASS"]) or not is_harmless
        # A link must not move a secret from https to http.
        self._plain_origins = {origin_of(url) for url in seeds if url.startswith("http:")}
        for host, headers in settings.getdict("SITEVEC_HEADERS").items():
            if not isinstance(headers, Mapping):
                raise InputError('SITEVEC_HEADERS must look like {"HOST": {"NAME": "VALUE"}}')
            self._add(host, {name: _expand(value) for name, value in headers.items()})
        for host, login in settings.getdict("SITEVEC_LOGINS").items():
            if not isinstance(login, str) or ":" not in (expanded := _expand(login)):
                raise InputError('SITEVEC_LOGINS must look like {"HOST": "USER:PASSWORD"}')
            self._add(host, {"Authorization": f"Basic {b64encode(expanded.encode()).decode()}"})

    def __bool__(self) -> bool:
        return bool(self._headers)

    def _add(self, host: str, headers: dict[str, str]) -> None:
        url = absolute(host if "://" in host else f"https://{host}")
        if url is None:
            raise InputError("SITEVEC_HEADERS and SITEVEC_LOGINS have a key that is not a host")
        for name, value in headers.items():
            if not re.fullmatch(r"[\w-]+", name, re.ASCII) or not value.isprintable():
                raise InputError(f"a header for {host_of(url)} has a bad name or a line break")
        if url.startswith("http:"):
            self._plain_origins.add(origin_of(url))
        self._headers.setdefault(host_of(url), {}).update(headers)

    def may_go_to(self, url: str) -> bool:
        """Whether a request for the URL, or for it without or with `www.`, may carry a secret."""
        names = {
            name for host in map(host_of, [url, *twins(url)]) for name in (host, without_port(host))
        }
        return self._has_others or any(name in self._headers for name in names)

    def headers(self, url: str) -> Mapping[str, str]:
        host = host_of(url)
        is_safe = url.startswith("https:") or origin_of(url) in self._plain_origins
        if not self._headers or not (is_safe or is_loopback(host)):
            return {}
        return self._headers.get(without_port(host), {}) | self._headers.get(host, {})


def adopt_logins(settings: BaseSettings, seeds: Iterable[Seed]) -> None:
    """Treat a login that is written in a seed's URL like one in the settings."""
    logins = {origin_of(seed.url): ":".join(seed.login) for seed in seeds if seed.login}
    if logins:
        settings.set("SITEVEC_LOGINS", logins | settings.getdict("SITEVEC_LOGINS"), "cmdline")


def has_session(settings: BaseSettings) -> bool:
    """Whether requests may carry a cookie or token that the site can revoke."""
    headers = map(str.lower, settings.getdict("DEFAULT_REQUEST_HEADERS"))
    keeps_cookies = settings.getbool("COOKIES_ENABLED") or "cookie" in headers
    return keeps_cookies or bool(settings.getdict("SITEVEC_HEADERS"))


def environment_variable(name: str) -> str:
    if name not in os.environ:
        raise InputError(f"the environment variable {name} is not set")
    return os.environ[name]


def _expand(value: Any) -> str:
    return VARIABLE.sub(lambda found: environment_variable(found[1]), str(value))


def proxy_url(settings: BaseSettings) -> str | None:
    if not (proxy := _expand(settings["SITEVEC_PROXY"] or "")):
        return None
    url = proxy if "://" in proxy else f"http://{proxy}"
    if absolute(url) is None:
        raise InputError("SITEVEC_PROXY must be an http(s) URL, such as http://proxy.example:3128")
    return url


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
