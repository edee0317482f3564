from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from sitevec.crawler.schedules.timing import Timing


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/New_York", "Australia/Lord_Howe"])
@pytest.mark.parametrize("cron", ["30 1 * * *", "15 2 * * *", "0 3 * * *"])
@pytest.mark.parametrize("minutes_taken", [0, 50, 130])
def test_daylight_saving_neither_doubles_nor_drops_a_run(zone, cron, minutes_taken):
    timing, start = Timing(cron=cron, zone=zone), datetime(2027, 1, 1, tzinfo=ZoneInfo(zone))
    due, days = timing.first(start.timestamp()), []
    for _ in range(365):
        days.append(datetime.fromtimestamp(due, start.tzinfo).date())
        due = timing.after(due, due + 60 * minutes_taken)
    assert days == [start.date() + timedelta(days=n) for n in range(365)]


def test_missed_times_collapse_into_one_and_the_beat_is_kept():
    assert Timing(every="6h").first(1000) == 1000
    assert Timing(every="6h").after(1000, 1000 + 25 * 3600) == 1000 + 30 * 3600
    assert Timing(cron="@hourly").after(0, 25.5 * 3600) == 26 * 3600


@pytest.mark.parametrize(("name", "days"), [("@midnight", 1), ("@Daily", 1), ("@annually", 365)])
def test_crons_nicknames(name, days):
    assert Timing(cron=name).first(1000) == days * 86400
