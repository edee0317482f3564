"""Bounding the time that one page may take."""

import asyncio
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from sitevec.features.base.errors import LimitError


class Watchdog:
    """An alarm interrupts Python code. If compiled code ignores it, the process is ended."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._watched: set[asyncio.Task[object] | None] = set()
        self._has_signals = threading.current_thread() is threading.main_thread()
        if self._has_signals:
            signal.signal(signal.SIGALRM, self._alarm)

    @contextmanager
    def watching(self) -> Iterator[None]:
        task = asyncio.current_task()
        self._watched.add(task)
        self._set_timers(self.seconds)
        try:
            yield
        finally:
            self._watched.discard(task)
            if not self._watched:
                self._set_timers(0)

    def overrun(self) -> LimitError:
        return LimitError(f"extraction took longer than {self.seconds:g} s")

    def _set_timers(self, seconds: float) -> None:
        if self._has_signals:
            signal.setitimer(signal.ITIMER_REAL, seconds, seconds)
            # SIGVTALRM has no handler, so it kills. The frontier counts that against the page.
            signal.setitimer(signal.ITIMER_VIRTUAL, seconds and 2 * seconds + 5)

    def _alarm(self, number: int, frame: FrameType | None) -> None:
        if self._watched and asyncio.current_task() in self._watched:
            raise self.overrun()
