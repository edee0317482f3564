"""Fetching the scripts and data that a rendered page asks for, within scope and manners."""

import asyncio
from collections import defaultdict
from collections.abc import Collection
from contextlib import nullcontext

from sitevec.crawler.download.bodies import Want
from sitevec.crawler.download.client import Client, Reply
from sitevec.crawler.download.errors import FetchError
from sitevec.crawler.download.responses import REDIRECTS, is_transient
from sitevec.crawler.frontier.plan import Plan
from sitevec.crawler.frontier.robots import RobotsCache, Unreachable
from sitevec.crawler.web.addresses import Network
from sitevec.crawler.web.robots import Rules
from sitevec.features.base.urls import absolute, host_of, origin_of

_MAX_HOPS = 5
_CACHE_BYTES = 64 * 2**20


class PartFetcher:
    def __init__(
        self, client: Client, plan: Plan, robots: RobotsCache, extra_hosts: Collection[str]
    ) -> None:
        self._client = client
        self._plan = plan
        self._robots = robots
        self._extra_hosts = extra_hosts
        self._other_rules: dict[str, Rules | None] = {}
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._scripts: dict[tuple[str, Network], Reply] = {}
        self._cached_bytes = 0

    async def fetch(
        self, url: str, page_url: str, source: Network, is_script: bool
    ) -> Reply | None:
        """None if the part is not to be had. A script is fetched once for all pages."""
        if is_script and (url, source) in self._scripts:
            return self._scripts[url, source]
        reply = await self._follow(url, source, page_url)
        if reply and is_script:
            if self._cached_bytes > _CACHE_BYTES:
                self._scripts, self._cached_bytes = {}, 0
            self._scripts[url, source] = reply
            self._cached_bytes += len(reply.body or b"") + 1000
        return reply

    async def _follow(self, start: str, source: Network, page_url: str | None) -> Reply | None:
        """Without a `page_url` this fetches robots.txt, to which no rules apply."""
        url = absolute(start)
        for _ in range(_MAX_HOPS + 1):
            if url is None or (page_url and not self._in_scope(url, page_url)):
                return None
            rules = await self._rules(url, source) if page_url else Rules(b"", self._robots.agent)
            if rules is None or not rules.allows(url):
                return None
            try:
                reply = await self._get(url, source, rules.crawl_delay)
            except FetchError:
                return None
            if reply.status not in REDIRECTS:
                return reply
            url, source = absolute(reply.headers.get("Location", ""), url), reply.network
        return None

    def _in_scope(self, url: str, page_url: str) -> bool:
        scope = self._plan.scope
        listed = host_of(url) in self._extra_hosts and not scope.denies(url)
        return listed or scope.permits_aid(url, page_url)

    async def _rules(self, url: str, source: Network) -> Rules | None:
        """None while robots.txt cannot be read."""
        if not self._plan.politeness.obeys_robots:
            return Rules(b"", self._robots.agent)
        if known := self._robots.get(url):
            return None if isinstance(known, Unreachable) else known
        origin = origin_of(url)
        if origin not in self._other_rules:
            reply, rules = await self._follow(f"{origin}/robots.txt", source, None), None
            if reply and not is_transient(reply.status):
                rules = Rules((reply.status < 300 and reply.body) or b"", self._robots.agent)
            self._other_rules[origin] = rules
        return self._other_rules[origin]

    async def _get(self, url: str, source: Network, crawl_delay: float) -> Reply:
        host = host_of(url)
        delay = self._plan.politeness.pace(host, crawl_delay).delay
        async with self._turns[host] if delay else nullcontext():
            await asyncio.sleep(delay)
            return await self._client.get(url, source, Want.ANYTHING)
