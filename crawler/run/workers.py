"""Workers as child processes, and what a coordinator needs from any kind of worker."""

import json
import logging
import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import IO, Any, Protocol, cast

from sitevec.features.base.errors import SitevecError

MAX_FAILURES = 3
# -P keeps a file in the working folder from shadowing a module.
SITEVEC = (sys.executable, "-P", "-m", "sitevec.crawler")

logger = logging.getLogger(__name__)

_STOP_SECONDS = 5
_SHORT_LIFE_SECONDS = 10


@dataclass(frozen=True, repr=False)
class WorkerConfig:
    """It may hold secrets, so it goes through a pipe and never shows in a log."""

    store: str
    settings: dict[str, Any]


class Workers(Protocol):
    def replace_dead(self) -> list[int]:
        """Returns the ids of the processes on this machine that were found dead."""

    def kill_stalled(self) -> None: ...

    def stop(self) -> None: ...


def start_process(words: list[str], env: dict[str, str], **options: Any) -> subprocess.Popen[Any]:
    """With `--supervised` it ends when its stdin closes, so it cannot outlive this process."""
    # Its own session keeps Ctrl-C for this process, which then stops it in good order.
    options |= {"stdin": subprocess.PIPE, "start_new_session": True, "env": os.environ | env}
    return subprocess.Popen([*SITEVEC, *words], **options)


def start_worker(config: WorkerConfig, env: dict[str, str]) -> subprocess.Popen[bytes]:
    process = start_process(["work", "--supervised"], env, bufsize=0)
    assert process.stdin is not None
    # A worker that is dead already is found, and replaced, like any other.
    with suppress(BrokenPipeError):
        process.stdin.write(json.dumps(asdict(config)).encode() + b"\n")
    return process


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
