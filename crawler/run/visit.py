"""A downloaded page on its way through the pipelines, from its bytes to its record."""

from dataclasses import replace

from scrapy.http import Response

from sitevec.crawler.config.extraction import ExtractionConfig
from sitevec.crawler.download.responses import header, robots_tags
from sitevec.crawler.frontier.leases import Lease
from sitevec.crawler.frontier.outcomes import Outcome, Redirected, Reply, Skipped, Stored
from sitevec.crawler.frontier.plan import Plan
from sitevec.crawler.stand_ins.signs import Signs, read_signs
from sitevec.crawler.web.directives import Directives, read_directives
from sitevec.crawler.web.profile import anchors_of
from sitevec.features.changes.recording import Comparer, page_record
from sitevec.features.extraction import VIEWS, Extraction, Features
from sitevec.features.formats import pdf
from sitevec.features.groups.links import followable
from sitevec.features.page.document import Page
from sitevec.features.store import causes
from sitevec.features.store.pages import Download, PageRecord

_SHELL_CHARACTERS = 120  # A page with a script and no more text than this is a script shell.
_MAX_FEEDS = 20


class Visit:
    def __init__(
        self,
        response: Response,
        page: Download,
        config: ExtractionConfig,
        comparer: Comparer,
        plan: Plan | None = None,
    ) -> None:
        self._robots_tags = robots_tags(response)
        self._blocked_hosts: set[str] = response.meta.get("blocked_hosts", set())
        self._refresh = header(response, "Refresh")
        self._is_reread = response.status == 304
        self._is_screened = config.detects_stand_ins and not self._is_reread
        self._download = page
        self._config = config
        self._comparer = comparer
        self._plan = plan
        self.lease: Lease = response.meta.get("lease")  # type: ignore[assignment]  # the add-on has none
        self.directives = Directives()
        self.extraction: Extraction | None = None  # from `start` to `finish`
        self.record: PageRecord | None = None
        self.signs: Signs | None = None
        self.views: dict[str, object] = {}

    @property
    def size(self) -> int:
        return len(self._download.body)

    @property
    def may_join_batch(self) -> bool:
        """A PDF may take long, and a page that is suspected of a crash must run alone."""
        download = self._download
        return not (self.lease.suspect or pdf.is_pdf(download.body, download.content_type))

    def start(self) -> Extraction:
        """Parse the page, unless that is done."""
        if self.extraction is None:
            download = self._download
            if pdf.is_pdf(download.body, download.content_type):
                html = pdf.pdf_to_html(download.body, download.url)
                download = replace(download, body=html, content_type=pdf.CONTENT_TYPE)
                # No site answers with a PDF in place of a page.
                self._download, self._is_screened = download, False
            page = Page(download.body, download.url, download.content_type)
            self.extraction = Extraction(page, self._config.recipe)
        return self.extraction

    def parse(self) -> Extraction | None:
        """None for a page that is not to be stored: it says noindex, or refreshes at once."""
        extraction, config = self.start(), self._config
        page = extraction.page
        asked = read_directives(page, config.agent, self._robots_tags, self._refresh)
        self.directives = asked
        if not config.obeys_meta:
            asked.noindex = asked.nofollow = False
        found = followable(page, extraction.links, obey_nofollow=config.obeys_meta)
        self._links = [] if asked.nofollow else list(dict.fromkeys(found + asked.links))
        self.extraction = None if asked.noindex or asked.refresh else extraction
        if self.extraction is None and self._is_screened:
            # Login and maintenance pages often say noindex, which must not remove the real page.
            features = extraction.run()
            self.signs = read_signs(extraction, features, is_shell=False)
            self._title, self._text = features.title, features.text
        return self.extraction

    def finish(self, extraction: Extraction) -> Features:
        """Make the record, and let go of the parsed page."""
        features, page, keep_html = extraction.finish(), extraction.page, self._config.keeps_html
        record = page_record(self._download, extraction, features, self._links, keep_html)
        self._comparer.add_comparison(record, extraction, features)
        record.feeds = () if self.directives.nofollow else self.directives.feeds[:_MAX_FEEDS]
        is_empty = record.kept_length + record.stripped_length <= _SHELL_CHARACTERS
        self._is_shell = bool(extraction.layout and is_empty and page.tree.css_first("script"))
        self.signs = read_signs(extraction, features, self._is_shell) if self._is_screened else None
        self._anchors = anchors_of(page) if self._plan and self._plan.max_pages_per_seed else {}
        strategy = self._plan.strategy if self._plan else None
        self._evidence = strategy.observe(page, features) if strategy else None
        for name in self._plan.feed_views if self._plan else ():
            self.views[name] = VIEWS[name](page, extraction.recipe)
        self._title, self._text = features.title, features.text
        self.record, self.extraction = record, None
        return features

    def outcome(self, item: object) -> Outcome:
        """`item` is what the last pipeline returned, or None if one dropped it."""
        outcome = self._outcome(item)
        if self.signs:
            outcome.signs, outcome.reply = self.signs, self.reply(self.lease.network)
        return outcome

    def reply(self, network: int = 0) -> Reply:
        """For a page that has `signs`."""
        download = self._download
        headers = {
            "Content-Type": [download.content_type],
            "ETag": [download.etag or ""],
            "Last-Modified": [download.modified or ""],
            "Refresh": [self._refresh],
            "X-Robots-Tag": self._robots_tags,
        }
        may_be_kept = self._config.keeps_html and self.record is not None
        said = self._title, self._text
        return Reply(download.body, headers, download.fetched_at, network, *said, may_be_kept)

    def _outcome(self, item: object) -> Outcome:
        assert self._plan is not None
        lease, links = self.lease, self._links
        if self.directives.refresh and not self._plan.online:
            return Skipped(lease, causes.BAD_REDIRECT.about("a redirect"))
        if self.directives.refresh:
            return Redirected(lease, self.directives.refresh, permanent=True)
        if self.directives.noindex:
            return Skipped(lease, causes.NOINDEX, links)
        if self.record is None:
            return Skipped(lease, causes.DROPPED.about("pipeline"), links)
        item = item if self._plan.has_feeds else None
        stored = Stored(lease, self.record, self._text, links, self._is_shell, self._evidence, item)
        stored.anchors = self._anchors
        stored.is_as_before = self._is_reread
        if self._blocked_hosts:
            stored.remark = causes.SCRIPTS_BLOCKED.about(",".join(sorted(self._blocked_hosts)))
        return stored
