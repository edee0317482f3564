"""How a run went and what it changed, for people and for programs."""

from collections.abc import Iterator, Sequence
from typing import Any

from sitevec.crawler.output.terminal import counted, table, timestamp
from sitevec.features.changes.alignment import excerpts, marked
from sitevec.features.changes.records import PageChange, SiteChange
from sitevec.features.store.pages import Change
from sitevec.features.store.status import RunStatus
from sitevec.features.store.urls import Tally

CAUSES_SHOWN = 8

_PASSAGES_SHOWN = 10
_TERMS_SHOWN = 12
_CONTEXT = 60  # characters on each side of what changed
_PASSAGE_LENGTH = 600


def problem_lines(tallies: Sequence[Tally], most: int | None = CAUSES_SHOWN) -> list[str]:
    """A table of the failed URLs, or of the skipped ones."""
    if not tallies:
        return []
    rows = [(tally.urls, tally.cause.text, shortened(tally.example)) for tally in tallies[:most]]
    more = len(tallies) - len(rows)
    return [
        f"{tallies[0].result.title()}: {sum(tally.urls for tally in tallies):,}",
        *(f"  {line}" for line in table(rows)),
        *([f"  and {counted(more, 'more cause')}; see `status`"] if more else []),
    ]


def shortened(url: str) -> str:
    return url if len(url) <= 100 else f"{url[:97]}..."


def run_record(status: RunStatus) -> dict[str, Any]:
    run = status.run
    return {
        "run": run.id,
        "state": status.state,
        "started_at": timestamp(run.started_at),
        "finished_at": timestamp(run.finished_at),
        "pages": run.pages,
        **{change.value: status.changes[change] for change in Change},
        "failed": {tally.cause.text: tally.urls for tally in status.failed},
        "skipped": {tally.cause.text: tally.urls for tally in status.skipped},
    }


def site_lines(changes: Sequence[SiteChange], most: int | None = None) -> list[str]:
    lines = [change.sentence for change in changes[:most]]
    more = len(changes) - len(lines)
    return [*lines, f"and {more:,} more; see `changes`"] if more else lines


def page_lines(page: PageChange) -> Iterator[str]:
    """The passages before and after, and then the terms."""
    passages = page.passages
    for passage in passages[:_PASSAGES_SHOWN]:
        texts = marked(*excerpts(*passage, _CONTEXT, _PASSAGE_LENGTH))
        labels = ("before:", "after:") if all(texts) else ("gone:", "new:")
        yield from (f"{label:<7} {text}" for label, text in zip(labels, texts, strict=True) if text)
    if (more := len(passages) - _PASSAGES_SHOWN) > 0:
        yield f"and {counted(more, 'more passage')}; --json has all"
    if page.lacks_html:
        rest = "only the main text was compared" if passages else "no passages can be shown"
        yield f"no HTML was kept, so {rest}"
    # The other groups are mostly noise, unless nothing else says what changed.
    is_explained = passages or page.groups or page.change in (Change.ADDED, Change.REMOVED)
    for sign, terms in (("+", page.gained), ("-", page.lost)):
        for group in terms:
            if group in ("body", *page.groups) or not is_explained:
                more = len(terms[group]) - _TERMS_SHOWN
                shown = " ".join(terms[group][:_TERMS_SHOWN])
                yield f"{sign} {group}: {shown}" + f" (+{more:,} more)" * (more > 0)
    for group in page.groups:
        if group not in page.gained | page.lost:
            yield f"{group}: the counts of its terms changed"
