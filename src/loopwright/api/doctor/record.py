"""What the journal says of each loop: whether it still fires, and whether it has earned the next level."""

import shlex
import time

from loopwright.api import acceptance, hosting, scheduling
from loopwright.api.doctor.finding import Finding, Findings
from loopwright.api.timetable import Entry, Timetable
from loopwright.core.home import state_home
from loopwright.core.loop import Loop
from loopwright.core.text import count, moment
from loopwright.journal.outbox import Outbox
from loopwright.workspace.repo import Repo

SILENT_TIMER = 600
"""The system's timer fires each minute."""
DAYS = 90
REPORTS_FOR_L2, RESULTS_FOR_L3, SHARE_FOR_L3 = 5, 10, 0.9


def schedule(repo: Repo, loop: Loop, table: Timetable | None) -> Findings:
    name, quoted = loop.name, shlex.quote(loop.name)
    if table and (why := table.resting(loop)):
        fix = "Move or remove `until`." if why.startswith("expired") else f"Run `loopwright enable {quoted}`."
        if why.startswith("stopped"):
            yield Finding("fault", "schedule", f"{name}: {why}", f"Mend that, then run `loopwright enable {quoted}`.")
        else:
            yield Finding("note", "schedule", f"{name}: {why}.", fix)
        return
    if table and (failure := Outbox(table.book(name)).told().failure):
        said = f"{name}: its last pass failed. {failure}"
        yield Finding("warning", "schedule", said, f"Mend that, and try `loopwright run {quoted} --dry-run`.")
    if not loop.schedule:
        return
    install = f"Run `loopwright schedule install {quoted}`"
    if timer := _system_timer(repo, name, f"{install} again."):
        yield timer
    elif hosted := list(_hosted(repo, name)):
        yield from hosted
    elif not (table and (last := table.book(name).state().last_pass)):
        said = f"{name}: it has a schedule, but has never run, and no scheduler has it."
        yield Finding("warning", "schedule", said, f"{install}, or keep `loopwright watch` running.")
    elif missed := table.missed(Entry(loop, last)):
        said = f"{name}: it has stopped firing. It has missed {count(len(missed), 'slot')} since {moment(last)}."
        yield Finding("warning", "schedule", said, f"{install}, or keep `loopwright watch` running.")
    else:
        yield Finding("ok", "schedule", f"{name}: it has missed no slot since its pass at {moment(last)}")


def _system_timer(repo: Repo, name: str, reinstall: str) -> Finding | None:
    job = scheduling.Job(repo)
    if not (state_home() / "schedules").is_dir() or (kept := job.names()) is None or (kept and name not in kept):
        return None
    if not (active := [timer for timer in job.installed() if timer.is_active()]) or not job.script.exists():
        return Finding("fault", "schedule", f"{name}: the system's scheduler no longer runs its job.", reinstall)
    timer, fired = active[0], max(path.stat().st_mtime for path in (job.log, job.script) if path.exists())
    if job.log.exists() and (said := job.log.read_text(errors="replace").strip()).endswith("so no loop runs."):
        return Finding("fault", "schedule", f"{name}: {said.splitlines()[-1]}", reinstall)
    if time.time() - fired > SILENT_TIMER:
        said = f"{name}: {timer.name} has not fired since {moment(fired)}. {timer.caveat}"
        return Finding(
            "fault", "schedule", said, f"Check that {timer.name} is running, and read {job.log}. {reinstall}"
        )
    return Finding("ok", "schedule", f"{name}: {timer.name} keeps it")


def _hosted(repo: Repo, name: str) -> Findings:
    """Its passes run on another machine, which is not asked."""
    for host in ("github", "routine"):
        if name in hosting.installed_loops(repo.root, host):
            path, branch = hosting.PATHS[host](name)[0], repo.default_branch()
            if branch and branch.startswith("origin/") and repo.resolve(f"{branch}:{path}"):
                said = f"{name}: {path} runs it elsewhere, so its last pass is not known here."
                yield Finding("note", "schedule", said, f"Run `loopwright schedule list --to {host}`.")
            else:
                said = f"{name}: {path} is not on the remote's default branch, so it does not fire."
                yield Finding("warning", "schedule", said, "Commit and push it.")


def readiness(loop: Loop, table: Timetable | None, results: acceptance.Record) -> Findings:
    name, book = loop.name, table.book(loop.name) if table else None
    if loop.autonomy == "L1":
        query = "SELECT COUNT(*) FROM runs WHERE repo = ? AND loop = ? AND outcome = 'reported' AND is_read = 1"
        read = book.database.execute(f"{query} AND created >= ?", [book.repo, name, since()])[0][0] if book else 0
        record, rule = f"you have read {count(read, 'report')}", f"{REPORTS_FOR_L2} read reports"
        is_ready, level, step = read >= REPORTS_FOR_L2, "L2", "If they were right, set `autonomy: L2`"
    else:
        accepted, decided = results.accepted, results.decided
        record = (
            f"{accepted} accepted, {results.rejected} rejected or closed, "
            f"{results.reverted} reverted, {results.waiting} undecided"
        )
        rule = f"{RESULTS_FOR_L3} decided results, {SHARE_FOR_L3:.0%} accepted and none reverted"
        is_ready = decided >= RESULTS_FOR_L3 and accepted >= SHARE_FOR_L3 * decided and not results.reverted
        level, step = "L3", "Set `autonomy: L3` with a narrow `auto_merge`"
        if loop.autonomy == "L3":
            yield _at_the_top(name, record, book.state().demoted if book else "", is_ready, rule)
            return
    verdict = "ready" if is_ready else "not ready"
    said = f"{name}: {verdict} for {level}. Last {DAYS} days: {record}. Rule of thumb: {rule}."
    fix = f"{step}, and run `loopwright drill {shlex.quote(name)}`." * is_ready
    yield Finding("note", "autonomy", said, fix)


def _at_the_top(name: str, record: str, demoted: str, has_earned_it: bool, rule: str) -> Finding:
    if demoted:
        said = f"{name}: it is held at L2: {demoted}. Last {DAYS} days: {record}."
        return Finding("warning", "autonomy", said, f"To merge again, run `loopwright enable {shlex.quote(name)}`.")
    said = f"{name}: it merges, at L3. Last {DAYS} days: {record}. Rule of thumb: {rule}."
    fix = "Keep `auto_merge` narrow, or set `autonomy: L2` until its record meets that."
    return Finding("ok", "autonomy", said) if has_earned_it else Finding("warning", "autonomy", said, fix)


def since() -> float:
    return time.time() - DAYS * 86400
