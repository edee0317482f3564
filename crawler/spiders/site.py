"""The `site` spider: from seed URLs, over the web."""

import json
import time
from dataclasses import replace
from functools import cached_property

from scrapy import Request
from scrapy.http import Response

from sitevec.crawler.config.arguments import SITE_ARGUMENTS, Arguments
from sitevec.crawler.download import responses as replies
from sitevec.crawler.download.bodies import Want, may_be_listing
from sitevec.crawler.download.credentials import Credentials, adopt_logins
from sitevec.crawler.download.downloader import Source
from sitevec.crawler.download.errors import FetchError
from sitevec.crawler.download.responses import download_of
from sitevec.crawler.download.web import check_web, open_web
from sitevec.crawler.frontier.batch import Candidate
from sitevec.crawler.frontier.lifecycle import SEED_RANK
from sitevec.crawler.frontier.outcomes import (
    NOT_A_PAGE,
    Failed,
    Lease,
    Listed,
    Outcome,
    RobotsFailed,
    RobotsRead,
    Skipped,
    Unchanged,
)
from sitevec.crawler.frontier.robots import RobotsCache, Unreachable
from sitevec.crawler.frontier.traps import too_long
from sitevec.crawler.items import PageItem, page_item
from sitevec.crawler.run.start import Job, start_job
from sitevec.crawler.spiders.base import FrontierSpider
from sitevec.crawler.web.addresses import AddressGuard, Network
from sitevec.crawler.web.robots import Rules
from sitevec.crawler.web.seeds import read_seeds
from sitevec.crawler.web.sitemaps import read_sitemap
from sitevec.features.base.errors import InputError
from sitevec.features.base.urls import fingerprint, host_of, origin_of, url_key
from sitevec.features.html.encoding import is_html
from sitevec.features.store.pages import stored_download

_ROBOTS_HOPS = 5


class SiteSpider(FrontierSpider):
    name = "site"
    accepts = SITE_ARGUMENTS

    def start_job(self, arguments: Arguments) -> Job:
        if not arguments.seeds:
            raise InputError("no seeds: add -a seeds=URL, or -a seeds=FILE")
        seeds = read_seeds(arguments.seeds)
        if arguments.max_depth is None:
            arguments = replace(arguments, max_depth=self.settings.getint("DEPTH_LIMIT") or None)
        adopt_logins(self.settings, seeds)
        urls = [seed.url for seed in seeds]
        Credentials(self.settings, urls)  # A fault in them is reported before the run begins.
        check_web(self.settings, arguments)
        starts = [
            Candidate(
                url_key(url),
                url,
                host_of(url),
                0,
                n,
                Network.PUBLIC,
                SEED_RANK,
                skipped=too_long(url),
            )
            for n, url in enumerate(urls)
        ]
        topic = (arguments.topic or "").casefold().split()
        identity = fingerprint(
            json.dumps([sorted(each.key for each in starts), arguments.scope, topic])
        )
        return start_job(self.name, arguments, self.settings, urls, identity, lambda plan: starts)

    def open_source(self) -> Source:
        hosts = frozenset(map(host_of, self.job.seeds))
        guard = AddressGuard(hosts, lifted=self.settings.getbool("SITEVEC_ALLOW_PRIVATE"))
        credentials = Credentials(self.settings, self.job.seeds)
        return open_web(self.crawler, self.job, guard, credentials, self._robots)

    @cached_property
    def _robots(self) -> RobotsCache:
        return RobotsCache(self.job.db, self.agent)

    def request_for(self, lease: Lease) -> Request | Outcome:
        plan = self.job.plan
        # A run may be resumed with stricter patterns.
        if lease.depth and not lease.listing and not plan.scope.permits(lease.url):
            return Skipped(lease, "excluded by allow or deny", contacted=False)
        if plan.politeness.obeys_robots:
            rules = self._robots.get(lease.url)
            if rules is None:
                self.scheduler.dispatcher.single_out(lease)
                robots_url = f"{origin_of(lease.url)}/robots.txt"
                return self.request(robots_url, lease, want=Want.ROBOTS, hops=0)
            if isinstance(rules, Unreachable):
                return RobotsFailed(lease, rules.cause, contacted=False)
            if not rules.allows(lease.url):
                return Skipped(lease, "disallowed by robots.txt", contacted=False)
        conditions = {"If-None-Match": lease.etag, "If-Modified-Since": lease.modified}
        headers = {name: value for name, value in conditions.items() if value}
        want = Want.LISTING if lease.listing or lease.depth == 0 else Want.PAGE
        return self.request(lease.url, lease, headers, want=want)

    def read(self, response: Response, lease: Lease) -> PageItem | Request | Outcome:
        want = response.meta["want"]
        if want is Want.ROBOTS:
            return self._read_robots(response, lease)
        lease.network = response.meta.get("network", Network.PUBLIC)
        if response.status != 200:
            outcome = replies.outcome_of(response, lease)
            if isinstance(outcome, Unchanged) and self.job.plan.rereads:
                stored = stored_download(self.job.db, lease.key)
                if stored:
                    return page_item(response, lease, replace(stored, fetched_at=time.time()))
            return outcome
        if "dropped" in response.flags:
            return Skipped(lease, NOT_A_PAGE)
        if not response.body:
            return Failed(lease, "empty reply")
        download = download_of(response, lease.url)
        if is_html(download.body, download.content_type):
            # Many servers answer with their home page for a sitemap that they do not have.
            if lease.listing:
                return Skipped(lease, "not a sitemap or feed")
            return page_item(response, lease, download)
        with self.extracting(lease):
            listing = may_be_listing(download.body, want) and read_sitemap(download.body, lease.url)
        return Listed(lease, listing) if listing else Skipped(lease, NOT_A_PAGE)

    def _read_robots(self, response: Response, lease: Lease) -> Request | Outcome:
        """RFC 9309: a server error forbids everything, and any other lack of rules nothing."""
        status, hops = response.status, response.meta["hops"]
        if not hops:
            lease.network = response.meta.get("network", Network.PUBLIC)
        target = replies.redirect_target(response) if status in replies.REDIRECTS else None
        if target and hops < _ROBOTS_HOPS:
            pause = self.job.plan.politeness.pace(host_of(target), 0).delay
            source = response.meta.get("network", Network.PUBLIC)
            return self.request(
                target, lease, want=Want.ROBOTS, hops=hops + 1, pause=pause, source=source
            )
        if replies.is_transient(status):
            cause = f"robots.txt answered HTTP {status}"
            return RobotsFailed(lease, cause, True, replies.retry_after(response))
        body = response.body if 200 <= status < 300 else b""
        rules = Rules(body, self.agent)
        return RobotsRead(lease, body, rules.crawl_delay, rules.sitemaps)

    def failure(self, request: Request, error: FetchError) -> Outcome:
        if request.meta["want"] is Want.ROBOTS:
            return RobotsFailed(
                request.meta["lease"], f"{error.cause} (robots.txt)", error.transient
            )
        return super().failure(request, error)
