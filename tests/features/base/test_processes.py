import os
import signal
import subprocess
import sys
from contextlib import closing
from itertools import count, islice

import psutil
import pytest

from sitevec.features.base.processes import map_in_processes, workers_for

from support.cli import wait_until
from support.processes import is_alive, with_pid


def test_results_come_in_order_from_other_processes_which_end_with_the_iterator():
    tasks = count()
    with closing(map_in_processes(with_pid, tasks, 2)) as results:
        numbers, pids = zip(*islice(results, 50), strict=True)
    assert numbers == tuple(range(50))
    assert next(tasks) <= 54
    assert len(set(pids) - {os.getpid()}) == len(set(pids)) == 2
    assert not any(map(psutil.pid_exists, pids))


def test_a_killed_worker_loses_no_result():
    results = map_in_processes(with_pid, range(50), 2)
    os.kill(next(results)[1], signal.SIGKILL)
    assert [number for number, _ in results] == list(range(1, 50))


def test_a_function_without_a_name_runs_here_and_an_error_comes_in_its_turn(capfd):
    assert list(map_in_processes(lambda _: os.getpid(), range(9), 2)) == [os.getpid()] * 9
    results = map_in_processes(int, "12x4", 2)
    assert list(islice(results, 2)) == [1, 2]
    with pytest.raises(ValueError, match="'x'"):
        next(results)
    assert capfd.readouterr() == ("", "")


def test_a_script_runs_once_and_no_worker_outlives_it(tmp_path):
    (script := tmp_path / "unguarded.py").write_text(
        "import time\n"
        "from sitevec.features.base.processes import map_in_processes\n"
        "results = map_in_processes(time.sleep, [0, 600, 600], 2)\n"
        "print(next(results), flush=True)\n"
        "all(each is None for each in results)\n"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([sys.executable, script], **pipes) as process:
        assert process.stdout.readline() == b"None\n"
        workers = psutil.Process(process.pid).children()
        process.kill()
        assert process.stdout.read() == b""
    assert len(workers) == 2
    wait_until(lambda: not any(map(is_alive, workers)), 20)


def test_workers_are_as_many_as_the_cores_and_the_pages_are_worth(monkeypatch):
    for cores, expected in (1, [1, 1, 1, 1]), (3, [1, 1, 2, 3]), (64, [1, 1, 2, 8]):
        monkeypatch.setattr(os, "sched_getaffinity", lambda _, n=cores: range(n), raising=False)
        monkeypatch.setattr(os, "cpu_count", lambda n=cores: n)
        assert list(map(workers_for, [0, 799, 800, 10**6])) == expected
