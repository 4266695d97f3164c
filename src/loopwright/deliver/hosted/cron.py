"""A loop's schedule as cron lines in UTC, made only of numbers, lists and ranges."""

import time
from collections import defaultdict
from collections.abc import Collection
from datetime import datetime, timedelta
from itertools import groupby, pairwise

from cronsim import CronSim

from loopwright.core import timing
from loopwright.core.errors import UsageError
from loopwright.core.loop import Loop
from loopwright.core.text import duration

HOUR, DAY = 60, 24 * 60
PAST_THE_HOUR = 7
"""GitHub delays and drops most jobs at the start of an hour."""
DAYS, MONTHS, WEEKDAYS = range(1, 32), range(1, 13), range(7)


def in_utc(loop: Loop, shortest: int, whose: str) -> list[str]:
    """`shortest` is the least number of minutes between two firings that the scheduler allows."""
    seconds = timing.interval(loop.schedule)
    if seconds and seconds < shortest * 60:
        raise _too_often(loop, shortest, whose)
    cron = CronSim("* * * * *" if seconds else loop.schedule, datetime.now())
    days, months = cron.days, cron.months
    if not all(isinstance(day, int) and day >= 0 for day in (*days, *cron.weekdays)):
        raise _refused(loop, "`L` and `#` are not part of their cron")
    weekdays = {day % 7 for day in cron.weekdays if isinstance(day, int)}
    if seconds == 7 * DAY * 60:
        times, weekdays = [PAST_THE_HOUR], {1}
    elif seconds:
        if seconds % 60 or DAY * 60 % seconds:
            raise _refused(loop, "cron can repeat only a week, or whole minutes that divide a day")
        times = list(range(PAST_THE_HOUR % int(seconds // 60), DAY, int(seconds // 60)))
    else:
        times = sorted(hour * HOUR + minute - _offset(loop) for hour in cron.hours for minute in cron.minutes)
    if min(later - earlier for earlier, later in pairwise([*times, times[0] + DAY])) < shortest:
        raise _too_often(loop, shortest, whose)
    if len(days) < len(DAYS) and len(weekdays) < len(WEEKDAYS) and cron.day_and:
        raise _refused(loop, "it names both days of the month and days of the week")
    if not cron.day_and and (len(days) == len(DAYS) or len(weekdays) == len(WEEKDAYS)):
        days, weekdays = set(DAYS), set(WEEKDAYS)  # either may match, and one always does
    hours: dict[tuple[int, str], set[int]] = defaultdict(set)
    for at in times:
        hours[at % HOUR, _dates(loop, days, months, weekdays, at // DAY)].add(at % DAY // HOUR)
    minutes: dict[str, set[int]] = defaultdict(set)
    for (minute, dates), its_hours in hours.items():
        minutes[f"{_field(its_hours, range(24))} {dates}"].add(minute)
    return sorted(f"{_field(its_minutes, range(HOUR))} {rest}" for rest, its_minutes in minutes.items())


def drift(loop: Loop) -> list[str]:
    """What daylight saving will do to it, if anything."""
    offsets = {_offset(loop, days_on) for days_on in range(0, 366, 30)} - {_offset(loop)}
    if timing.interval(loop.schedule) or not offsets:
        return []
    shift = offsets.pop() - _offset(loop)
    return [
        f"UTC has no daylight saving: when the clocks change in {timing.zone(loop.timezone)}, {loop.name} fires "
        f"{duration(abs(shift) * 60)} {'later' if shift > 0 else 'earlier'} by them, until you install again."
    ]


def _offset(loop: Loop, days_on: int = 0) -> int:
    moment = datetime.fromtimestamp(time.time() + days_on * 86400, timing.zone(loop.timezone))
    return (moment.utcoffset() or timedelta()) // timedelta(minutes=1)


def _dates(loop: Loop, days: set[int], months: set[int], weekdays: set[int], shift: int) -> str:
    is_any_day = len(days) == len(DAYS)
    if shift and (len(months) < len(MONTHS) if is_any_day else not all(1 <= d + shift <= 28 >= d for d in days)):
        raise _refused(loop, "in UTC it may fall in another month")
    moved = DAYS if is_any_day else {day + shift for day in days}
    return f"{_field(moved, DAYS)} {_field(months, MONTHS)} {_field({(d + shift) % 7 for d in weekdays}, WEEKDAYS)}"


def _field(values: Collection[int], whole: range) -> str:
    if len(values) == len(whole):
        return "*"
    runs = ([value for _, value in run] for _, run in groupby(enumerate(sorted(values)), lambda n: n[1] - n[0]))
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def _too_often(loop: Loop, shortest: int, whose: str) -> UsageError:
    least = duration(shortest * 60)
    return UsageError(
        f"{loop.name} has `schedule: {loop.schedule}`, and {whose} at most every {least}.",
        f"Make it {least} or longer, or keep it on your own machine with `--to system`.",
    )


def _refused(loop: Loop, why: str) -> UsageError:
    return UsageError(
        f"The schedule `{loop.schedule}` of {loop.name} cannot be written as cron in UTC: {why}.",
        'Give it plain cron, such as "0 7 * * 1-5", with `timezone: UTC`.',
    )
