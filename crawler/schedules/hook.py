"""Running a schedule's `--on-change` command."""

import os
import shlex
import signal
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import Popen, TimeoutExpired
from tempfile import TemporaryDirectory, TemporaryFile

from sitevec.crawler.run.workers import SITEVEC
from sitevec.crawler.schedules.processes import ending_with_service

HOOK_SECONDS = 60


def run_hook(
    command: str, lines: Iterable[str], folder: str, variables: Mapping[str, str]
) -> str | None:
    """Give the command the lines. Returns what went wrong."""
    try:
        # A file and not a pipe, so that a command that never reads it cannot block the service.
        with TemporaryFile("w+", encoding="utf-8") as given, _search_path() as path:
            given.writelines(f"{line}\n" for line in lines)
            given.seek(0)
            process = Popen(
                command,
                shell=True,
                stdin=given,
                stdout=sys.stderr,
                cwd=folder,
                env={**os.environ, **variables, "PATH": path},
                start_new_session=True,
            )
            return _wait_for_hook(process)
    except OSError as error:
        return f"could not be started: {error.strerror}"


def _wait_for_hook(process: Popen[bytes]) -> str | None:
    try:
        with ending_with_service(process.pid, "KILL"):
            status = process.wait(HOOK_SECONDS)
        return f"failed with status {status}" if status else None
    except TimeoutExpired:
        return f"timed out after {HOOK_SECONDS} s, and was killed"
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


@contextmanager
def _search_path() -> Iterator[str]:
    """A PATH on which `sitevec` is this installation, and no other program changes its meaning."""
    with TemporaryDirectory() as folder:
        script = Path(folder, "sitevec")
        script.write_text(f'#!/bin/sh\nexec {shlex.join(SITEVEC)} "$@"\n')
        script.chmod(0o700)
        yield os.pathsep.join([folder, *os.get_exec_path(), sysconfig.get_path("scripts")])
