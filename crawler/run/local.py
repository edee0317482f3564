"""Workers as child processes."""

import logging
import subprocess
import time
from contextlib import suppress
from typing import IO, cast

from sitevec.crawler.run.workers import MAX_FAILURES, WorkerConfig, start_worker
from sitevec.features.base.errors import SitevecError

logger = logging.getLogger(__name__)

_STOP_SECONDS = 5
_SHORT_LIFE_SECONDS = 10


class LocalWorkers:
    def __init__(self, config: WorkerConfig, size: int) -> None:
        self._config = config
        self._size = size
        self._workers: dict[subprocess.Popen[bytes], float] = {}
        self._failures = 0
        self.replace_dead()

    def replace_dead(self) -> list[int]:
        dead = [worker for worker in self._workers if worker.poll() is not None]
        for worker in dead:
            short_lived = time.monotonic() - self._workers.pop(worker) < _SHORT_LIFE_SECONDS
            cast(IO[bytes], worker.stdin).close()
            # Status 1 and 2 are errors that it reported, and its successor would meet them too.
            failed = short_lived and worker.returncode in (1, 2)
            self._failures = self._failures + 1 if failed else 0
            if self._failures >= MAX_FAILURES * self._size:
                raise SitevecError("the workers keep failing: see their errors above")
            if worker.returncode:
                logger.warning("Worker %d ended with status %d", worker.pid, worker.returncode)
        while len(self._workers) < self._size:
            self._workers[start_worker(self._config, {})] = time.monotonic()
        return [worker.pid for worker in dead]

    def kill_stalled(self) -> None:
        """There is no telling which one holds the lock, and the others are only waiting for it."""
        for worker in self._workers:
            worker.kill()
            worker.wait()

    def stop(self) -> None:
        deadline = time.monotonic() + _STOP_SECONDS
        for worker in self._workers:
            cast(IO[bytes], worker.stdin).close()
        for worker in self._workers:
            with suppress(subprocess.TimeoutExpired):
                worker.wait(max(0, deadline - time.monotonic()))
            worker.kill()
            worker.wait()
