"""What a crew of workers does for its coordinator, and how one worker process is started."""

import json
import subprocess
import sys
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import IO, Any, Protocol

from sitevec.features.base.errors import SitevecError

MAX_FAILURES = 3
# -P keeps a file in the working folder from shadowing a module.
SITEVEC = (sys.executable, "-P", "-m", "sitevec.crawler")
WORK = ("work", "--supervised")


@dataclass(frozen=True, repr=False)
class WorkerConfig:
    """They may hold secrets, so they go through a pipe and never show in a log."""

    store: str
    settings: dict[str, Any]

    def send(self, pipe: IO[bytes]) -> None:
        # A worker that is dead already is found, and replaced, like any other.
        with suppress(BrokenPipeError):
            pipe.write(json.dumps(asdict(self)).encode() + b"\n")


class Crew(Protocol):
    def replace_dead(self) -> list[int]:
        """Returns the ids of the processes on this machine that were found dead."""

    def kill_stalled(self) -> None: ...

    def dismiss(self) -> None: ...


def launch(orders: WorkerConfig, stderr: IO[bytes]) -> subprocess.Popen[bytes]:
    """Start a worker. It ends when its stdin closes, so it cannot outlive this process."""
    # Its own session keeps Ctrl-C for the coordinator, which stops the workers in good order.
    process = subprocess.Popen(
        [*SITEVEC, *WORK],
        stdin=subprocess.PIPE,
        stderr=stderr,
        bufsize=0,
        start_new_session=True,
    )
    assert process.stdin is not None
    orders.send(process.stdin)
    return process


def workers_fail(cause: str) -> SitevecError:
    return SitevecError(f"the workers keep failing: {cause.removeprefix('error: ')}")
