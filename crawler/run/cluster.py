"""Workers as tasks on a Dask cluster, which places them and runs them again when they are lost."""

import logging
import tempfile
from typing import Any

from sitevec.crawler.output.result import RESULT_FILE, read_result
from sitevec.crawler.run.workers import MAX_FAILURES, WorkerConfig, start_worker
from sitevec.features.base.errors import InputError, SitevecError, import_extra
from sitevec.features.store.locations import without_password

logger = logging.getLogger(__name__)

_CONNECT_SECONDS = 10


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
