"""Obeying robots.txt. Unlike Scrapy's middleware, this follows RFC 9309 when it cannot be read."""

import asyncio
from collections import defaultdict

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.http import Response

from sitevec.crawler.download.base import Component
from sitevec.crawler.download.errors import LeaseEnded, Refused, explain
from sitevec.crawler.download.requests import Want, download
from sitevec.crawler.download.responses import is_transient, retry_after
from sitevec.crawler.frontier.leases import Lease, Outcome, Returned, RobotsFailed, RobotsRead
from sitevec.crawler.frontier.tables.robots import RobotsCache
from sitevec.crawler.web.robots import RobotsRules
from sitevec.features.base.errors import SitevecError
from sitevec.features.base.urls import origin_of
from sitevec.features.store.causes import DISALLOWED, NO_ROBOTS, Cause


class RobotsMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not self.job.plan.politeness.obeys_robots:
            raise NotConfigured
        self._agent = self.job.extraction.agent
        self._stored = RobotsCache(self.job.db, self._agent)
        # A request without a lease has no outcome to commit, so its rules stay in this process.
        self._unstored: dict[str, RobotsRules | Cause] = {}
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def process_request(self, request: Request) -> None:
        if request.meta.get("dont_obey_robotstxt"):
            return
        origin, lease = origin_of(request.url), request.meta.get("lease")
        url, rules = f"{origin}/robots.txt", self._stored.get(request.url)
        if lease and origin == origin_of(lease.url) and not isinstance(rules, RobotsRules):
            known = rules and RobotsFailed(lease, rules, contacted=False)
            raise LeaseEnded(known or await self._fetch_in_place_of(lease, url))
        rules = rules or await self._fetch_unstored(url, request.meta.get("network", 0))
        if not isinstance(rules, RobotsRules) or not rules.allows(request.url):
            raise Refused(DISALLOWED if isinstance(rules, RobotsRules) else rules)
        request.meta["crawl_delay"] = rules.crawl_delay

    async def _fetch_in_place_of(self, lease: Lease, url: str) -> Outcome:
        """The lease's own URL goes back in the queue, since it must wait for any Crawl-delay."""
        if (lock := self._locks[url]).locked():
            async with lock:
                return Returned(lease, contacted=False)
        try:
            async with lock:
                response = await download(
                    self.crawler, url, Want.ROBOTS, lease.network, leased=True
                )
        except (IgnoreRequest, SitevecError):
            raise
        except Exception as error:
            failure = explain(error)
            cause = NO_ROBOTS.about(f"{failure.cause.text} (robots.txt)")
            return RobotsFailed(lease, cause, failure.transient)
        finally:
            self._locks.pop(url, None)
        if isinstance(rules := self._read(response), Cause):
            return RobotsFailed(lease, rules, True, retry_after(response))
        lease.network = response.meta.get("network", lease.network)
        return RobotsRead(lease, _body(response), rules.crawl_delay, rules.sitemaps)

    async def _fetch_unstored(self, url: str, network: int) -> RobotsRules | Cause:
        async with self._locks[url]:
            if url not in self._unstored:
                response = await download(self.crawler, url, Want.ROBOTS, network)
                self._unstored[url] = self._read(response)
        return self._unstored[url]

    def _read(self, response: Response) -> RobotsRules | Cause:
        """A server error forbids everything, and any other lack of rules forbids nothing."""
        if is_transient(response.status):
            return NO_ROBOTS.about(f"robots.txt answered HTTP {response.status}")
        return RobotsRules(_body(response), self._agent, response.url)


def _body(response: Response) -> bytes:
    return response.body if 200 <= response.status < 300 else b""
