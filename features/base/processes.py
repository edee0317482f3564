"""Calling a function in other processes, to use every core.

They are new interpreters on every system. Those of `multiprocessing` would run the user's script
again, and would outlive a parent that is killed.
"""

import gc
import os
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection, Pipe
from queue import SimpleQueue
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

# A process takes as long to start as a hundred pages or two, and one store keeps only so many busy.
_PAGES_A_WORKER = 400
_MOST_WORKERS = 8
_SERVE = f"import sys; sys.path[:] = sys.argv[2:]; import {__name__} as p; p.serve(sys.argv[1])"


def workers_for(pages: int) -> int:
    """How many processes are worth starting to extract so many pages."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return max(1, min(cores, _MOST_WORKERS, pages // _PAGES_A_WORKER))


def map_in_processes(
    function: Callable[[Task], Result], tasks: Iterable[Task], workers: int
) -> Generator[Result, None, None]:
    """Like `map`, and as lazy but for two tasks a worker. Closing it ends the workers.

    Whatever a worker fails to do is done in this process. So an error is raised as `map` would
    raise it, and neither a function that cannot be pickled nor a killed worker loses a result.
    """
    if workers == 1:
        yield from map(function, tasks)
        return
    idle: SimpleQueue[Connection] = SimpleQueue()

    def delegate(task: Task) -> Result:
        connection = idle.get()
        try:
            connection.send((function, task))
            result: Result = connection.recv()
            return result
        finally:
            idle.put(connection)

    def outcome(task: Task, future: Future[Result]) -> Result:
        return function(task) if future.exception() else future.result()

    with ExitStack() as pipes, ThreadPoolExecutor(workers) as threads, ExitStack() as processes:
        for _ in range(workers):
            ours, theirs = Pipe()
            idle.put(pipes.enter_context(ours))
            with theirs, suppress(OSError):
                processes.callback(processes.enter_context(_start(theirs.fileno())).kill)
        pending: deque[tuple[Task, Future[Result]]] = deque()
        for task in tasks:
            pending.append((task, threads.submit(delegate, task)))
            if len(pending) > 2 * workers:
                yield outcome(*pending.popleft())
        yield from (outcome(*each) for each in pending)


def _start(descriptor: int) -> subprocess.Popen[bytes]:
    # Its own session keeps Ctrl-C for this process, and it needs no threads for arithmetic.
    return subprocess.Popen(
        [sys.executable, "-c", _SERVE, str(descriptor), *map(str, sys.path)],
        stdin=subprocess.PIPE,
        pass_fds=[descriptor],
        start_new_session=True,
        env={"OPENBLAS_NUM_THREADS": "1"} | os.environ,
    )


def serve(descriptor: str) -> None:
    """A worker. It ends at its first error, and leaves it to the parent to meet and report."""
    threading.Thread(target=_follow_parent, daemon=True).start()
    gc.set_threshold(50_000, 1, 1)  # Pages make many objects and few cycles.
    with suppress(Exception), Connection(int(descriptor)) as connection:
        while True:
            function, task = connection.recv()
            connection.send(function(task))


def _follow_parent() -> None:
    """The parent's end of the pipe closes when it is killed, even while a task never returns."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)
