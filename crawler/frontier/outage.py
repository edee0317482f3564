"""Telling a run that was cut off, as when the network went down, from one with a few dead hosts."""

from sitevec.crawler.frontier import host_table, url_table
from sitevec.features.base.errors import SitevecError
from sitevec.features.store import causes
from sitevec.features.store.database import Database
from sitevec.features.store.runs import Run

_WHOLE_HOST = (causes.HOST_GIVEN_UP, causes.NO_ROBOTS)
_MANY_HOSTS = 10
_LATE = 0.9  # Of a run's pages, the share after which a host's first failure comes at its end.
_PATIENCE = 86400  # A run that is older finishes anyway, or a site that is gone would stall it.


class Outage(SitevecError):
    """The run stays unfinished, so that the same command resumes it."""


def check_for_outage(db: Database, run: Run) -> None:
    """Raise if most of the hosts that had been answering were given up with URLs left."""
    if not run.pages or db.now() - run.started_at > _PATIENCE:
        return
    if not (failures := url_table.deferred_failures(db)):
        return
    served, late = host_table.served_or_late(db, _LATE * run.pages)
    cut_off = served & {host for host, cause, _ in failures if cause in _WHOLE_HOST}
    # In a list of sites some never answer, but they do not all come last.
    if len(unheard := late & {host for host, _, _ in failures} - served) >= _MANY_HOSTS:
        cut_off |= unheard
    if len(cut_off) > len(served | cut_off) / 2:
        who = min(cut_off) if len(cut_off) == 1 else f"{len(cut_off):,} hosts"
        left = sum(urls for host, _, urls in failures if host in cut_off)
        raise Outage(f"{who} stopped answering, with {left:,} of the URLs still to fetch")
