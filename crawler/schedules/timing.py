"""When a schedule is next due."""

import math
import re
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from sitevec.features.base.errors import InputError

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


@dataclass(frozen=True)
class Timing:
    """Either `every`, such as "6h", or `cron` with its time zone."""

    every: str | None = None
    cron: str | None = None
    zone: str = "UTC"

    def __str__(self) -> str:
        return f"every {self.every}" if self.every else f"{self.cron} ({self.zone})"

    def first(self, now: float) -> float:
        """An interval starts at once. Raises `InputError` for a timing that is not valid."""
        if (self.every is None) == (self.cron is None):
            raise InputError('give either --every, such as 6h, or --cron, such as "0 3 * * *"')
        # cronsim would read a sixth field, and take the first for seconds.
        if self.cron and (fields := len(self.cron.split())) > 5:
            raise InputError(
                f"--cron {self.cron!r} is not valid: it has {fields} fields, and takes five:"
                " minute, hour, day, month and weekday"
            )
        following = self.after(now, now)
        return now if self.every else following

    def after(self, due: float, now: float) -> float:
        """The first time after `now`. However many were missed since `due`, they count as one."""
        if self.every is not None:
            seconds = _seconds(self.every)
            return due + (math.floor(max(now - due, 0) / seconds) + 1) * seconds
        start = datetime.fromtimestamp(max(due, now), _zone(self.zone))
        try:
            # cronsim follows Debian's cron: a fixed time that the clocks skip or repeat runs once.
            line = _NICKNAMES.get((self.cron or "").strip().lower(), self.cron or "")
            times = (time.timestamp() for time in CronSim(line, start))
            return next(time for time in times if time > start.timestamp())
        except (CronSimError, StopIteration) as error:
            reason = str(error).lower() or "never due"
            raise InputError(f"--cron {self.cron!r} is not valid: {reason}") from None


def _seconds(interval: str) -> float:
    found = re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([smhd])", interval.strip().lower())
    if not found or float(found[1]) * _UNITS[found[2]] < 1:
        raise InputError(f"--every takes a number and s, m, h or d, such as 6h, not {interval!r}")
    return float(found[1]) * _UNITS[found[2]]


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, OSError, ValueError):
        raise InputError(f"unknown time zone {name!r}: use a name such as Europe/Berlin") from None
