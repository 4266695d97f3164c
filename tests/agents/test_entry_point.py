"""Another package adds an agent. Its code is the example in docs/adding-an-agent.md."""

import re
from pathlib import Path

from support.agents import write
from support.project import FIX_PYTHON

GUIDE = (Path(__file__).parents[2] / "docs/adding-an-agent.md").read_text()


def test_the_documented_agent_works_and_a_broken_one_is_named(project, user, quick_check):
    site = user.root / "site"
    write(site / "acme_agent.py", re.search(r"```python\n(.*?)```", GUIDE, re.S)[1])
    write(site / "acme_agent-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: acme-agent\nVersion: 1\n")
    points = "[loopwright.agents]\nacme = acme_agent:Acme\nbroken = acme_agent:Missing\n"
    write(site / "acme_agent-1.dist-info/entry_points.txt", points)
    write(user.bin / "acme", f'#!/bin/sh\n{FIX_PYTHON}\necho \'{{"usd": 0.25, "answer": {{}}}}\' > "$2"\n')
    (user.bin / "acme").chmod(0o755)
    env = {"PYTHONPATH": str(site)}

    run = project.fix(None, "--maker", "acme", "--reviewer", "none", env=env)
    broken = project.fix(None, "--maker", "broken", env=env)

    assert (run["outcome"], run["cost_usd"]) == ("verified", 0.25), run.err
    assert broken.code == 2 and "cannot be loaded from acme_agent:Missing" in broken.err
