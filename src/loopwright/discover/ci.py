"""`discover: ci`: each workflow whose latest run on the base failed."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from loopwright.core.errors import UsageError
from loopwright.core.records import Item
from loopwright.core.sources import FailedRuns
from loopwright.core.text import one_line, some
from loopwright.github import checks
from loopwright.github.client import PAGE, GitHub
from loopwright.github.text import digest, quoted

# A stranger can cause other events, and a fork's branch can have the base's name.
EVENTS = ("push", "schedule", "workflow_dispatch")
OWN_WORKFLOWS = "loopwright"
SHOWN_LOGS = 3
RUNNERS_OWN_STEPS = ("Set up job", "Complete job")
_TELLING_LINE = re.compile(r"^.*(?:error|fail|panic).*$", re.I | re.M)
_INCIDENTAL = re.compile(r"\b[0-9a-f-]{7,}\b|\d+|/tmp/\S+")

Reply = dict[str, Any]


def items(hub: GitHub, options: FailedRuns, branch: str) -> Iterator[Item]:
    workflows = hub.pages("actions/workflows", "workflows")
    stems = Counter(_file(workflow).stem for workflow in workflows)
    for workflow in _chosen(workflows, options):
        listed = hub.get(f"actions/workflows/{workflow['id']}/runs", branch=branch, status="completed", per_page=PAGE)
        runs = sorted(filter(_is_verdict, listed["workflow_runs"]), key=lambda run: -run["id"])
        if runs and runs[0]["conclusion"] != "success":
            file = _file(workflow)
            yield _item(hub, f"ci-{file.stem if stems[file.stem] == 1 else workflow['id']}", workflow, runs, branch)


def _chosen(workflows: list[Reply], options: FailedRuns) -> list[Reply]:
    def names(workflow: Reply) -> set[str]:
        return {workflow["name"].lower(), _file(workflow).name.lower(), _file(workflow).stem.lower()}

    if not options.workflows:
        # A loop that runs in Actions would find its own failures.
        return [w for w in workflows if w["state"] == "active" and not _file(w).name.startswith(OWN_WORKFLOWS)]
    for name in options.workflows:
        if not any(name.lower() in names(workflow) for workflow in workflows):
            there = some([one_line(_file(workflow).name) for workflow in workflows], 20) or "none"
            raise UsageError(f"GitHub has no workflow `{name}`.", f"It has {there}.")
    return [workflow for workflow in workflows if names(workflow) & set(map(str.lower, options.workflows))]


def _file(workflow: Reply) -> PurePosixPath:
    return PurePosixPath(workflow["path"])


def _is_verdict(run: Reply) -> bool:
    """A cancelled or skipped run says nothing about the code."""
    is_here = (run["head_repository"] or {}).get("id") == run["repository"]["id"]
    return is_here and run["event"] in EVENTS and run["conclusion"] in ("success", *checks.FAILED)


def _item(hub: GitHub, key: str, workflow: Reply, runs: list[Reply], branch: str) -> Item:
    run, name = runs[0], one_line(workflow["name"])
    listed = hub.pages(f"actions/runs/{run['id']}/jobs", "jobs", filter="latest")
    jobs = sorted((job for job in listed if job["conclusion"] in checks.FAILED), key=lambda job: job["name"])
    logs = {one_line(job["name"]): checks.failing_log(hub, job["id"]) for job in jobs[:SHOWN_LOGS]}
    said = [quoted(f"The log of `{job}`", log) or f"The job `{job}` left no log." for job, log in logs.items()]
    steps = [step for job in jobs for step in job.get("steps") or () if step["name"] not in RUNNERS_OWN_STEPS]
    fields = {
        "workflow": name,
        "commit": run["head_sha"],
        "url": run["html_url"],
        "jobs": [one_line(job["name"]) for job in jobs],
        "passed_on_rerun": _has_passed(hub, run, runs),
        "failed_before_any_step": all(step["conclusion"] in (None, "skipped") for step in steps),
    }
    # One breakage is one piece of work, however many commits land on top of it.
    last_green = next((each["id"] for each in runs if each["conclusion"] == "success"), None)
    symptoms = sorted({_INCIDENTAL.sub("", line) for log in logs.values() for line in _TELLING_LINE.findall(log)})
    version = digest(last_green, fields["jobs"], symptoms)
    body = "\n\n".join([f"The workflow ended in {run['conclusion']} at {run['head_sha'][:12]}.", *said])
    return Item(key, f"{name} fails on {branch}", body, fields, version=version)


def _has_passed(hub: GitHub, run: Reply, runs: list[Reply]) -> bool:
    """The same commit was green in another run, or in another attempt of this one."""
    earlier = (hub.get(f"actions/runs/{run['id']}/attempts/{n}") for n in range(1, run.get("run_attempt", 1)))
    same = (each for each in runs if each["head_sha"] == run["head_sha"])
    return any(each["conclusion"] == "success" for group in (same, earlier) for each in group)
