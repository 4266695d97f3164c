"""`schedule ... --to temporal`: a Temporal Schedule for each loop, which has some worker make a pass."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from cronsim import CronSim
from temporalio import client as api
from temporalio.service import RPCError, RPCStatusCode

from loopwright.api import loops
from loopwright.api.opening import open_for_work
from loopwright.core import fleet, loop_outline, settings, timing
from loopwright.core.errors import UsageError
from loopwright.core.loop import Loop
from loopwright.core.text import plain
from loopwright.engine import delegation, temporal
from loopwright.journal import remotes
from loopwright.journal.loops import LoopBook
from loopwright.journal.store import Journal
from loopwright.workspace.remote import Remote
from loopwright.workspace.repo import Repo


def install(folder: Path, name: str | None, only_print: bool) -> dict[str, Any]:
    journal, repo = open_for_work(folder)
    found = loops.load(repo.root, name)
    if found.broken:
        raise next(iter(found.broken.values()))
    if not (chosen := [loop for loop in found.sound if loop.schedule]):
        raise UsageError(f"{f'{name} has no' if name else 'No loop in .loops/ has a'} `schedule`.", "Add one.")
    schedules = {_prefix(repo) + loop.name: _schedule(repo, loop) for loop in chosen}
    if not only_print:
        tip = _default_tip(repo)
        for loop in chosen:
            loops.require_one_journal(journal, loop)
            if unpushed := _unpushed(repo, tip, loop.name):
                raise UsageError(unpushed, "Workers read it from there, so commit and push it.")
            delegation.enlist(journal, repo, loop)
        for key, schedule in schedules.items():
            temporal.ask(_put(temporal.client(), key, schedule))
    files = {key: f"{schedule.state.note}\n" for key, schedule in schedules.items()}
    return {"scheduler": "temporal", "loops": [loop.name for loop in chosen], "files": files} | {
        "installed": not only_print,
        "notes": [],
    }


def remove(folder: Path, name: str | None) -> dict[str, Any]:
    """A pass that is under way goes on."""
    installed = temporal.ask(_installed(temporal.client(), Repo(folder), name))
    if name and installed and name not in installed:
        raise UsageError(f"The loop {name!r} is not scheduled.", "See `loopwright schedule list --to temporal`.")
    gone = [each for each in installed if name in (None, each)]
    for each in gone:
        temporal.ask(temporal.client().get_schedule_handle(installed[each].id).delete())
    return {"removed": bool(gone), "loops": [each for each in installed if each not in gone]}


def listing(folder: Path, name: str | None) -> list[dict[str, Any]]:
    repo, rows = Repo(folder), []
    installed = temporal.ask(_installed(temporal.client(), repo, name))
    tip = _default_tip(repo) if installed else ""
    outlines = {each.name: each for each in loop_outline.outlines(repo.root)}
    for each in (each for each in installed if name in (None, each)):
        state, found = LoopBook(Journal().database, repo.key, each).state(), installed[each]
        schedule, _, zone = (found.schedule.state.note or "").partition(" in ")
        is_stale = each in outlines and (
            outlines[each].schedule != schedule or outlines[each].timezone not in ("", zone)
        )
        notes = [_unpushed(repo, tip, each) if each in outlines else "Its loop file is gone.", state.halted]
        notes += ["Its schedule has changed, so install it again." * is_stale, "disabled" * state.is_disabled]
        notes += ["It is paused in Temporal." * found.schedule.state.paused]
        rows.append(
            {"loop": each, "schedule": schedule, "timezone": zone, "scheduler": "temporal"}
            | {"next_pass": next((at.timestamp() for at in found.info.next_action_times), None)}
            | {"last_pass": state.last_pass, "last_success": state.last_success}
            | {"note": plain(" ".join(filter(None, notes)) or state.last_note)}
        )
    return rows


def spec_of(loop: Loop) -> api.ScheduleSpec:
    if seconds := timing.interval(loop.schedule):
        return api.ScheduleSpec(intervals=[api.ScheduleIntervalSpec(timedelta(seconds=max(1, round(seconds))))])
    cron = CronSim(loop.schedule, datetime.now())
    weekdays = {day % 7 for day in cron.weekdays if isinstance(day, int)}
    if not all(isinstance(day, int) and day >= 0 for day in (*cron.days, *cron.weekdays)):
        raise UsageError(f"Temporal has no `L` or `#`, which the schedule of {loop.name} uses.", "Name plain days.")
    # A calendar needs both kinds of day to match, and cron mostly either. A schedule fires by any of its calendars.
    dates = [(cron.days, weekdays)] if cron.day_and else [(cron.days, set(range(7))), (set(range(1, 32)), weekdays)]
    clock: dict[str, Any] = {
        "minute": _ranges(cron.minutes),
        "hour": _ranges(cron.hours),
        "month": _ranges(cron.months),
    }
    calendars = [api.ScheduleCalendarSpec(day_of_month=_ranges(d), day_of_week=_ranges(w), **clock) for d, w in dates]
    return api.ScheduleSpec(calendars=calendars, time_zone_name=str(timing.zone(loop.timezone)))


def _ranges(values: Iterable[int]) -> list[api.ScheduleRange]:
    return [api.ScheduleRange(value) for value in sorted(values)]


def _prefix(repo: Repo) -> str:
    return f"loopwright-{remotes.id_of(repo.key)}-"


def _schedule(repo: Repo, loop: Loop) -> api.Schedule:
    ids = [remotes.id_of(repo.key), loop.name]
    return api.Schedule(
        api.ScheduleActionStartWorkflow(
            fleet.PASSES,
            args=ids,
            id=f"pass-{'-'.join(ids)}",
            task_queue=fleet.PASSES,
            task_timeout=temporal.TASK_TIMEOUT,
        ),
        spec_of(loop),
        api.SchedulePolicy(overlap=api.ScheduleOverlapPolicy.SKIP),
        api.ScheduleState(note=f"{loop.schedule} in {timing.zone(loop.timezone)}"),
    )


def _default_tip(repo: Repo) -> str:
    remote = Remote(repo)
    return remote.tip(remote.default()[0]) or ""


def _unpushed(repo: Repo, tip: str, name: str) -> str:
    for path in (f".loops/{name}.md", settings.DEFAULTS):
        here = repo.git("hash-object", "--", str(path)) if (repo.root / path).is_file() else None
        if here != repo.resolve(f"{tip}:{path}"):
            return f"{path} is not pushed to the default branch as it is here."
    return ""


async def _put(client: api.Client, key: str, schedule: api.Schedule) -> None:
    try:
        await client.create_schedule(key, schedule)
    except api.ScheduleAlreadyRunningError:
        await client.get_schedule_handle(key).update(lambda _: api.ScheduleUpdate(schedule))


async def _installed(client: api.Client, repo: Repo, name: str | None) -> dict[str, api.ScheduleDescription]:
    """Temporal's list lags behind, so it only adds names to ask about."""
    prefix, found = _prefix(repo), {}
    listed = [
        each.id.removeprefix(prefix) async for each in await client.list_schedules() if each.id.startswith(prefix)
    ]
    for each in sorted({*listed, *loop_outline.names(repo.root), *filter(None, [name])}):
        try:
            found[each] = await client.get_schedule_handle(prefix + each).describe()
        except RPCError as error:
            if error.status != RPCStatusCode.NOT_FOUND:
                raise
    return found
