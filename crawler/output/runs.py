"""How a run went, for people and for programs."""

from collections.abc import Sequence
from typing import Any

from sitevec.crawler.output.terminal import counted, table, timestamp
from sitevec.features.store.pages import Change
from sitevec.features.store.status import RunStatus
from sitevec.features.store.tallies import Tally

CAUSES_SHOWN = 8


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
