"""What became of URLs. This reads the `frontier` table, which `crawler/frontier/` writes."""

from collections.abc import Iterator
from typing import NamedTuple

from sitevec.features.base.urls import PROBE_NAME, url_key
from sitevec.features.store import causes
from sitevec.features.store.database import Database
from sitevec.features.store.runs import Run, RunState
from sitevec.features.store.tallies import Result

# Nobody named a probe or a guessed sitemap, so only such a sitemap that is there counts.
_NAMED = f"(listing <> 2 OR outcome = '{Result.SITEMAP}') AND url NOT LIKE '%{PROBE_NAME}'"


class MetURL(NamedTuple):
    url: str
    outcome: str  # page, redirect, sitemap, skipped, failed or queued
    cause: str | None
    redirects_to: str | None
    key: int
    found_on: str | None  # the noindex page that first linked to it, whose links are not stored


def met_urls(db: Database, latest: Run, only_failed: bool = False) -> Iterator[MetURL]:
    """A URL that was met both as a sitemap and as a page comes last as a page."""
    left_over: tuple[str, str | None] = "queued", None
    if latest.state is RunState.FINISHED:
        is_full = latest.pages >= (latest.arguments.get("max_pages") or latest.pages + 1)
        left_over = "skipped", "past max_pages" if is_full else "below min_relevance"
    which = f"{_NAMED} AND outcome = '{Result.FAILED}'" if only_failed else _NAMED
    found_on = "SELECT url FROM frontier other WHERE other.key = frontier.source AND other.code = ?"
    for key, url, is_sitemap, outcome, code, cause, target, noindex_page in db.stream(
        f"SELECT key, url, listing, outcome, code, cause, redirects.target, ({found_on})"
        f" FROM frontier LEFT JOIN redirects USING (key) WHERE {which} ORDER BY listing DESC",
        causes.NOINDEX.code,
    ):
        # A redirect that leaves the scope is skipped.
        left_scope = outcome == Result.SKIPPED and code == causes.BAD_REDIRECT.code
        target = target if outcome == Result.REDIRECT or left_scope else None
        name = "sitemap" if outcome == Result.SITEMAP else outcome
        name, cause = (name, cause or None) if outcome else left_over
        yield MetURL(url, name, cause, target, ~key if is_sitemap else key, noindex_page)


class Redirects:
    """Where each URL redirected when it was last fetched, in whichever run."""

    def __init__(self, db: Database) -> None:
        self._targets: dict[int, str] = dict(db.stream("SELECT key, target FROM redirects"))

    def chain(self, url: str) -> dict[int, str]:
        """The URL and those that it leads through, by key. A loop leads nowhere."""
        first = key = url_key(url)
        chain = {key: url}
        while target := self._targets.get(key):
            if (key := url_key(target)) in chain:
                return {first: url}
            chain[key] = target
        return chain
