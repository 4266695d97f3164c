"""What CI says of a commit, and why a job failed."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from loopwright.github.client import GitHub, GitHubError
from loopwright.github.text import tidy

State = Literal["green", "red", "pending", "skipped"]
WORST_FIRST: tuple[State, ...] = ("red", "pending", "green", "skipped")
FAILED = ("failure", "timed_out", "startup_failure", "error")
STATES: dict[str, State] = {"success": "green", "skipped": "skipped", "neutral": "skipped", "cancelled": "red"}
LONGEST_LOG = 6_000
_STAMP = re.compile(r"^\d{4}-\d\d-\d\dT[\d:.]+Z ?", re.M)


@dataclass(frozen=True)
class CheckResult:
    name: str
    state: State
    url: str
    summary: str = ""
    job: int | None = None
    """The Actions job behind it, which has a log."""
    is_cancelled: bool = False
    """Red, though it says nothing about the code."""


def of_commit(hub: GitHub, sha: str) -> list[CheckResult]:
    """One result a name. Where several checks share a name, as for two workflows, the worst stands."""
    runs = hub.pages(f"commits/{sha}/check-runs", "check_runs", filter="latest")
    newest = {run["name"]: run["id"] for run in sorted(runs, key=lambda run: run["id"])}
    results = [_of_run(run) for run in runs if run["conclusion"] != "cancelled" or run["id"] == newest[run["name"]]]
    results += [
        CheckResult(each["context"], _state(each["state"]), each["target_url"] or "", each["description"] or "")
        for each in hub.pages(f"commits/{sha}/status", "statuses")
    ]
    best_first = sorted(results, key=lambda result: (-WORST_FIRST.index(result.state), not result.is_cancelled))
    return sorted({result.name: result for result in best_first}.values(), key=lambda result: result.name)


def failing_log(hub: GitHub, job: int) -> str:
    """Empty where the log has expired, or the job never wrote one."""
    key = f"log {hub.owner}/{hub.name} {job}"
    if kept := hub.cache.get(key):
        return str(kept)
    try:
        hub.cache.put(key, part := failing_part(hub.download(f"actions/jobs/{job}/logs")))
        return part
    except GitHubError as error:
        if not error.is_gone:
            raise
        return ""


def failing_part(log: str) -> str:
    """The step with the first error, from its command to its last error."""
    text = _STAMP.sub("", log.replace("\r\n", "\n"))
    if (first := text.find("##[error]")) < 0:
        return tidy(text[-LONGEST_LOG * 2 :], LONGEST_LOG * 2)[-LONGEST_LOG:]
    start, following = max(text.rfind("##[group]Run ", 0, first), 0), text.find("##[group]Run ", first)
    last = text.rfind("##[error]", first, following if following > 0 else None)
    step = text[start:last] + text[last:].partition("\n")[0]
    return tidy(re.sub(r"##\[(?:end)?group\]", "", step), LONGEST_LOG)


def _state(word: str | None) -> State:
    return "red" if word in FAILED else STATES.get(word or "", "pending")


def _of_run(run: dict[str, Any]) -> CheckResult:
    summary = "\n".join(filter(None, (run["output"].get(part) for part in ("title", "summary", "text"))))
    job = run["id"] if (run["app"] or {}).get("slug") == "github-actions" else None
    state = _state(run["conclusion"] if run["status"] == "completed" else None)
    return CheckResult(run["name"], state, run["html_url"] or "", summary, job, run["conclusion"] == "cancelled")
