"""One process's part in a run, which all of a crawler's components share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sitevec.crawler.config.extraction import ExtractionConfig
from sitevec.crawler.frontier.plan import Plan
from sitevec.features.base.errors import SitevecError
from sitevec.features.store.database import Database


@dataclass(repr=False)
class Job:
    db: Database
    location: str  # may hold a password
    run: int
    plan: Plan
    extraction: ExtractionConfig
    seeds: Sequence[str]
    owns_run: bool  # False in a worker that joined it
    resumed: bool = False
    worker_settings: dict[str, Any] = field(default_factory=dict)
    interrupted: bool = False
    error: SitevecError | None = None

    @property
    def coordinates(self) -> bool:
        """Whether this process leaves the fetching to workers that it starts."""
        arguments = self.plan.arguments
        return self.owns_run and (arguments.workers > 1 or arguments.dask is not None)


def job_of(crawler: Any) -> Job | None:
    """Our spiders get their job before Scrapy builds any other component. Others have none."""
    job = getattr(crawler.spider, "job", None)
    return job if isinstance(job, Job) else None
