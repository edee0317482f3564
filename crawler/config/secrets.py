"""Headers and logins for single hosts, and the proxy."""

import os
import re
from base64 import b64encode
from collections.abc import Iterable, Mapping
from typing import Any

from scrapy.settings import BaseSettings

from sitevec.crawler.web.addresses import is_loopback
from sitevec.crawler.web.seeds import Seed
from sitevec.features.base.errors import InputError
from sitevec.features.base.urls import absolute, host_of, origin_of, without_port

VARIABLE = re.compile(r"\$\{(\w+)\}")


class Credentials:
    def __init__(self, settings: BaseSettings, seeds: Iterable[str]) -> None:
        self._headers: dict[str, dict[str, str]] = {}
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
