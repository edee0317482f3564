"""The closing summary of a crawl: what was stored, what failed and why, and what to do next."""

import shlex
import time
from collections import Counter
from collections.abc import Sequence

from scrapy.crawler import Crawler
from scrapy.signals import spider_closed

from sitevec.crawler.components.logs import log_line
from sitevec.crawler.download.base import Component
from sitevec.crawler.frontier.job import Job
from sitevec.crawler.frontier.leases import store_polled
from sitevec.crawler.frontier.tables.holds import Hold, holds
from sitevec.crawler.output.result import report_result
from sitevec.crawler.output.runs import CAUSES_SHOWN, problem_lines, shortened, site_lines
from sitevec.crawler.output.terminal import counted, program, say
from sitevec.crawler.run.examples import harvest_lines
from sitevec.features.base.errors import SitevecError
from sitevec.features.changes.records import RunChanges
from sitevec.features.store import causes
from sitevec.features.store.changes import change_counts, muted_counts
from sitevec.features.store.origins import read_lines
from sitevec.features.store.pages import Change, page_count
from sitevec.features.store.runs import Run, RunState, find_run
from sitevec.features.store.set_aside import count_set_aside
from sitevec.features.store.urls import Result, Tally, read_tallies
from sitevec.features.store.vocabulary import term_count

_HOLDS_SHOWN = 5
_ADVICE = {
    causes.BOT_CHECK: "The site turns crawlers away: ask its owner to let yours in.",
    causes.LOGIN_WALL: "Give the crawl a fresh login, in SITEVEC_HEADERS or SITEVEC_LOGINS.",
    causes.CONSENT_WALL: "If you consent, give the crawl your browser's cookie in SITEVEC_HEADERS.",
    causes.MAINTENANCE: "Crawl again when the site is back.",
    causes.PARKED: "The site seems to be gone: check your seeds.",
    causes.DEFAULT_PAGE: "There seems to be no site yet, or none any more: check your seeds.",
    causes.GATE: "If you may enter, give the crawl your browser's cookie in SITEVEC_HEADERS.",
    causes.ONE_TEXT: "Known pages keep their earlier rows.",
    causes.BARE_NOTICE: "Known pages keep their earlier rows.",
}

_SITE_CHANGES = 5
_MANY_SHELLS = 0.3
_BUSY_SHARE = 0.8  # of a second. Even a process that never idles waits a little for the store.
_WORTH_A_WORKER = 3  # busy seconds. A new worker takes about one to start.


def stand_in_lines(failed: Sequence[Tally], set_aside: int, store: str) -> list[str]:
    """`store` is the option that names the store, if one is needed."""
    lines = [
        f"{counted(tally.urls, 'URL')} gave a {tally.cause.text}, which was set aside. {advice}"
        for tally in failed
        if (advice := _ADVICE.get(tally.cause))
    ]
    if not set_aside:
        return lines
    replies = "1 reply was" if set_aside == 1 else f"{set_aside:,} replies were"
    return [
        *lines,
        f"{replies} set aside. To read them: {program()} pages --set-aside{store}",
        f"  If some are real pages: {program()} accept --match REGEX{store}",
    ]


def hold_lines(holds: Sequence[Hold]) -> list[str]:
    if not holds:
        return []
    more = len(holds) - _HOLDS_SHOWN
    later = ", or crawl again in a day" if any(hold.gone_since for hold in holds) else ""
    return [
        *(f"Held back: {_describe(hold)}." for hold in holds[:_HOLDS_SHOWN]),
        *([f"Held back: {counted(more, 'more host')}."] if more > 0 else []),
        f"Nothing of theirs was changed. If the loss is real, add -a accept_losses=true{later}.",
    ]


def hold_error(holds: Sequence[Hold]) -> str:
    others = f", and those of {counted(len(holds) - 1, 'more host')}" if holds[1:] else ""
    return f"{_describe(holds[0])}, so its changes were held back{others}"


def _describe(hold: Hold) -> str:
    return f"{hold.host} lost {hold.lost:,} of {hold.known:,} known pages at once ({hold.cause})"


class CoreUse:
    """How long a process had work for its whole core. A mean would hide that behind a slow tail."""

    def __init__(self, now: float, cpu: float) -> None:
        self._now, self._cpu = now, cpu
        self._busy = self._idle = 0.0

    def sample(self, now: float, cpu: float) -> None:
        if (seconds := now - self._now) >= 1:
            if cpu - self._cpu >= _BUSY_SHARE * seconds:
                self._busy += seconds
            else:
                self._idle += seconds
            self._now, self._cpu = now, cpu

    def remarks(self) -> list[str]:
        if self._busy < max(_WORTH_A_WORKER, self._idle):
            return []
        return [
            f"One core was the limit for {self._busy / (self._busy + self._idle):.0%} of the time: "
            "add -a workers=2, or as many as there are free cores."
        ]


