"""What a pull request and its status comment say. Text from tasks and agents stays text."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from loopwright.core.markdown import inert, quoted, unlinked
from loopwright.core.records import Outcome, Run, Task
from loopwright.core.text import clip, count, dollars, one_line
from loopwright.deliver.pull_request import version_mark

HEADINGS = {
    Outcome.VERIFIED: "Verified",
    Outcome.BLOCKED: "Waiting for your answer",
    Outcome.NEEDS_APPROVAL: "Waiting for your approval",
    Outcome.FAILED: "Could not do it",
    Outcome.LIMIT: "Stopped at a limit",
}
MOST_RUNS_LISTED = 20
Scrub = Callable[[str], str]


def title(run: Run, scrub: Scrub) -> str:
    """A squash makes it a commit's subject, where a closing keyword acts."""
    return unlinked(one_line(scrub(run.title), 200))


def body(run: Run, task: Task, summary: str, scrub: Scrub) -> str:
    run, summary = _public(run, scrub), scrub(summary)
    item = task.items[0] if task.items else None
    asked = scrub(f"{item.title}\n\n{item.body}" if item else task.text or run.title)
    parts = [
        f"Closes #{item.issue}" if item and item.issue else f"### Task\n{quoted(clip(asked, 4000))}",
        f"### Task\n{quoted(item.title)}" if item and item.issue else "",
        f"### What the agent says\n{quoted(summary)}" if summary else "",
        f"### Evidence\n{_evidence(run)}",
        f"{_cost([run])}, {count(run.attempts, 'attempt')}, run `{run.id}`. The status comment has any later work.",
        version_mark(item) if item else "",
    ]
    return "\n\n".join(filter(None, parts))


def status(runs: Sequence[Run], summary: str, note: str, scrub: Scrub) -> str:
    """The last of the runs is the news."""
    run, summary, note = _public(runs[-1], scrub), scrub(summary), scrub(note)
    is_verified = run.outcome == Outcome.VERIFIED
    history = [
        f"| `{each.id}` | {each.outcome} | {each.attempts} | {_cost([each])} |" for each in runs[-MOST_RUNS_LISTED:]
    ]
    parts = [
        f"**Loopwright: {HEADINGS.get(run.outcome or Outcome.ERROR, 'Could not go on')}**",
        quoted(summary if is_verified else clip(run.reason, 3000)),
        inert(note),
        f"Read it with `loopwright diff {run.id}`, and `approve` it there." * (run.outcome == Outcome.NEEDS_APPROVAL),
        f"<details><summary>Evidence</summary>\n\n{_evidence(run)}\n\n</details>" if run.evidence else "",
        "\n".join(["| Run | Outcome | Attempts | Cost |", "|---|---|---|---|", *history]),
        f"In all: {_cost(runs)}." if len(runs) > 1 else "",
    ]
    return "\n\n".join(filter(None, parts))


def _public(run: Run, scrub: Scrub) -> Run:
    evidence = [replace(gate, detail=scrub(gate.detail)) for gate in run.evidence]
    return replace(run, reason=scrub(run.reason), evidence=evidence)


def _evidence(run: Run) -> str:
    rows = [f"| {gate.gate} | {gate.result} | {inert(one_line(gate.detail, 500))} |" for gate in run.evidence]
    tree = f"\n\nJudged on the tree `{run.tree[:12]}`." if run.tree else ""
    return "\n".join(["| Gate | Result | Detail |", "|---|---|---|", *rows]) + tree


def _cost(runs: Sequence[Run]) -> str:
    return dollars(sum(run.cost_usd for run in runs)) + " plus unmetered calls" * any(run.unmetered for run in runs)
