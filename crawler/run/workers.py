"""Starting sitevec in another process, and what a coordinator needs from its workers."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any, Protocol

MAX_FAILURES = 3
# -P keeps a file in the working folder from shadowing a module.
SITEVEC = (sys.executable, "-P", "-m", "sitevec.crawler")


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