class SummaryReporter(Component):
    """As the last to use the store, it also closes it, which releases the run's lock."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._started = time.monotonic()
        self._core = CoreUse(self._started, time.thread_time())
        crawler.signals.connect(self._report, spider_closed)
        if not self.job.coordinates:
            crawler.signals.connect(self._sample, store_polled)

    def _sample(self) -> None:
        self._core.sample(time.monotonic(), time.thread_time())

    def _report(self) -> None:
        job, lines, seconds = self.job, [], time.monotonic() - self._started
        try:
            with job.db, job.db.reading():
                lines = _summarise(job, seconds, self._core) if job.owns_run else []
        except SitevecError as error:
            job.error = job.error or error
        say(*lines)
        if lines:
            report_result(lines[0])
        if job.owns_run and self.settings["LOG_FILE"]:
            for line in [*lines, *([f"error: {job.error}"] if job.error else [])]:
                log_line(line)


def _summarise(job: Job, seconds: float, core: CoreUse) -> list[str]:
    """A finished run that achieved nothing gets an error too."""
    db, run = job.db, find_run(job.db, job.run)
    changes, finished = change_counts(db)[run.id], run.state is RunState.FINISHED
    pages, failed, skipped = (
        read_tallies(db, run.id, r) for r in (Result.PAGE, Result.FAILED, Result.SKIPPED)
    )
    outside = sum(tally.urls for tally in pages if tally.cause == causes.OUTSIDE)
    parts = [f"{changes[change]:,} {change}" for change in Change if changes[change]]
    if unchanged := run.pages - outside - changes[Change.ADDED] - changes[Change.CHANGED]:
        parts.append(f"{unchanged:,} unchanged")
    if outside:
        parts.append(f"{outside:,} outside the site")
    store = "" if db.name == "sitevec.db" else f" --store {shlex.quote(db.name)}"
    all_failed = f"  For each, with the pages that link to it: {program()} urls --failed{store}"
    site_wide = site_lines(RunChanges(db, run.id).of_sites(), _SITE_CHANGES)
    lines = [
        f"Run {run.id} {'finished' if finished else 'stopped'} after {seconds:.1f} s: "
        f"{counted(run.pages, 'page')}{' (' + ', '.join(parts) + ')' if parts else ''}.",
        f"{db.name} holds {counted(page_count(db), 'page')} and {counted(term_count(db), 'term')}.",
        *_seed_lines(job, store),
        *(f"Site-wide: {line}." for line in site_wide),
        *_muted_lines(muted_counts(db)[run.id], store),
        *problem_lines(failed),
        *([all_failed] if failed else []),
        *problem_lines(skipped),
        *_remarks(job, run),
        *core.remarks(),
        *_blocked_scripts(pages),
        *stand_in_lines(failed, count_set_aside(db, run.id), store),
    ]
    if not finished:
        return [*lines, "Next: run the same command to resume."]
    if held := holds(db, run.id):
        job.error = job.error or SitevecError(hold_error(held))
        return [*lines, *hold_lines(held)]
    if not run.pages and not changes and (failure := _failure([*failed, *skipped])):
        job.error = job.error or SitevecError(failure)
        return lines
    if run.id == 1:
        return [*lines, f"Next: {program()} export out{store}"]
    return [*lines, f"Next: {program()} changes{store}", f"      {program()} export out{store}"]


def _seed_lines(job: Job, store: str) -> list[str]:
    """How the lines of the list ended, if there are several."""
    if len(read_lines(job.db, job.run)) < 2:
        return []
    # It takes a while to import, and most crawls have one seed.
    from sitevec.features.listings.seeds import SeedOutcome, list_seeds

    counts = Counter(each["outcome"] for each in list_seeds(job.db, job.run).records)
    parts = ", ".join(f"{counts[each]:,} {each}" for each in SeedOutcome if counts[each])
    line = f"Seeds: {counted(counts.total(), 'line')} ({parts})."
    is_whole = counts[SeedOutcome.STORED] == counts.total()
    return [line if is_whole else f"{line} For each: {program()} seeds{store}"]


def _muted_lines(pages: int, store: str) -> list[str]:
    line = f"The differences on {counted(pages, 'page')} were muted. To see them: {program()}"
    return [f"{line} changes --all{store}"] if pages else []


def _remarks(job: Job, run: Run) -> list[str]:
    arguments = job.plan.arguments
    remarks = list(harvest_lines(job.db, run, arguments)) if arguments.is_focused else []
    if job.plan.online and not arguments.render and run.shells > _MANY_SHELLS * run.pages:
        remarks.append(
            f"{run.shells:,} of the pages look like empty script shells: "
            "add -a render=auto to run their JavaScript, or -a render=true for every page's."
        )
    return remarks


def _blocked_scripts(pages: list[Tally]) -> list[str]:
    blocked = [tally for tally in pages if tally.cause == causes.SCRIPTS_BLOCKED][:CAUSES_SHOWN]
    lines = [f"{counted(tally.urls, 'page')} rendered {tally.cause.text}." for tally in blocked]
    return lines and [*lines, "To fetch those scripts, add -s SITEVEC_RENDER_HOSTS=HOST,HOST."]


def _failure(problems: list[Tally]) -> str | None:
    # A run in which nothing was due had nothing to do.
    if problems and all(tally.cause == causes.NOT_DUE for tally in problems):
        return None
    if not problems:
        return "no page was found"
    return f"no page was stored: {problems[0].cause.text}, at {shortened(problems[0].example)}"
