"""Bounding the time that one page may take.

An alarm interrupts Python code. If compiled code ignores it, a second timer ends the process, and
the frontier counts that as a crash on the page.
"""

import asyncio
import signal
import threading
from types import FrameType
from typing import Self

from sitevec.features.base.errors import LimitError

_running: set["TimeLimit"] = set()


class TimeLimit:
    """Runs from when it is made. With a `task`, it interrupts no other."""

    def __init__(self, seconds: float, task: asyncio.Task[object] | None = None) -> None:
        self.error = LimitError(f"extraction took longer than {seconds:g} s")
        self.task = task
        if not _running and _is_main_thread():
            signal.signal(signal.SIGALRM, _alarm)
        _running.add(self)
        _set_timers(seconds)

    def cancel(self) -> None:
        _running.discard(self)
        if not _running:
            _set_timers(0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.cancel()


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def _set_timers(seconds: float) -> None:
    if _is_main_thread():
        signal.setitimer(signal.ITIMER_REAL, seconds, seconds)
        # SIGVTALRM has no handler, so it kills.
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds and 2 * seconds + 5)


def _alarm(number: int, frame: FrameType | None) -> None:
    for limit in _running:
        if limit.task is None or limit.task is asyncio.current_task():
            raise limit.error
