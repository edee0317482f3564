"""A run as `status --json` gives it, and `crawl()` returns it."""

from typing import Any

from sitevec.crawler.output.terminal import timestamp
from sitevec.features.store.pages import Change
from sitevec.features.store.status import RunStatus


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
