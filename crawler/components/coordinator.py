"""The scheduler of a process that fetches nothing itself, and keeps its workers going."""

from sitevec.crawler.components.polling import PollingScheduler
from sitevec.crawler.run.cluster import DaskWorkers
from sitevec.crawler.run.workers import LocalWorkers, WorkerConfig, Workers
from sitevec.features.store.locations import is_postgres


class CoordinatorScheduler(PollingScheduler):
    _workers: Workers | None = None

    def poll(self) -> None:
        if self._workers is None:
            config = WorkerConfig(self.job.location, self.job.worker_settings)
            size, dask = self.job.plan.arguments.workers, self.job.plan.arguments.dask
            self._workers = DaskWorkers(config, size, dask) if dask else LocalWorkers(config, size)
        if self.finish_if_done():
            return
        for pid in self._workers.replace_dead():
            self.worker.evict_dead(pid)
        self.worker.evict_silent()
        self.write_feeds()
        self.poll_within(0.1)

    def drop_leases(self) -> None:
        # A worker that stalls while it writes to SQLite keeps the lock until it dies.
        if self._workers and self.away_since is not None and not is_postgres(self.job.location):
            self._workers.kill_stalled()

    def flush(self) -> None:
        if self._workers:
            self._workers.stop()
        self.write_feeds()
