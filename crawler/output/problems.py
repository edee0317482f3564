"""The URLs that a run failed on or skipped, by cause, as a crawl and `status` show them."""

from collections.abc import Sequence

from sitevec.crawler.output.terminal import counted, table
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
