"""Schedules, time zones and days. Every reading of the wall clock is `time.time()`."""

import itertools
import re
import time
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta, tzinfo
from datetime import time as time_of_day
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from loopwright.core.spans import to_seconds

NICKNAMES = {"hourly": "0 * * * *", "daily": "0 0 * * *", "weekly": "0 0 * * 0", "monthly": "0 0 1 * *"}


def zone(name: str) -> tzinfo:
    """The named zone, or this machine's."""
    if name:
        return ZoneInfo(name)
    from tzlocal import get_localzone

    return get_localzone()


def interval(schedule: str) -> float | None:
    try:
        return float(to_seconds(schedule))
    except ValueError:
        return None


def slots(schedule: str, timezone: str, after: float) -> Iterator[float]:
    """The firings later than `after`. A time of day that the clocks skip or repeat fires once."""
    from cronsim import CronSim

    if seconds := interval(schedule):
        return itertools.count(after + seconds, seconds)
    found = CronSim(schedule, datetime.fromtimestamp(after, UTC).astimezone(zone(timezone)))
    # From within a repeated hour, cronsim offers that hour's first occurrence, which is past.
    return (slot for slot in map(datetime.timestamp, found) if slot > after)


def next_slot(schedule: str, timezone: str, after: float) -> float:
    return next(slots(schedule, timezone, after))


def next_due(schedule: str, timezone: str, last_pass: float | None, written: float) -> float:
    """A cron loop that never ran counts from when its file was written. An interval one is due at once."""
    now = time.time()
    clock_was_wrong = (last_pass or 0) > now + 86400
    if clock_was_wrong or (interval(schedule) and last_pass is None):
        return now
    return next_slot(schedule, timezone, last_pass or written)


def day_start(now: float, timezone: str, days_on: int = 0) -> float:
    return _at(_today(now, timezone) + timedelta(days_on), time_of_day(), timezone)


def month_start(now: float, timezone: str, months_on: int = 0) -> float:
    first = _today(now, timezone).replace(day=1) + timedelta(32 * months_on)
    return _at(first.replace(day=1), time_of_day(), timezone)


def next_time_of_day(clock: str, timezone: str, after: float) -> float:
    days = (_today(after, timezone) + timedelta(days_on) for days_on in (0, 1))
    return next(found for day in days if (found := _at(day, time_of_day.fromisoformat(clock), timezone)) > after)


def has_expired(until: str, timezone: str, now: float) -> bool:
    """A loop still runs on its last day."""
    return bool(until) and _today(now, timezone) > date.fromisoformat(until)


def check_schedule(schedule: str) -> str:
    from cronsim import CronSimError

    schedule = NICKNAMES.get(schedule.strip().lower().removeprefix("@"), schedule.strip())
    try:
        if schedule and not interval(schedule):
            if len(schedule.split()) != 5:
                raise CronSimError("it needs five fields")
            next_slot(schedule, "UTC", 0)
    except (CronSimError, StopIteration) as error:
        cause = str(error) or "it never fires"
        raise ValueError(f'should be cron, such as "0 7 * * 1-5", or an interval, such as 15m: {cause}') from None
    return schedule


def check_zone(name: str) -> str:
    try:
        return name and ZoneInfo(name).key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError("should be a named time zone, such as Asia/Tokyo") from None


def check_time_of_day(clock: str) -> str:
    if clock and not re.fullmatch(r"([01]?\d|2[0-3]):[0-5]\d", clock):
        raise ValueError("should be a time of day, such as 07:00")
    return clock and clock.zfill(5)


def check_date(day: object) -> str:
    try:
        return str(date.fromisoformat(str(day))) if day else ""
    except ValueError:
        raise ValueError("should be a date, such as 2027-03-31") from None


def _today(now: float, timezone: str) -> date:
    return datetime.fromtimestamp(now, zone(timezone)).date()


def _at(day: date, clock: time_of_day, timezone: str) -> float:
    return datetime.combine(day, clock, zone(timezone)).timestamp()
