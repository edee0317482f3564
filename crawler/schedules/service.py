"""Running the schedules that are due, one at a time, each crawl in a process of its own."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from sitevec.crawler.output.terminal import say, timestamp
from sitevec.crawler.schedules import schedule_table
from sitevec.crawler.schedules.checks import expand
from sitevec.crawler.schedules.delivery import deliver, undelivered
from sitevec.crawler.schedules.processes import run_command
from sitevec.crawler.schedules.schedule_table import AttemptResult, Recipient, Schedule
from sitevec.features.base.errors import InputError, StoreError
from sitevec.features.store.database import Database, Lock, StoreUnavailable

_POLL_SECONDS = 0.5
_MAX_KILLS = 5  # of one run in a row, before it counts as failed
_FIRST_RETRY, _LONGEST_RETRY = 5, 900  # seconds until a failed delivery is tried again


class Service:
    def __init__(self, db: Database, location: str) -> None:
        self._db = db
        self._location = location
        # By name. A schedule that is missing from the first may be owed a delivery at once.
        self._retry_at: dict[str, float] = {}
        self._retry_delays: dict[str, float] = {}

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
                self._retry_at.clear()
                time.sleep(5)
            time.sleep(_POLL_SECONDS)

    def run_once(self) -> bool:
        """Returns whether all that was due went well. What has to wait stays due."""
        if not self._db.acquire(Lock.SCHEDULE):
            say(f"{self._db.name} is busy with another service, so nothing was started.")
            return True
        if not self._store_comes_free():
            say(f"{self._db.name} is busy with another crawl, so none was started.")
        return self._run_due()

    def _run_due(self) -> bool:
        now, succeeded = self._db.now(), True
        for schedule in schedule_table.schedules(self._db):
            if self._retry_at.get(schedule.name, 0) <= time.monotonic():
                succeeded &= self._catch_up(schedule)
            # It may have been removed while an earlier one ran.
            if schedule.due_at <= now and schedule in schedule_table.schedules(self._db):
                succeeded &= self._run(schedule)
        return succeeded

    def _catch_up(self, schedule: Schedule) -> bool:
        """Deliver what a failure or a stop of the service left undelivered."""
        self._retry_at[schedule.name] = math.inf
        if not (runs := undelivered(self._db, schedule, *Recipient)):
            return True
        with self._attempt(schedule, crawls=False) as attempt:
            problems = self._deliver(schedule, export=False)
        result = AttemptResult.FAILED if problems else AttemptResult.OK
        self._end(schedule, attempt, result, "; ".join(problems) or f"delivered run {runs[-1].id}")
        return not problems

    def _run(self, schedule: Schedule) -> bool:
        for kills in range(_MAX_KILLS + 1):
            if not self._store_comes_free():
                return True
            owes_export = bool(undelivered(self._db, schedule, Recipient.EXPORT))
            with self._attempt(schedule, crawls=True) as attempt:
                status, detail = self._crawl(schedule)
                if (status < 0 or status == 130) and kills < _MAX_KILLS:
                    self._end(schedule, attempt, AttemptResult.INTERRUPTED, detail)
                    continue
                schedule_table.advance(self._db, schedule)
                if status and not owes_export:
                    self._skip_export(schedule)
                # A crawl that failed on one host may have found changes on the others.
                problems = self._deliver(schedule, export=status == 0)
            break
        result = AttemptResult.FAILED if status or problems else AttemptResult.OK
        detail = "; ".join([detail.rstrip("."), *problems]) if problems else detail
        self._end(schedule, attempt, result, detail)
        return result is AttemptResult.OK

    @contextmanager
    def _attempt(self, schedule: Schedule, *, crawls: bool) -> Iterator[int]:
        attempt = schedule_table.begin_attempt(self._db, schedule.name, crawls=crawls)
        say(f"{timestamp(time.time())} {schedule.name}: {'starting' if crawls else 'delivering'}")
        try:
            yield attempt
        except KeyboardInterrupt:
            stopped = AttemptResult.INTERRUPTED, "the service was stopped"
            schedule_table.end_attempt(self._db, attempt, *stopped)
            raise

    def _end(self, schedule: Schedule, attempt: int, result: AttemptResult, detail: str) -> None:
        schedule_table.end_attempt(self._db, attempt, result, detail)
        self._db.checkpoint()
        say(f"{timestamp(time.time())} {schedule.name}: {result}")

    def _store_comes_free(self) -> bool:
        """The lock of a crawl that has just died may take a moment to go."""
        for _ in range(5):
            if not self._db.is_held(Lock.RUN):
                return True
            time.sleep(0.1)
        return False

    def _crawl(self, schedule: Schedule) -> tuple[int, str]:
        words = ["crawl", schedule.spider, "--supervised"]
        words += [f"-a{name}={value}" for name, value in schedule.arguments.items()]
        words += [f"-s{name}={value}" for name, value in schedule.settings.items()]
        try:
            words += map(expand, schedule.outputs)
        except InputError as error:
            say(f"  error: {error}")
            return 1, str(error)
        return run_command(words, schedule.folder, self._location)

    def _skip_export(self, schedule: Schedule) -> None:
        """A crawl that failed leaves the last good export in place."""
        for run in undelivered(self._db, schedule, Recipient.EXPORT):
            schedule_table.mark_delivered(self._db, schedule, Recipient.EXPORT, run.id)

    def _deliver(self, schedule: Schedule, *, export: bool) -> list[str]:
        """Returns what went wrong, and sets the time at which that is tried again."""
        problems = list(deliver(self._db, self._location, schedule, export=export))
        delay = self._retry_delays.pop(schedule.name, _FIRST_RETRY)
        self._retry_at[schedule.name] = time.monotonic() + delay if problems else math.inf
        for problem in problems:
            self._retry_delays[schedule.name] = min(2 * delay, _LONGEST_RETRY)
            say(f"  error: {problem}; it will be tried again")
        return problems
