"""Running the schedules that are due, one at a time, each crawl in a process of its own."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, TimeoutExpired

from sitevec.crawler.output.result import RESULT_FILE, read_result
from sitevec.crawler.output.terminal import json_line, say, timestamp
from sitevec.crawler.run.workers import start_process
from sitevec.crawler.schedules import schedule_table
from sitevec.crawler.schedules.atom import write_atom
from sitevec.crawler.schedules.hook import run_hook
from sitevec.crawler.schedules.schedule_table import AttemptResult, Schedule
from sitevec.features.base.errors import StoreError
from sitevec.features.listings.changes import list_changes
from sitevec.features.store.database import Database, Lock, StoreUnavailable
from sitevec.features.store.runs import Run, RunState, latest_run

_POLL_SECONDS = 0.5
_MAX_KILLS = 5  # of one run in a row, before it counts as failed


class Service:
    def __init__(self, db: Database, location: str) -> None:
        self._db = db
        self._location = location

    def run_forever(self) -> None:
        if not self._db.acquire(Lock.SCHEDULE):
            raise StoreError(f"another process is running the schedules of {self._db.name}")
        say(f"Running the schedules of {self._db.name}; Ctrl-C stops.")
        while True:
            try:
                self._db.reconnect()
                self._run_due()
                if not self._db.is_held(Lock.RUN):
                    self._db.checkpoint()
            except StoreUnavailable as error:
                say(f"{error}; waiting for it")
                time.sleep(5)
            time.sleep(_POLL_SECONDS)

    def run_once(self) -> bool:
        """Returns whether all that was due went well. What has to wait stays due."""
        if not self._db.acquire(Lock.SCHEDULE) or self._db.is_held(Lock.RUN):
            say(f"{self._db.name} is busy with another crawl, so nothing was started.")
            return True
        return self._run_due()

    def _run_due(self) -> bool:
        now, succeeded = self._db.now(), True
        for schedule in schedule_table.schedules(self._db):
            # It may have been removed while an earlier one ran.
            if schedule.due_at <= now and schedule in schedule_table.schedules(self._db):
                succeeded &= self._run(schedule)
        return succeeded

    def _run(self, schedule: Schedule) -> bool:
        for kills in range(_MAX_KILLS + 1):
            if not self._store_comes_free():
                return True
            attempt = schedule_table.begin_attempt(self._db, schedule.name)
            say(f"{timestamp(time.time())} {schedule.name}: starting")
            try:
                status, detail = self._crawl_and_export(schedule)
            except KeyboardInterrupt:
                stopped = AttemptResult.INTERRUPTED, "the service was stopped"
                schedule_table.end_attempt(self._db, schedule, attempt, *stopped)
                raise
            resumes = (status < 0 or status == 130) and kills < _MAX_KILLS
            failure = AttemptResult.INTERRUPTED if resumes else AttemptResult.FAILED
            result = failure if status else AttemptResult.OK
            schedule_table.end_attempt(self._db, schedule, attempt, result, detail)
            self._db.checkpoint()
            say(f"{timestamp(time.time())} {schedule.name}: {result}")
            if not resumes:
                break
        return status == 0

    def _store_comes_free(self) -> bool:
        """The lock of a crawl that has just died may take a moment to go."""
        for _ in range(5):
            if not self._db.is_held(Lock.RUN):
                return True
            time.sleep(0.1)
        return False

    def _crawl_and_export(self, schedule: Schedule) -> tuple[int, str]:
        words = ["crawl", schedule.spider, "--supervised"]
        words += [f"-a{name}={value}" for name, value in schedule.arguments.items()]
        words += [f"-s{name}={value}" for name, value in schedule.settings.items()]
        started = self._db.now()
        status, detail = self._command([*words, *schedule.outputs], schedule.folder)
        run = latest_run(self._db)
        if status == 0 and schedule.export:
            status, problem = self._command(["export", *schedule.export], schedule.folder)
            detail = f"export: {problem}" if status else detail
        # A crawl that failed on one host may have found changes on the others.
        if run and run.state is RunState.FINISHED and (run.finished_at or 0) >= started:
            for problem in self._tell(schedule, run):
                say(f"  warning: {problem}")
                detail = f"{detail.rstrip('.')}; {problem}"
        return status, detail

    def _tell(self, schedule: Schedule, run: Run) -> Iterator[str]:
        """Pass a run's changes on. Yields what went wrong, which stops nothing."""
        if schedule.atom:
            try:
                with self._db.reading():
                    write_atom(self._db, schedule.name, run, Path(schedule.atom))
            except OSError as error:
                yield f"--atom could not be written: {error.strerror}"
        if schedule.on_change:
            variables = {"SITEVEC_STORE": self._location}
            lines = self._json_lines(run)
            if problem := run_hook(schedule.on_change, lines, schedule.folder, variables):
                yield f"--on-change {problem}"

    def _json_lines(self, run: Run) -> Iterator[str]:
        with self._db.reading():
            yield from map(json_line, list_changes(self._db, run.id).records)

    def _command(self, words: list[str], folder: str) -> tuple[int, str]:
        """Run sitevec, passing its log on. Returns its status, and its summary or error."""
        with tempfile.NamedTemporaryFile("r") as result:
            env = {"SITEVEC_STORE": self._location, RESULT_FILE: result.name}
            try:
                process = start_process(words, env, cwd=folder, stderr=PIPE, errors="replace")
            except OSError as error:
                return 1, f"cannot start in {folder}: {error.strerror}"
            with process:
                try:
                    for line in process.stderr or ():
                        say(f"  {line.rstrip()}")
                    process.wait()
                except KeyboardInterrupt:
                    process.terminate()
                    with suppress(TimeoutExpired):
                        process.communicate(timeout=20)
                    raise
            status = process.returncode
            return status, read_result(result).get("line", f"ended with status {status}")
