"""Prompts, from the templates beside this file. Fixed words come first, so that a provider can cache them."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import jinja2

from loopwright.core import kit
from loopwright.core.loop import Agent, Loop, Team
from loopwright.core.records import Attempt, Role, Task
from loopwright.core.text import clip, visible
from loopwright.engine.brief import Brief
from loopwright.engine.session import Session
from loopwright.verify.digest import digest
from loopwright.verify.judge import SUSPICION
from loopwright.workspace.listing import SYMLINK
from loopwright.workspace.repo import Repo

LONGEST_DIFF = 60_000
LONGEST_NOTES = 40_000
NOTES = ("CLAUDE.md", ".claude/CLAUDE.md")
IMPORT = re.compile(r"(?<!\S)@([\w./-]*\w)")


def fence(text: str) -> str:
    """Outside text, in a fence that it cannot close."""
    ticks = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{ticks}\n{text.strip()}\n{ticks}"


_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)
_templates.filters |= {"fence": fence, "clip": clip}


def for_maker(session: Session, role: Role, agent: Agent, last: Attempt | None, brief: Brief | None) -> str:
    return _for_worker(f"{role}.md", session, agent, last, brief=brief, builders=_builders(session.loop))


def for_member(session: Session, team: Team, member: Agent) -> str:
    others = [other.name for other in team.members if other != member]
    return _for_worker("member.md", session, member, None, name=member.name, others=others, builds=team.mode == "build")


def _for_worker(template: str, session: Session, agent: Agent, last: Attempt | None, **more: object) -> str:
    return _templates.get_template(template).render(
        loop=session.loop,
        task=session.task,
        instructions=agent.prompt,
        failures="\n\n".join(map(digest, session.baseline.to_fix)),
        words=_words(session),
        last=last,
        **more,
    )


def first_for_maker(loop: Loop, task: Task, failures: str) -> str:
    """For a preview, where there is no run."""
    empty: dict[str, object] = dict.fromkeys(("words", "last", "brief", "builders"))
    return _templates.get_template("maker.md").render(
        empty, loop=loop, task=task, instructions=loop.maker.prompt, failures=failures
    )


def for_draft(session: Session) -> str:
    return _templates.get_template("draft.md").render(task=session.task, words=_words(session))


def _words(session: Session) -> list[str]:
    return [decision.text for decision in session.decisions() if decision.text]


def _builders(loop: Loop) -> list[Agent]:
    """Their specs are part of the task."""
    return [each for each in loop.team.members if each.prompt] if loop.team and loop.team.mode == "build" else []


def for_reporter(task: Task) -> str:
    return _templates.get_template("reporter.md").render(task=task)


def for_reviewer(session: Session, reviewer: Agent, attempt: Attempt, earlier: Sequence[Attempt]) -> str:
    assert attempt.evidence
    trees = session.run.base, attempt.evidence.tree
    diff = visible(session.repo.diff(*trees).decode(errors="replace"))
    is_cut = len(diff) > LONGEST_DIFF
    return _templates.get_template("reviewer.md").render(
        instructions=reviewer.prompt,
        title=session.run.title,
        builders=_builders(session.loop),
        task=session.task,
        words=_words(session),
        gates=attempt.evidence.gates,
        suspicions=[gate.detail for gate in attempt.evidence.gates if gate.detail.startswith(SUSPICION)],
        findings=list(dict.fromkeys(finding for other in earlier for finding in other.findings)),
        diff=clip(diff, LONGEST_DIFF),
        cut_files=session.repo.diff(*trees, "--numstat").decode(errors="replace") if is_cut else "",
    )


def project_notes(repo: Repo, base: str) -> str:
    """The base's CLAUDE.md, or else its AGENTS.md, with the tracked files that they import by `@path`."""
    files = repo.files(base)
    pending = [name for name in NOTES if name in files] or ["AGENTS.md"]
    found: dict[str, str] = {}
    for path in pending:
        if path in files and path not in found:
            text = repo.read([files[path]])[0].decode("utf-8-sig", errors="replace")
            is_link = files[path].mode == SYMLINK
            own = "" if is_link else kit.PROTOCOL.sub("", text)  # what the kit's part imports still counts
            found[path] = own.strip() and f"# Project instructions from {path}\n\n{own}"
            names = [text] if is_link else IMPORT.findall(text)
            pending += [os.path.normpath(os.path.join(os.path.dirname(path), name)) for name in names]
    return clip("\n\n".join(filter(None, found.values())), LONGEST_NOTES)
