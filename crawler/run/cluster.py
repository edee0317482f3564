"""Workers as tasks on a Dask cluster, which places them and runs them again when they are lost."""

import logging
import tempfile
from typing import Any

from sitevec.crawler.run.workers import MAX_FAILURES, WorkerConfig, launch, workers_fail
from sitevec.features.base.errors import InputError, SitevecError, import_extra
from sitevec.features.store.locations import without_password

logger = logging.getLogger(__name__)

_CONNECT_SECONDS = 10


def run_worker(orders: WorkerConfig) -> None:
    """The task. Twisted's reactor runs once in a process, so each worker gets a process."""
    with tempfile.TemporaryFile() as errors, launch(orders, errors) as worker:
        if status := worker.wait():
            errors.seek(0)
            lines = errors.read().decode(errors="replace").splitlines()
            raise SitevecError(lines[-1] if status > 0 and lines else f"status {status}")


def connect(address: str) -> Any:
    distributed = import_extra("distributed", "dask", "-a dask")
    try:
        return distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except ValueError:
        raise InputError(
            f"dask must be a scheduler's address, not {without_password(address)!r}"
        ) from None
    except OSError:
        raise SitevecError(f"no Dask scheduler answers at {without_password(address)}") from None


class DaskCrew:
    def __init__(self, orders: WorkerConfig, size: int, address: str) -> None:
        self._orders = orders
        self._client = connect(address)
        if not self._client.nthreads():
            logger.warning("The Dask cluster has no workers yet; waiting for one")
        self._tasks = [self._submit() for _ in range(size)]

    def _submit(self) -> Any:
        # A closure, because Dask takes dataclasses apart and prints the arguments of failed tasks.
        orders = self._orders

        def sitevec_worker() -> None:
            run_worker(orders)

        return self._client.submit(sitevec_worker, pure=False, retries=MAX_FAILURES)

    def replace_dead(self) -> list[int]:
        if self._client.status == "closed":
            raise SitevecError("the Dask scheduler went away")
        for place, task in enumerate(self._tasks):
            error = task.exception() if task.status == "error" else None
            # A negative status is a kill; anything else failed on every one of Dask's retries.
            if error and type(error).__name__ != "KilledWorker" and "status -" not in str(error):
                raise workers_fail(str(error))
            if task.done():
                self._tasks[place] = self._submit()
        return []

    def kill_stalled(self) -> None:
        """PostgreSQL ends a stalled transaction by itself."""

    def dismiss(self) -> None:
        """The workers see in the store that the run is over, or that its owner is gone."""
        self._client.close(timeout=5)
