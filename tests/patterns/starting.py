"""A user who starts from `init`, and changes only what the file's comments say."""

import json
import re

from support.project import answer

APPROVE = answer(verdict="approve", findings=[])


def init(project, pattern, agent, *flags):
    """One scripted agent takes every role."""
    defaults = {"maker": f"cmd:{agent}", "sandbox": {"write": [str(project.user.spy)]}}
    project.write({".loops/defaults.yaml": json.dumps(defaults), ".git/info/exclude": ".loops/\n"})
    written = project.run("init", pattern, *flags)
    assert written.code == 0, written.err


def as_its_comment_says(text):
    """Set the level that the comment names, if it names one, and uncomment the block below it."""
    above, advice, block, below = re.fullmatch(r"(?s)(.*)(\n# [^\n]*To have [^\n]*\n)(.*?)(# notify.*)", text).groups()
    if level := re.search(r"set `(autonomy: L\d)`", advice):
        above = re.sub(r"autonomy: L\d", level[1], above)
    return above + advice + re.sub(r"(?m)^# ", "", block) + below


def step_up(project, pattern):
    path = project.path / f".loops/{pattern}.md"
    path.write_text(as_its_comment_says(path.read_text()))


def one_pass(project, pattern, code=0):
    done = project.run("run", pattern, "--json")
    assert done.code == code, done.out + done.err
    return done.json


def prompt_of(project, run):
    return "\n".join(project.prompts(run).values())
