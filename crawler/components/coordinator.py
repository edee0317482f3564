"""The scheduler of a process that fetches nothing itself, and keeps a crew of workers going."""

from scrapy.crawler import Crawler

from sitevec.crawler.components.polling import PollingScheduler
from sitevec.crawler.config import sharing
from sitevec.crawler.run.local import LocalCrew
from sitevec.crawler.run.workers import Crew, WorkerConfig
from sitevec.features.store.locations import is_postgres


class Coordinator(PollingScheduler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        assert self.job.owns_run, "a worker must never start workers"
        self._crew: Crew | None = None

    def _hire(self) -> Crew:
        arguments = self.job.plan.arguments
        orders = WorkerConfig(self.job.location, sharing.for_own_workers(self.crawler.settings))
        if arguments.dask is None:
            return LocalCrew(orders, arguments.workers)
        from sitevec.crawler.run.cluster import DaskCrew

        return DaskCrew(orders, arguments.workers, arguments.dask)

    def tick(self) -> None:
        self._crew = self._crew or self._hire()
        if self.finish_if_done():
            return
        for pid in self._crew.replace_dead():
            self.worker.bury(pid)
        self.worker.dismiss_silent()
        self.write_feeds()
        self.tick_within(0.1)

    def lose_place(self) -> None:
        # A worker that stalls while it writes to SQLite keeps the lock until it dies.
        if self._crew and self.away_since is not None and not is_postgres(self.job.location):
            self._crew.kill_stalled()

    def wind_up(self) -> None:
        if self._crew:
            self._crew.dismiss()
        self.write_feeds()
