import time
from datetime import datetime
from itertools import islice

import pytest

from loopwright.core import timing
from loopwright.core.errors import UsageError
from loopwright.core.loop import Loop
from loopwright.deliver.hosted import cron

WINTER = datetime.fromisoformat("2031-01-06 12:00Z").timestamp()


@pytest.fixture(autouse=True)
def winter(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: WINTER)


def in_utc(schedule, zone="UTC", shortest=5):
    return cron.in_utc(Loop(name="a", schedule=schedule, timezone=zone), shortest, "it runs")


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "Asia/Kathmandu", "Pacific/Honolulu", "UTC"])
@pytest.mark.parametrize(
    "schedule", ["0 7 * * 1-5", "*/20 1-23 * * sun", "5 3,22 2,15 * *", "0 2 9 * 7", "0 2 1-31 * 1"]
)
def test_it_fires_at_the_same_moments_in_utc(schedule, zone):
    converted = sorted(at for line in in_utc(schedule, zone) for at in islice(timing.slots(line, "UTC", WINTER), 100))
    assert converted[:100] == list(islice(timing.slots(schedule, zone, WINTER), 100))


@pytest.mark.parametrize(
    ("interval", "lines"),
    [
        ("15m", ["7,22,37,52 * * * *"]),
        ("8h", ["7 0,8,16 * * *"]),
        ("90m", ["37 1,4,7,10,13,16,19,22 * * *", "7 0,3,6,9,12,15,18,21 * * *"]),
        ("168h", ["7 0 * * 1"]),
    ],
)
def test_an_interval_becomes_cron(interval, lines):
    assert in_utc(interval) == lines


@pytest.mark.parametrize(
    ("schedule", "shortest", "said"),
    [
        ("4m", 5, "at most every 5m"),
        ("0,58 * * * *", 5, "at most every 5m"),
        ("0,30 7 * * *", 60, "at most every 1h"),
        ("7h", 5, "divide a day"),
        ("0 7 L * *", 5, "`L`"),
        ("0 7 1 * *", 5, "another month"),
    ],
)
def test_what_cannot_be_kept_is_refused(schedule, shortest, said):
    with pytest.raises(UsageError, match=said):
        in_utc(schedule, "Asia/Tokyo", shortest)


def test_daylight_saving_is_said_only_where_it_matters():
    berlin, tokyo = (cron.drift(Loop(schedule="0 7 * * *", timezone=zone)) for zone in ("Europe/Berlin", "Asia/Tokyo"))
    assert "1h later" in berlin[0]
    assert tokyo == []
