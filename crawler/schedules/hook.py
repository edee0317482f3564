"""Running a schedule's `--on-change` command."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from tempfile import TemporaryFile

HOOK_SECONDS = 60


def run_hook(
    command: str, lines: Iterable[str], folder: str, variables: Mapping[str, str]
) -> str | None:
    """Give the command the lines, if there are any. Returns what went wrong."""
    try:
        # A file and not a pipe, so that a command that never reads it cannot block the service.
        with TemporaryFile("w+", encoding="utf-8") as given:
            given.writelines(f"{line}\n" for line in lines)
            if not given.tell():
                return None
            given.seek(0)
            process = subprocess.Popen(
                command,
                shell=True,
                stdin=given,
                stdout=sys.stderr,
                cwd=folder,
                env={**os.environ, **variables},
                start_new_session=True,
            )
    except OSError as error:
        return f"could not be started: {error.strerror}"
    try:
        status = process.wait(HOOK_SECONDS)
        return f"failed with status {status}" if status else None
    except subprocess.TimeoutExpired:
        return f"timed out after {HOOK_SECONDS} s, and was killed"
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
