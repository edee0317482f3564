"""The `site` spider: from seed URLs, over the web."""

import json
import time
from dataclasses import replace
from functools import cached_property

from scrapy.http import Response

from sitevec.crawler.config.arguments import SITE_ARGUMENTS, Arguments
from sitevec.crawler.config.extraction import READING_SETTINGS
from sitevec.crawler.config.secrets import Credentials, adopt_logins, proxy_url
from sitevec.crawler.config.settings import check_extras, watches_items
from sitevec.crawler.download.requests import Want
from sitevec.crawler.download.responses import (
    PAGE_STATUSES,
    download_of,
    header,
    link_header,
    outcome_of,
    robots_tags,
)
from sitevec.crawler.frontier import leases
from sitevec.crawler.frontier.job import Job
from sitevec.crawler.frontier.leases import (
    Failed,
    Lease,
    Outcome,
    SitemapRead,
    Skipped,
    Unchanged,
)
from sitevec.crawler.run.examples import StartPages
from sitevec.crawler.run.start import start_job
from sitevec.crawler.run.watchdog import TimeLimit
from sitevec.crawler.spiders.base import FrontierSpider
from sitevec.crawler.web.directives import Directives, header_directives
from sitevec.crawler.web.sitemaps import has_sitemap_root, may_be_sitemap, read_sitemap
from sitevec.features.base.urls import fingerprint
from sitevec.features.changes.checksums import Recognizer
from sitevec.features.spreadsheets.columns import ListEntry
from sitevec.features.store import causes
from sitevec.features.store.origins import SeedLine, record_lines, record_seeds
from sitevec.features.store.pages import Download, stored_download, stored_links
from sitevec.settings.components import SITE


class SiteSpider(FrontierSpider):
    name = "site"
    accepts = SITE_ARGUMENTS
    components = SITE

    def start_job(self, arguments: Arguments) -> Job:
        given, settings = StartPages.read(arguments), self.settings
        arguments, seeds = given.spelled_out(arguments), given.seeds.values()
        if arguments.max_depth is None:
            arguments = replace(arguments, max_depth=settings.getint("DEPTH_LIMIT") or None)
        adopt_logins(settings, [*given.counterexamples.values(), *given.examples.values(), *seeds])
        urls = [seed.url for seed in seeds]
        # A fault in any of these is reported before the run begins.
        credentials = Credentials(settings, urls)
        proxy_url(settings)
        check_extras(settings, arguments)
        starts = given.candidates()
        keys, topic = sorted(s.key for s in starts), (arguments.topic or "").casefold().split()
        # A run's URLs are counted against that cap from the start, so another cap is another run.
        cap = [arguments.max_pages_per_seed] if arguments.max_pages_per_seed else []
        identity = fingerprint(
            json.dumps([keys, arguments.scope, topic, *cap, *arguments.labelled_urls])
        )
        job = start_job(self.name, arguments, settings, urls, identity, lambda plan: starts)
        with job.db.writing():
            record_seeds(job.db, job.run, {seed.url: seed.labels for seed in seeds})
            record_lines(job.db, job.run, storable(given.lines, credentials))
        return job

    def read(self, response: Response, lease: Lease) -> Download | Outcome:
        lease.network = response.meta["network"]
        if response.status not in PAGE_STATUSES:
            outcome = outcome_of(response, lease)
            return self._unchanged(response, lease) if isinstance(outcome, Unchanged) else outcome
        if "download_stopped" in response.flags:
            return Skipped(lease, causes.NOT_A_PAGE)
        if not response.body:
            return Failed(lease, causes.BAD_BODY.about("empty reply"))
        download = download_of(response, lease.url)
        is_sitemap = has_sitemap_root(download.body)
        if self.job.plan.reads(download.body, download.content_type) and not is_sitemap:
            # Many servers answer with their home page for a sitemap that they do not have.
            if lease.is_sitemap:
                return Skipped(lease, causes.NOT_A_SITEMAP)
            return self._unless_stored(response, self._for_next_check(response, download), lease)
        if is_sitemap or may_be_sitemap(download.body, response.meta["want"] is not Want.PAGE):
            self.crawler.signals.send_catch_log(leases.extraction_started, lease=lease)
            with TimeLimit(self.job.extraction.seconds):
                if sitemap := read_sitemap(download.body, lease.url):
                    return SitemapRead(lease, sitemap)
        return Skipped(lease, causes.NOT_A_PAGE)

    @cached_property
    def _recognizer(self) -> Recognizer | None:
        config = self.job.extraction
        # A recipe has only a function's name, and the user may have edited its code.
        if watches_items(self.settings) or any(g.kind == "function" for g in config.recipe.custom):
            return None
        reading = [str(self.settings[name]) for name in READING_SETTINGS]
        settings = json.dumps([config.recipe.to_dict(), *reading])
        return Recognizer(self.job.db, fingerprint(settings), not config.recipe.custom)

    def _unless_stored(
        self, response: Response, download: Download, lease: Lease
    ) -> Download | Unchanged:
        """A page that came again as it is stored needs no pipeline, just as after a 304."""
        # The summary must go on naming the hosts whose scripts a rendered page could not have.
        if not self._recognizer or "blocked_hosts" in response.meta:
            return download
        # A seed may be an entrance, and a page that a redirect led to may be a login wall.
        given = self.job.plan.arguments
        role = lease.is_seed and str((given.scope, given.allow, given.deny)), lease.hops > 0
        context = role, robots_tags(response), header(response, "Refresh")
        checksums, is_stored = self._recognizer.check(download, context, lease.checksums)
        if is_stored:
            return Unchanged(lease, download=replace(download, body=b"", checksums=checksums))
        return replace(download, checksums=checksums)

    def _unchanged(self, response: Response, lease: Lease) -> Download | Outcome:
        """A 304 keeps the body, but its headers may have changed."""
        db, link = self.job.db, link_header(response)
        rereads = self.job.plan.rereads or "Refresh" in response.headers
        stored = stored_download(db, lease.key) if rereads or link else None
        if stored and (rereads or link != stored.link):
            again = replace(stored, fetched_at=time.time(), link=link or stored.link)
            return self._for_next_check(response, again)
        asked = self._asked_by_headers(response)
        if asked.noindex:
            links = [] if asked.nofollow else next(stored_links(db, [lease.key]))
            return Skipped(lease, causes.NOINDEX, links)
        return Unchanged(lease, asked.nofollow)

    def _for_next_check(self, response: Response, download: Download) -> Download:
        """Under nofollow no links are stored, and a 304 would not show that the header has gone."""
        if self._asked_by_headers(response).nofollow:
            return replace(download, etag=None, modified=None)
        return download

    def _asked_by_headers(self, response: Response) -> Directives:
        config = self.job.extraction
        return header_directives(config.agent, robots_tags(response) if config.obeys_meta else ())


def storable(lines: list[ListEntry], credentials: Credentials) -> list[SeedLine]:
    """A secret must not go to an address that was guessed, so a seed with one has no twins."""
    found = []
    for line in lines:
        for seed in line.seeds:
            has_twins = seed.is_bare and not credentials.may_go_to(seed.url)
            found.append(SeedLine(line.number, line.cell, seed.url, has_twins, line.labels))
        if not line.seeds:
            found.append(SeedLine(line.number, line.cell, None, False, line.labels))
    return found
