"""A GitHub Actions workflow for one loop."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from loopwright.core import timing
from loopwright.core.documents import parse_yaml
from loopwright.core.errors import UsageError
from loopwright.core.loop import MAKER, Agent, Loop
from loopwright.deliver.hosted import TEMPLATES, Plan, cron, require_fit, source
from loopwright.deliver.pull_request import branch_prefix
from loopwright.github.comments import MARK

SHORTEST, LONGEST_JOB, SET_UP = 5, 360, 15
"""In minutes."""
PACKAGES = {"codex": "@openai/codex@0.177.4", "gemini": "@google/gemini-cli@0.72.0", "opencode": "opencode-ai@1.19.5"}
KEYS = {"claude": "ANTHROPIC_API_KEY", "codex": "OPENAI_API_KEY", "gemini": "GEMINI_API_KEY"}
OPENCODE_KEYS = {"google": "GOOGLE_GENERATIVE_AI_API_KEY"}
VARIABLE = re.compile(r"\$\{?([A-Za-z_]\w*)")
MEMBERS = """contains(fromJSON('["OWNER", "MEMBER", "COLLABORATOR"]'), github.event.{}.author_association)"""


def paths(name: str) -> list[str]:
    return [f".github/workflows/loopwright-{name}.yml"]


def require_lasting(loop: Loop) -> None:
    """All that it does must outlive the runner."""
    require_fit(loop)
    if loop.autonomy == "L3" and loop.publish != "pr":
        raise UsageError(
            f"{loop.name} would merge into the runner's own checkout, which is thrown away.",
            f"Add `publish: pr` to .loops/{loop.name}.md.",
        )


def plan(checkout: Path, loop: Loop, given_source: str | None) -> Plan:
    require_lasting(loop)
    if any("://" in entry and "$" not in entry for entry in loop.notify):
        raise UsageError(
            f"`notify` in .loops/{loop.name}.md holds an address, and that file must be committed.",
            "Write `$NAME` there, and make the address a secret of the repository.",
        )
    crons = cron.in_utc(loop, SHORTEST, "GitHub starts a workflow") if loop.schedule else []
    agents, events = list(_agents(loop)), _events(loop)
    programs = {agent.program for agent in agents}
    secrets = sorted({*filter(None, map(_key, agents)), *_variables(loop)})
    text = TEMPLATES.get_template("workflow.yml.jinja").render(
        loop=loop,
        crons=crons,
        events=events,
        ci=_ci_workflows(checkout) if loop.publish == "pr" else [],
        branches=branch_prefix(loop.name),
        conditions=[condition for types in events.values() for condition in types.values()],
        permissions=_permissions(loop),
        minutes=min(LONGEST_JOB, math.ceil(2 * loop.limits.time / 60) + SET_UP),
        requirement=source.requirement(checkout, given_source, "[claude]" * ("claude" in programs)),
        packages=[package for program, package in PACKAGES.items() if program in programs],
        secrets=secrets + ["CLAUDE_CODE_OAUTH_TOKEN"] * ("claude" in programs),
        zone=str(timing.zone(loop.timezone)),
    )
    notes = [f"Add these secrets to the repository: {', '.join(secrets)}."] * bool(secrets)
    notes += cron.drift(loop) if loop.schedule else []
    if loop.publish == "pr":
        notes.append(
            "The default token starts no CI on its own pull requests, and opens none until Settings > Actions > "
            "General allows it. A secret LOOPWRIGHT_TOKEN, holding a personal access token, is used in its place."
        )
    elif loop.autonomy != "L1":
        notes.append(f"{loop.name} opens no pull requests: `loopwright schedule sync` brings its branches here.")
    notes.append("Nothing runs until the workflow and .loops/ are committed and pushed to the default branch.")
    return Plan({paths(loop.name)[0]: text}, notes)


def _agents(loop: Loop) -> Iterator[Agent]:
    others = (loop.fixer, *(loop.reviewers or ()), *(loop.team.members if loop.team else ()))
    return (agent for agent in (loop.maker, *others) if agent and agent.agent != MAKER)


def _key(agent: Agent) -> str | None:
    if agent.program != "opencode":
        return KEYS.get(agent.program)
    provider = agent.argument.partition("/")[0] or "anthropic"
    return OPENCODE_KEYS.get(provider) or re.sub(r"[^A-Z0-9]", "_", provider.upper()) + "_API_KEY"


def _variables(loop: Loop) -> list[str]:
    named = [*VARIABLE.findall(json.dumps([loop.notify, loop.mcp])), *(each for each in loop.env if "=" not in each)]
    return [
        name for name in named if not re.fullmatch(r"GITHUB_.*|GH_TOKEN|CLAUDE_CODE_OAUTH_TOKEN|TZ|HOME|PATH", name)
    ]


def _events(loop: Loop) -> dict[str, dict[str, str]]:
    """For each event and type, who may start a job with it. All run the default branch's workflow.

    The review events would run the pull request's own, so a review waits for the schedule or for a comment.
    """
    issues = [each.issues for each in loop.discover if each.issues]
    events: dict[str, dict[str, str]] = {"issues": {}, "issue_comment": {}}
    by_a_member = MEMBERS.format("issue")
    if labels := sorted({label for each in issues for label in each.label}):
        # An issue form labels a stranger's issue in that stranger's name.
        events["issues"]["labeled"] = (
            f"github.event.action == 'labeled' && contains({_array(labels)}, github.event.label.name)"
            f" && (github.event.sender.id != github.event.issue.user.id || {by_a_member})"
        )
    if any(each.mention or not each.label for each in issues):
        events["issues"]["opened"] = f"github.event.action == 'opened' && {by_a_member}"
    if issues or loop.publish == "pr" or any(each.pulls for each in loop.discover):
        where = "" if issues else " && github.event.issue.pull_request"
        events["issue_comment"]["created"] = (
            f"github.event.action == 'created' && {MEMBERS.format('comment')}{where}"
            f" && !startsWith(github.event.comment.body, '{MARK}')"  # with a personal token, its own look like yours
        )
    return {event: types for event, types in events.items() if types}


def _ci_workflows(checkout: Path) -> list[str]:
    """Those that a pull request may start, by name. GitHub reads each name as a pattern."""
    names = []
    for path in sorted(checkout.glob(".github/workflows/*.y*ml")):
        with suppress(UsageError, OSError, AttributeError, TypeError):  # GitHub runs nothing of a broken file
            workflow = parse_yaml(path.name, path.read_bytes()).data
            if {"push", "pull_request"} & set([on] if isinstance(on := workflow.get("on", ()), str) else on):
                names.append(str(workflow.get("name") or path.relative_to(checkout)))
    return [re.sub(r"[\\*?+!\[\]]", r"\\\g<0>", name) for name in dict.fromkeys(names)]


def _array(texts: Sequence[str]) -> str:
    """No label can end the string, or the expression."""
    escaped = re.sub(r"['{}$]", lambda found: f"\\u{ord(found[0]):04x}", json.dumps(list(texts)))
    return f"fromJSON('{escaped}')"


def _permissions(loop: Loop) -> dict[str, str]:
    issues, pulls, ci = (any(getattr(each, kind) for each in loop.discover) for kind in ("issues", "pulls", "ci"))
    publishes, remarks = loop.publish == "pr", bool(loop.propose.comments or loop.propose.labels)
    uses_gh = any(re.search(r"\bgh\s", command) for command in (*loop.context, *(s.command for s in loop.discover)))
    reads_ci = publishes or pulls or ci or uses_gh
    needs = {
        "contents": (True, True),  # the state branch
        "issues": (issues or uses_gh, loop.propose.issues or (issues and (publishes or remarks))),
        "pull-requests": (pulls or uses_gh, publishes or (pulls and remarks)),
        "actions": (reads_ci, False),
        "checks": (reads_ci, False),
        "statuses": (reads_ci, False),
    }
    return {scope: "write" if writes else "read" for scope, (reads, writes) in needs.items() if reads or writes}
