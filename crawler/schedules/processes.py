"""Running sitevec's commands and a schedule's hook, in processes that end with the service."""

import os
import shlex
import signal
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired
from tempfile import NamedTemporaryFile, TemporaryDirectory, TemporaryFile

from sitevec.crawler.output.result import RESULT_FILE, read_result
from sitevec.crawler.output.terminal import hide_passwords, say
from sitevec.crawler.run.workers import SITEVEC, start_process

HOOK_SECONDS = 60


def run_command(words: list[str], folder: str, store: str) -> tuple[int, str]:
    """Run sitevec, passing its log on. Returns its status, and its summary or error."""
    with NamedTemporaryFile("r") as result:
        env = {"SITEVEC_STORE": store, RESULT_FILE: result.name}
        try:
            process = start_process(words, env, cwd=folder, stderr=PIPE, errors="replace")
        except OSError as error:
            return 1, f"cannot start in {folder}: {error.strerror}"
        # A supervised crawl notices by itself that the service is gone.
        with (
            process,
            ending_with_service(None if "--supervised" in words else process.pid, "TERM"),
        ):
            try:
                for line in process.stderr or ():
                    # Scrapy logs the whole URL of an output.
                    say(f"  {hide_passwords(line.rstrip())}")
                process.wait()
            except KeyboardInterrupt:
                process.terminate()
                with suppress(TimeoutExpired):
                    process.communicate(timeout=20)
                raise
        line = read_result(result).get("line", f"ended with status {process.returncode}")
        return process.returncode, hide_passwords(line)


@contextmanager
def ending_with_service(group: int | None, signal_name: str) -> Iterator[None]:
    """Signal a process group if the service is killed, or it could overtake the next service's."""
    if group is None:
        yield
        return
    # Nothing is written to the pipe, so `read` returns only when this process is gone.
    script = f"read _; kill -s {signal_name} -- -{group}"
    with Popen(script, shell=True, stdin=PIPE, stderr=DEVNULL, start_new_session=True) as watcher:
        try:
            yield
        finally:
            watcher.kill()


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
