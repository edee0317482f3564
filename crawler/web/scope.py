"""Which URLs belong to a crawl. Links, redirects and sitemap entries all pass through here."""

import re
from collections import defaultdict
from collections.abc import Iterable
from enum import StrEnum

from sitevec.features.base.urls import canonical, domain_of, host_of


class ScopeKind(StrEnum):
    HOST = "host"
    PATH = "path"
    DOMAIN = "domain"
    SITE = "site"
    WEB = "web"


class Scope:
    def __init__(
        self,
        kind: ScopeKind,
        seeds: Iterable[str],
        allow: str | None = None,
        deny: str | None = None,
    ) -> None:
        self.kind = kind
        self._allow = re.compile(allow) if allow else None
        self._deny = re.compile(deny) if deny else None
        self._paths: defaultdict[str, set[str]] = defaultdict(set)
        self._folders: dict[str, tuple[str, ...]] = {}
        self._domains: set[str] = set()
        self.widen(seeds)

    def widen(self, urls: Iterable[str]) -> None:
        """Add seeds, or the places that seeds redirect to."""
        for url in urls:
            self._paths[_site_host(url)].add(_path(url))
            if self.kind is ScopeKind.DOMAIN:
                self._domains.add(domain_of(host_of(url)))
        self._folders.clear()

    def contains(self, url: str) -> bool:
        on_path = self.kind is not ScopeKind.PATH or (self.is_home(url) and self._in_folder(url))
        return on_path and self.covers_host(url) and self.permits(url)

    def covers_host(self, url: str) -> bool:
        if self.kind is ScopeKind.DOMAIN:
            return domain_of(host_of(url)) in self._domains
        return self.is_open or self.is_home(url)

    @property
    def is_open(self) -> bool:
        """Whether links may lead to any host."""
        return self.kind in (ScopeKind.SITE, ScopeKind.WEB)

    def is_seed(self, url: str) -> bool:
        return "?" not in url and _path(url) in self._paths.get(_site_host(url), ())

    def is_home(self, url: str) -> bool:
        """Whether the URL is on a seed's host."""
        return _site_host(url) in self._paths

    def permits(self, url: str) -> bool:
        """Whether the user's patterns let the URL pass."""
        return (self._allow is None or bool(self._allow.search(url))) and not self.denies(url)

    def denies(self, url: str) -> bool:
        return self._deny is not None and bool(self._deny.search(url))

    def permits_resource(self, url: str, named_by: str) -> bool:
        """Whether to fetch what is no page but serves one: a sitemap, a feed or a script."""
        if host_of(url) == host_of(named_by):
            return not self.denies(url)
        return self.covers_host(url) and self.permits(url)

    def _in_folder(self, url: str) -> bool:
        host = _site_host(url)
        if host not in self._folders:
            paths = self._paths[host]
            # A seed /docs that redirects to /docs/ was that folder, not a page of the one above.
            self._folders[host] = tuple(
                path.rpartition("/")[0] + "/" for path in paths if f"{path}/" not in paths
            )
        return f"{_path(url)}/".startswith(self._folders[host])


def _site_host(url: str) -> str:
    return host_of(url).removeprefix("www.")


def _path(url: str) -> str:
    return "/" + canonical(url.partition("?")[0]).split("/", 3)[3]
