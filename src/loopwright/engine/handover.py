"""Let a conversation be a loop's agent.

An ordinary pass runs until it would call an agent, and halts there with that call's prompt. The next pass resumes the
run, and the call replays the conversation's answer. So discovery, gates and stop rules are the engine's own.
"""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from loopwright.agents.base import scratch_of
from loopwright.core.errors import UsageError
from loopwright.core.loop import Agent, Autonomy, Loop
from loopwright.core.records import Event, Outcome, Run
from loopwright.engine.watcher import Watcher
from loopwright.journal.ledger import Call
from loopwright.journal.store import Journal
from loopwright.workspace import files, snapshot
from loopwright.workspace.repo import Repo

DESKS = ".claude/worktrees/loopwright-"
REPLAY = (
    'cmd:d=${LOOPWRIGHT_RESULT%/*}; test -f "$d/answer" ||'
    " { echo 'this run waits for a conversation: loopwright claude next'; exit 127; };"
    ' { ! test -s "$d/patch" || git apply --whitespace=nowarn "$d/patch"; } && cp "$d/answer" "$LOOPWRIGHT_RESULT"'
)


@dataclass(frozen=True)
class Answer:
    run: str
    result: dict[str, Any]
    patch: bytes


@dataclass(frozen=True)
class Laid:
    attempt: int
    tree: str


def for_conversation(loop: Loop) -> Loop:
    """No model is called, so nothing is reviewed, and what is not reviewed is not merged."""
    agent = Agent(REPLAY, "the conversation", loop.maker.prompt)
    autonomy: Autonomy = "L1" if loop.autonomy == "L1" else "L2"
    return replace(
        loop, maker=agent, fixer=agent, reviewers=(), team=None, parallel=1, autonomy=autonomy, skills=(), mcp={}
    )


class Relay(Watcher):
    """Meets each call between its reservation and its launch."""

    def __init__(self, outer: Watcher, answer: Answer | None) -> None:
        self.outer, self.stop, self.answer = outer, outer.stop, answer
        self.halted_at: Call | None = None

    def on_event(self, event: Event) -> None:
        if event.kind == "outcome":
            journal = Journal()
            if (run := journal.run(event.run)).outcome == Outcome.REPORTED:
                journal.mark_read(run)  # it was written before the person's eyes
        if not self.halted_at:
            self.outer.on_event(event)

    def admits(self, call: Call) -> bool:
        if call.role == "first":
            return True
        if not self.answer or (call.run, call.agent) != (self.answer.run, REPLAY):
            self.halted_at = call
            self.stop.set()
            return False
        (scratch_of(call.folder) / "answer").write_text(json.dumps(self.answer.result))
        (scratch_of(call.folder) / "patch").write_bytes(self.answer.patch)
        self.answer = None
        return True


def prompt_of(call: Call) -> tuple[str, str]:
    """What is asked, and the JSON schema of the answer, which the last line gives."""
    asked, _, last = (call.folder / "prompt.md").read_text("utf-8").rstrip().rpartition("\n")
    return asked.strip(), last[last.index("{") :]


def desk_of(repo: Repo, run: str) -> Path:
    """Where the conversation edits. Claude Code keeps its own worktrees there too."""
    return repo.root / f"{DESKS}{run}"


def lay_desk(journal: Journal, repo: Repo, run: Run, call: Call) -> Path:
    """Each attempt starts afresh. Within one, edits that are not recorded yet stay."""
    desk, start = desk_of(repo, run.id), f"refs/loopwright/{run.id}/{call.label}"
    afresh = [laid.attempt for laid in journal.get(run.id, "desk", Laid)] != [call.attempt]
    if not (desk / ".git").exists():
        _have_git_ignore(repo)
        repo.git("worktree", "add", "--force", "--detach", "--no-checkout", str(desk), run.base)
        afresh = True
    if afresh:
        git = Repo(desk).git
        snapshot.stage_all(git)  # so that a new file which the gates took back goes too
        git("read-tree", "-u", "--reset", start)
        journal.put(run.id, "desk", Laid(call.attempt, repo.tree_of(start)))
    return desk


def change_on_desk(journal: Journal, repo: Repo, run: Run) -> bytes:
    desk, starts = desk_of(repo, run.id), journal.get(run.id, "desk", Laid)
    if not starts or not (desk / ".git").exists():
        raise UsageError(f"Run {run.id} has no folder {desk}.", f"Get one with `loopwright claude next {run.loop}`.")
    with snapshot.checkout_index(Repo(desk)) as git:
        return repo.diff(starts[0].tree, snapshot.stage_all(git), "-p", "--binary")


def clear_desk(repo: Repo, run: str) -> None:
    """Only once its work is kept under the run's refs."""
    if (desk := desk_of(repo, run)).exists():
        admin = Repo(desk).git_dir
        files.remove(desk)
        if admin.parent == repo.common_dir / "worktrees":
            files.remove(admin)


def _have_git_ignore(repo: Repo) -> None:
    exclude, line = repo.common_dir / "info/exclude", f"/{DESKS}*/".encode()
    exclude.parent.mkdir(exist_ok=True)
    with exclude.open("a+b") as file:
        file.seek(0)
        if line not in file.read().splitlines():
            file.write(b"\n" + line + b"\n")
