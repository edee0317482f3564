"""Workers forked ahead of time, so that they need not spend a second on their own imports.

A fork is safe only before the reactor and the store exist, so replacements are started afresh.
"""

import os
import signal
import subprocess
import sys
import time
import traceback
from contextlib import suppress
from typing import IO, NoReturn

from sitevec.crawler.cli import main
from sitevec.crawler.run.workers import WORK

waiting: list["Fork"] = []


class Fork:
    """As much of `subprocess.Popen` as a crew needs."""

    def __init__(self) -> None:
        orders, ours = os.pipe()
        self.pid = os.fork()
        if self.pid == 0:
            os.close(ours)
            _work(orders)
        os.close(orders)
        self.stdin: IO[bytes] = os.fdopen(ours, "wb", buffering=0)
        self.returncode: int | None = None

    def poll(self) -> int | None:
        if self.returncode is None:
            pid, status = os.waitpid(self.pid, os.WNOHANG)
            self.returncode = os.waitstatus_to_exitcode(status) if pid else None
        return self.returncode

    def wait(self, timeout: float | None = None) -> int:
        started = time.monotonic()
        while (status := self.poll()) is None:
            if timeout is not None and time.monotonic() - started > timeout:
                raise subprocess.TimeoutExpired(WORK, timeout)
            time.sleep(0.005)
        return status

    def kill(self) -> None:
        if self.poll() is None:
            os.kill(self.pid, signal.SIGKILL)


def stand_by(count: int) -> None:
    # macOS's system libraries do not survive a fork.
    if sys.platform == "linux":
        import sitevec.crawler.components.processor
        import sitevec.crawler.spiders.site  # noqa: F401

        for _ in range(count):
            waiting.append(Fork())


def _work(orders: int) -> NoReturn:
    """Wait for orders on stdin, as a started worker does. If none come, end quietly."""
    status = 1
    try:
        for sibling in waiting:
            sibling.stdin.close()
        os.setsid()
        os.dup2(orders, 0)
        sys.stdin = os.fdopen(0)
        sys.argv = [sys.argv[0], *WORK]
        main()
    except SystemExit as leaving:
        status = leaving.code if isinstance(leaving.code, int) else 1
    except BaseException:
        traceback.print_exc()
    finally:
        with suppress(OSError):
            sys.stderr.flush()
        os._exit(status)
