"""Running the `crawl` command in a child process.

Twisted's reactor runs only once in a process, and not inside another event loop.
"""

import codecs
import json
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import PIPE, Popen
from typing import IO, Any

from sitevec.crawler.output.result import RESULT_FILE, WATCHED, read_result
from sitevec.crawler.run.workers import SITEVEC


def run_crawl(
    spider: str, arguments: list[str], settings: dict[str, Any]
) -> tuple[int, dict[str, Any]]:
    """Returns the command's exit status, and what it reported."""
    command = [*SITEVEC, "crawl", spider, "--supervised", "--piped"]
    # A command line is short, and shows its secrets to every user of the machine.
    piped = json.dumps({"arguments": arguments, "settings": settings}).encode() + b"\n"
    with tempfile.NamedTemporaryFile("r") as result, _interruptible():
        env = _environment() | {RESULT_FILE: result.name}
        with Popen(command, stdin=PIPE, stderr=PIPE, env=env) as process:
            assert process.stdin and process.stderr
            try:
                with suppress(BrokenPipeError):
                    process.stdin.write(piped)
                    process.stdin.flush()
                _relay(process.stderr)
            except BaseException:
                # It stops in good order within seconds, and then the store is free again.
                with suppress(BrokenPipeError):
                    process.stdin.close()
                try:
                    _relay(process.stderr)
                finally:
                    process.kill()
                    process.wait()
                raise
        return process.returncode, read_result(result)


def _environment() -> dict[str, str]:
    # The child finds the modules that the caller does. It adds the working folder itself, last.
    path = [each for each in sys.path if Path(each).resolve() != Path.cwd()]
    env = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, path)), "PYTHONIOENCODING": "utf-8"}
    is_watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    return env | ({WATCHED: "1"} if is_watched else {})


def _relay(stderr: IO[bytes]) -> None:
    """A notebook shows what is written to `sys.stderr`, which is not the process's own."""
    chunks = iter(lambda: os.read(stderr.fileno(), 2**16), b"")
    for text in codecs.iterdecode(chunks, "utf-8", "replace"):
        print(text, end="", file=sys.stderr, flush=True)


@contextmanager
def _interruptible() -> Iterator[None]:
    """asyncio's own handler only cancels a task, which a call that blocks would never notice."""
    handler = signal.getsignal(signal.SIGINT)
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
