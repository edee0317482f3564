"""Bounding the time that one page may take.

In a process of our own, an alarm interrupts Python code. If compiled code ignores it, a second
timer ends the process, and the frontier counts that as a crash on the page. In a user's process
the signals are not ours, so a thread does the interrupting, and nothing is killed.
"""

import asyncio
import ctypes
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Self

from sitevec.features.base.errors import LimitError


class _Alarm:
    """The handler of SIGALRM. A process has one, which knows the limits that are running."""

    def __init__(self) -> None:
        self.limits: set[TimeLimit] = set()

    @classmethod
    def installed(cls) -> Self:
        if not isinstance(handler := signal.getsignal(signal.SIGALRM), cls):
            handler = cls()
            if _is_main_thread():
                signal.signal(signal.SIGALRM, handler)
        return handler

    def __call__(self, number: int, frame: FrameType | None) -> None:
        for limit in self.limits:
            if limit.task is None or limit.task is asyncio.current_task():
                raise limit.error


class TimeLimit:
    """Runs from when it is made. With a `task`, it interrupts no other."""

    def __init__(self, seconds: float, task: asyncio.Task[object] | None = None) -> None:
        self.error = _too_slow(seconds)
        self.task = task
        self._alarm = _Alarm.installed()
        self._alarm.limits.add(self)
        _set_timers(seconds)

    def cancel(self) -> None:
        self._alarm.limits.discard(self)
        if not self._alarm.limits:
            _set_timers(0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.cancel()


class _Interrupted(BaseException):
    """The time is up."""


@contextmanager
def time_limit_without_signals(seconds: float) -> Iterator[None]:
    """Interrupts this thread's Python code. A call into compiled code ends first."""
    target = ctypes.c_ulong(threading.get_ident()), ctypes.py_object(_Interrupted)
    timer = threading.Timer(seconds, ctypes.pythonapi.PyThreadState_SetAsyncExc, target)
    try:
        try:
            timer.start()
            yield
        finally:
            timer.cancel()
            timer.join()  # If it fires at the last moment, the exception still arrives in here.
    except _Interrupted:
        raise _too_slow(seconds) from None


def _too_slow(seconds: float) -> LimitError:
    return LimitError(f"extraction took longer than {seconds:g} s")


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def _set_timers(seconds: float) -> None:
    if _is_main_thread():
        signal.setitimer(signal.ITIMER_REAL, seconds, seconds)
        # SIGVTALRM has no handler, so it kills.
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds and 2 * seconds + 5)
