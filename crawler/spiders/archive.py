"""The `archive` spider: WARC files or saved pages, through the same pipelines, offline."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from scrapy.http import Response

from sitevec.crawler.config.arguments import ARCHIVE_ARGUMENTS, Arguments
from sitevec.crawler.config.settings import has_own_code
from sitevec.crawler.download.archives.captures import Capture, Holder, latest_captures
from sitevec.crawler.download.archives.folders import find_captures, scan_source
from sitevec.crawler.download.responses import PAGE_STATUSES, download_of, outcome_of
from sitevec.crawler.frontier.job import Job
from sitevec.crawler.frontier.leases import Candidate, Lease, Outcome, Skipped
from sitevec.crawler.frontier.plan import Plan
from sitevec.crawler.frontier.policies.traps import too_long
from sitevec.crawler.frontier.tables import url_table
from sitevec.crawler.output.terminal import say
from sitevec.crawler.run.start import start_job
from sitevec.crawler.spiders.base import FrontierSpider
from sitevec.features.base.errors import InputError
from sitevec.features.base.processes import workers_for
from sitevec.features.base.urls import absolute, fingerprint
from sitevec.features.formats.pdf import check_pdf_extra
from sitevec.features.store import causes
from sitevec.features.store.pages import Download
from sitevec.features.upgrades.opening import open_database
from sitevec.settings.components import ARCHIVE

_NO_ORIGINAL = causes.Cause("no_original", "a revisit record whose original is not in the source")


class ArchiveSpider(FrontierSpider):
    name = "archive"
    accepts = ARCHIVE_ARGUMENTS
    components = ARCHIVE

    def start_job(self, arguments: Arguments) -> Job:
        if not arguments.source:
            raise InputError("no source: add -a source=FILE.warc.gz, or -a source=FOLDER")
        source, base = Path(arguments.source).expanduser().resolve(), arguments.base
        if not source.exists():
            raise InputError(f"there is no file or folder {arguments.source}")
        if base and not absolute(base):
            raise InputError(f"base must be an http(s) URL, not {base!r}")
        if arguments.pdf:
            check_pdf_extra()
        wanted = _wanted(find_captures(source, base), arguments)
        if not any(each.holder.may_be_page for each in wanted):
            hint = ", and no PDF" if arguments.pdf else "; -a pdf=true reads PDF too"
            raise InputError(f"{arguments.source} holds no HTML page, saved or in WARC{hint}")
        identity = fingerprint(f"{source} {base}")
        starts = partial(_index, source, base, arguments.store or self.settings["SITEVEC_STORE"])
        return start_job(self.name, arguments, self.settings, [], identity, starts)

    def default_workers(self, job: Job) -> int:
        """One a core, unless something of the user's may count on a single process."""
        settings, plan = self.settings, job.plan
        has_own_log = settings["LOG_FILE"] or not settings.getbool("LOG_ENABLED")
        if has_own_code(settings) or has_own_log or plan.concurrency == 1 or plan.arguments.dask:
            return 1
        return workers_for(min(url_table.count_queued(job.db), plan.max_pages))

    def read(self, response: Response, lease: Lease) -> Download | Outcome:
        if response.status not in PAGE_STATUSES:
            return outcome_of(response, lease)
        download = download_of(response, lease.url)
        is_page = self.job.plan.reads(download.body, download.content_type)
        return download if is_page else Skipped(lease, causes.NOT_A_PAGE)


def _index(source: Path, base: str | None, store: str | None, plan: Plan) -> Iterator[Candidate]:
    """The latest capture of each URL, in the order in which the files hold them."""
    with open_database(store, write=True) as db:
        latest = latest_captures(_announced(_wanted(scan_source(db, source, base), plan.arguments)))
    for rank, (key, capture) in enumerate(latest.items()):
        if capture.holder is Holder.DAMAGE or plan.scope.permits(capture.url):
            url, target = capture.url.encode(errors="replace").decode(), capture.to_text()
            skipped = _NO_ORIGINAL if capture.holder is Holder.REVISIT else too_long(url)
            yield Candidate(key, url, "archive", rank=rank, target=target, skipped=skipped)


def _wanted(captures: Iterable[Capture], arguments: Arguments) -> Iterator[Capture]:
    return (each for each in captures if arguments.pdf or not each.is_pdf)


def _announced(captures: Iterable[Capture]) -> Iterator[Capture]:
    """The progress line begins only after the scan, which can take minutes."""
    for count, capture in enumerate(captures, 1):
        if count % 20_000 == 0:
            say(f"Scanning the source: {count:,} pages so far")
        yield capture
