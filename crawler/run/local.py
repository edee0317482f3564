"""Workers as child processes."""

import logging
import subprocess
import sys
import time
from contextlib import suppress

from sitevec.crawler.run import standby
from sitevec.crawler.run.workers import MAX_FAILURES, WorkerConfig, launch, workers_fail

logger = logging.getLogger(__name__)

_PARTING_SECONDS = 5
_SHORT_LIFE = 10

_Process = subprocess.Popen[bytes] | standby.Fork


class LocalCrew:
    def __init__(self, orders: WorkerConfig, size: int) -> None:
        self._orders = orders
        self._size = size
        self._workers: dict[_Process, float] = {}
        self._failures = 0
        self.replace_dead()

    def replace_dead(self) -> list[int]:
        dead = [worker for worker in self._workers if worker.poll() is not None]
        for worker in dead:
            short_lived = time.monotonic() - self._workers.pop(worker) < _SHORT_LIFE
            _hang_up(worker)
            # Status 1 and 2 are errors that it reported, and its successor would meet them too.
            self._failures = (
                self._failures + 1 if short_lived and worker.returncode in (1, 2) else 0
            )
            if self._failures >= MAX_FAILURES * self._size:
                raise workers_fail("see their errors above")
            logger.warning(
                "Worker %d ended with status %d; replacing it", worker.pid, worker.returncode
            )
        while len(self._workers) < self._size:
            self._workers[self._start()] = time.monotonic()
        return [worker.pid for worker in dead]

    def _start(self) -> _Process:
        if not standby.waiting:
            return launch(self._orders, sys.stderr.buffer)
        fork = standby.waiting.pop()
        self._orders.send(fork.stdin)
        return fork

    def kill_stalled(self) -> None:
        """There is no telling which one holds the lock, and the others are only waiting for it."""
        for worker in self._workers:
            worker.kill()
            worker.wait()

    def dismiss(self) -> None:
        deadline = time.monotonic() + _PARTING_SECONDS
        for worker in self._workers:
            _hang_up(worker)
        for worker in self._workers:
            with suppress(subprocess.TimeoutExpired):
                worker.wait(max(0, deadline - time.monotonic()))
            worker.kill()
            worker.wait()


def _hang_up(worker: _Process) -> None:
    assert worker.stdin is not None
    worker.stdin.close()
