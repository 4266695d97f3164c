"""Held-out checks: the maker cannot read them, and learns only pass or fail."""

import pytest
from support.project import FIX_PYTHON, by_attempt

HIDDEN = "from calc import add\n\n\ndef test_negative_unseen():\n    assert add(-7, -8) == -15\n"
PARTIAL = "printf 'def add(a, b):\\n    return abs(a) + abs(b)\\n' > calc.py"


@pytest.mark.parametrize("where", ["tracked", "ignored", "outside"])
def test_the_maker_never_sees_them(project, user, where):
    path = user.root / "elsewhere/test_more.py" if where == "outside" else project.path / "holdout/test_more.py"
    project.commit({path: HIDDEN, ".gitignore": "holdout/" if where == "ignored" else ""})
    named = path if where == "outside" else "holdout"
    looks = f"(cat {path} holdout/*; git log -p; git -C {project.path} show HEAD; cat) >> {user.spy}/seen 2>&1"

    run = project.fix(
        by_attempt(f"{looks}; {PARTIAL}", f"{looks}; {FIX_PYTHON}"), "--holdout", f"python -m pytest {named}"
    )

    assert (run["outcome"], run["attempts"], run.gate("holdout")["result"]) == ("verified", 2, "passed")
    seen = (user.spy / "seen").read_text()
    assert "a held-out check failed" in seen and "a - b" in seen
    assert "unseen" not in seen
    assert project.changed(run) == ["calc.py"]


def test_one_that_cannot_start_costs_no_call(project):
    run = project.fix(FIX_PYTHON, "--holdout", "no-such-runner")

    assert (run["outcome"], project.prompts(run)) == ("error", {})
