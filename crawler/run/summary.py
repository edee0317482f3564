"""The closing summary of a crawl: what was stored, what failed and why, and what to do next."""

import shlex
from dataclasses import dataclass

from sitevec.crawler.frontier.outcomes import OUTSIDE
from sitevec.crawler.output.terminal import counted, program, table
from sitevec.crawler.run.start import Job
from sitevec.features.store.changes import change_counts
from sitevec.features.store.pages import Change, page_count
from sitevec.features.store.runs import Run, RunState, Tally, find_run, tallies
from sitevec.features.store.vocabulary import term_count

_CAUSES_SHOWN = 8
_MANY_SHELLS = 0.3


@dataclass(frozen=True)
class Summary:
    lines: list[str]
    failure: str | None  # set when the run achieved nothing


def summarise(job: Job, seconds: float) -> Summary:
    db = job.db
    with db.reading():
        run, counts = find_run(db, job.run), tallies(db, job.run)
        changes = change_counts(db)[run.id]
        stored, terms = page_count(db), term_count(db)
    finished = run.state is RunState.FINISHED
    outside = sum(tally.urls for tally in counts if tally.cause == OUTSIDE)
    parts = [f"{changes[change]:,} {change}" for change in Change if changes[change]]
    if unchanged := run.pages - outside - changes[Change.ADDED] - changes[Change.CHANGED]:
        parts.append(f"{unchanged:,} unchanged")
    if outside:
        parts.append(f"{outside:,} outside the site")
    lines = [
        f"Run {run.id} {'finished' if finished else 'stopped'} after {seconds:.1f} s: "
        f"{counted(run.pages, 'page')}{' (' + ', '.join(parts) + ')' if parts else ''}.",
        f"{db.name} holds {counted(stored, 'page')} and {counted(terms, 'term')}.",
        *problem_lines(counts),
        *_remarks(job, run),
    ]
    failure = _failure(counts) if finished and not run.pages and not changes else None
    if not finished:
        lines.append("Next: run the same command to resume.")
    elif not failure:
        store = "" if db.name == "sitevec.db" else f" --store {shlex.quote(db.name)}"
        lines.append(f"Next: {program()} {'changes' if run.id > 1 else 'export out'}{store}")
        if run.id > 1:
            lines.append(f"      {program()} export out{store}")
    return Summary(lines, failure)


def problem_lines(counts: list[Tally], most: int | None = _CAUSES_SHOWN) -> list[str]:
    lines = []
    for outcome in ("failed", "skipped"):
        causes = [tally for tally in counts if tally.outcome == outcome]
        if causes:
            lines.append(f"{outcome.title()}: {sum(tally.urls for tally in causes):,}")
            rows = [(tally.urls, tally.cause, _short(tally.example)) for tally in causes[:most]]
            lines += [f"  {line}" for line in table(rows)]
            if len(rows) < len(causes):
                lines.append(
                    f"  and {counted(len(causes) - len(rows), 'more cause')}; see `status`"
                )
    return lines


def _remarks(job: Job, run: Run) -> list[str]:
    remarks, arguments = [], job.plan.arguments
    if arguments.topic and run.pages:
        remarks.append(f"Estimated harvest rate: {run.relevance / run.pages:.0%}.")
    if job.plan.online and not arguments.render and run.shells > _MANY_SHELLS * run.pages:
        remarks.append(
            f"{run.shells:,} of the pages look like empty script shells: "
            "add -a render=true to run their JavaScript."
        )
    return remarks


def _failure(counts: list[Tally]) -> str | None:
    problems = [tally for tally in counts if tally.outcome in ("failed", "skipped")]
    # A run in which nothing was due had nothing to do.
    if problems and all(tally.cause == "not due" for tally in problems):
        return None
    if not problems:
        return "no page was found"
    return f"no page was stored: {problems[0].cause}, at {_short(problems[0].example)}"


def _short(url: str) -> str:
    return url if len(url) <= 100 else f"{url[:97]}..."
