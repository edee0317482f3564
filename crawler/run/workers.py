"""Workers as child processes, or as tasks on a Dask cluster, which runs them again when lost."""

import json
import logging
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import IO, Any, Protocol, cast

from sitevec.crawler.output.result import RESULT_FILE, read_result
from sitevec.features.base.errors import InputError, SitevecError, import_extra
from sitevec.features.store.locations import without_password

logger = logging.getLogger(__name__)
MAX_FAILURES = 3
# -P keeps a file in the working folder from shadowing a module.
SITEVEC = (sys.executable, "-P", "-m", "sitevec.crawler")

_STOP_SECONDS = 5
_SHORT_LIFE_SECONDS = 10

_CONNECT_SECONDS = 10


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
        """Kills them all, since we cannot tell which of them holds the store's write lock."""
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


def run_worker(config: WorkerConfig) -> None:
    """The task. Twisted's reactor runs once in a process, so each worker gets a process."""
    with tempfile.NamedTemporaryFile("r") as result:
        with start_worker(config, {RESULT_FILE: result.name}) as worker:
            status = worker.wait()
        # A worker that was killed is simply replaced. One that fails is tried a few more times.
        if status > 0:
            cause = read_result(result).get("line", f"status {status}")
            raise SitevecError(f"the workers keep failing: {cause}")


class DaskWorkers:
    def __init__(self, config: WorkerConfig, size: int, address: str) -> None:
        self._config = config
        self._distributed = import_extra("distributed", "dask", "-a dask")
        shown = without_password(address)
        try:
            self._client = self._distributed.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except ValueError:
            raise InputError(f"dask must be a scheduler's address, not {shown!r}") from None
        except OSError:
            raise SitevecError(f"no Dask scheduler answers at {shown}") from None
        if not self._client.nthreads():
            logger.warning("The Dask cluster has no workers yet; waiting for one")
        self._tasks = [self._submit() for _ in range(size)]

    def _submit(self) -> Any:
        # A closure, because Dask takes dataclasses apart and prints the arguments of failed tasks.
        config = self._config

        def sitevec_worker() -> None:
            run_worker(config)

        return self._client.submit(sitevec_worker, pure=False, retries=MAX_FAILURES)

    def replace_dead(self) -> list[int]:
        if self._client.status == "closed":
            raise SitevecError("the Dask scheduler went away")
        for place, task in enumerate(self._tasks):
            error = task.exception() if task.status == "error" else None
            if error and not isinstance(error, self._distributed.KilledWorker):
                raise SitevecError(str(error))
            if task.done():
                self._tasks[place] = self._submit()
        return []

    def kill_stalled(self) -> None:
        """PostgreSQL ends a stalled transaction by itself."""

    def stop(self) -> None:
        """The workers see in the store that the run is over, or that its owner is gone."""
        self._client.close(timeout=5)
