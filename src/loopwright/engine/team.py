"""A team works side by side from one base, before the first attempt."""

from dataclasses import dataclass
from functools import partial

from loopwright.core.loop import Agent, Team
from loopwright.core.text import some
from loopwright.deliver.merge import merge_with_markers
from loopwright.engine import prompts, work
from loopwright.engine.calls import side_by_side
from loopwright.engine.session import Session


@dataclass
class Brief:
    """What the team leaves for the maker."""

    tree: str
    said: dict[str, str]
    conflicts: list[str]
    blocked: str = ""


def convene(session: Session, team: Team, start: str) -> Brief:
    """Safe to repeat: each member's call is stored."""

    def do(number: int, member: Agent) -> work.Work:
        prompt = partial(prompts.for_member, session, team, member)
        return work.do(session, member, "member", 1, start, prompt, name=str(number))

    done = side_by_side(session, [partial(do, *each) for each in enumerate(team.members, 1)])
    brief = Brief(start, {}, [])
    for member, result in zip(team.members, done, strict=True):
        brief.said[member.name] = result.summary or result.blocked or "(it said nothing)"
        if team.mode == "build":  # an adviser's edits stay under its ref
            brief.tree, conflicts = merge_with_markers(session.repo, start, brief.tree, result.tree, member.name)
            brief.conflicts += [path for path in conflicts if path not in brief.conflicts]
            brief.blocked += f"{member.name}: {result.blocked} " if result.blocked else ""
    if brief.conflicts:
        session.say("note", f"the members' changes conflict in {some(brief.conflicts)}")
    return brief
