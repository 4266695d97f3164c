"""Work a loop from inside a conversation, which is its maker. Loopwright discovers, verifies and records."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from loopwright.api import loops, reading
from loopwright.core.errors import UsageError
from loopwright.core.loop import Loop
from loopwright.core.records import Outcome, Run, Task
from loopwright.engine import handover
from loopwright.engine.watcher import Watcher
from loopwright.journal.store import Journal
from loopwright.workspace.repo import Repo


@dataclass(frozen=True)
class Assignment:
    run: str
    role: str
    prompt: str
    schema: str
    folder: Path | None
    """Where to edit. A reporter has none."""


@dataclass
class Turn:
    ended: list[Run] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    assignment: Assignment | None = None
    exit_code: int = 0


def next_turn(folder: Path, name: str | None, watcher: Watcher) -> Turn:
    """The first piece of new work, in one loop or in any."""
    root, turn = reading.checkout_of(folder), Turn()
    found = loops.load(root, name)
    if name and found.broken:
        raise found.broken[name]
    for broken, error in found.broken.items():
        turn.notes.append(f"Error in the loop {broken}: {error}")
        turn.exit_code = error.exit_code
    for loop in found.sound:
        if not watcher.stop.is_set():
            _pass(Repo(root), loop, handover.Relay(watcher, None), turn)
    return turn


def record(run_id: str, text: str, watcher: Watcher) -> Turn:
    """Take the answer and the edits, judge them, and go on to what is next in that loop."""
    journal, run, turn = Journal(), reading.run(run_id), Turn()
    is_handed_over = journal.get(run.id, "loop", Loop)[0].maker.agent == handover.REPLAY
    if not is_handed_over or run.outcome != Outcome.INTERRUPTED or run.phase == "done":
        raise UsageError(f"Run {run.id} does not wait for an answer.", "See what does with `loopwright claude next`.")
    try:
        result = json.loads(text)
    except ValueError as error:
        raise UsageError(f"The answer is not JSON: {error}.", "Nothing was recorded. Send it again.") from None
    if not isinstance(result, dict):
        raise UsageError("The answer should be a JSON object.", "Nothing was recorded. Send it again.")
    result.pop("cost_usd", None)
    repo = reading.repo_of(run)
    found = loops.load(repo.root, run.loop)
    if found.broken:
        raise found.broken[run.loop]
    is_report = journal.get(run.id, "task", Task)[0].kind == "report"
    answer = handover.Answer(run.id, result, b"" if is_report else handover.change_on_desk(journal, repo, run))
    relay = handover.Relay(watcher, answer)
    _pass(repo, found.sound[0], relay, turn)
    if relay.answer:
        turn.notes.append(f"Run {run.id} was not recorded: its item has changed, or the loop is held. Its edits stay.")
        turn.exit_code = turn.exit_code or Outcome.FAILED.exit_code
    elif journal.run(run.id).outcome not in (Outcome.INTERRUPTED, Outcome.ERROR):
        handover.clear_desk(repo, run.id)
    return turn


def _pass(repo: Repo, loop: Loop, relay: handover.Relay, turn: Turn) -> None:
    shift = loops.run(repo.root, handover.for_conversation(loop), relay)
    call = relay.halted_at
    turn.ended += [run for run in shift.runs if not call or run.id != call.run]
    if not call:
        turn.notes += [f"{loop.name}: {shift.note}"] * bool(shift.note)
        turn.exit_code = max(turn.exit_code, shift.exit_code)
        return
    if call.agent != handover.REPLAY:
        raise UsageError(
            f"Run {call.run} of {loop.name} was begun by another agent, and is unfinished.",
            f"Finish it with `loopwright resume {call.run}`, or drop it with `loopwright reject {call.run}`.",
        )
    journal, desk = Journal(), None
    run = journal.run(call.run)
    run.reason = f"It waits for a conversation's answer: `loopwright claude next {loop.name}`."
    journal.save(run)
    if call.role != "reporter":
        desk = handover.lay_desk(journal, repo, run, call)
    turn.assignment = Assignment(run.id, call.role, *handover.prompt_of(call), desk)
