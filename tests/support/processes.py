"""Watching and signalling processes that a test started, any of which may end at any moment."""

import os
import signal
from contextlib import suppress

import psutil


def find(pid):
    """The live process with this id, or None."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        return process if is_alive(process) else None


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def children_of(process, recursive=False):
    parent = find(process.pid)
    return list(filter(is_alive, parent.children(recursive))) if parent else []


def send(process, number):
    with suppress(psutil.NoSuchProcess):
        process.send_signal(number)


def kill_family(process):
    """End a `Popen` and all that it started."""
    descendants = children_of(process, recursive=True)
    process.kill()
    for each in descendants:
        send(each, signal.SIGKILL)
    process.wait()


def with_pid(task):
    return task, os.getpid()
