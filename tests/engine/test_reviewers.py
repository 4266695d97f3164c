"""Several reviewers work side by side, and all must approve."""

import json

import pytest
from support.project import FIX_PYTHON, answer

pytestmark = pytest.mark.usefixtures("quick_check")


APPROVE = answer(verdict="approve", findings=[])


def test_each_has_its_own_prompt_and_they_run_at_once(project, user):
    def meets(me, other):
        waits = f"touch {user.spy}/{me}; for i in $(seq 600); do test -e {user.spy}/{other} && break; sleep 0.1; done"
        return f"cmd:{waits}; test -e {user.spy}/{other} && {APPROVE}"

    reviewers = [
        {"name": "style", "agent": meets("style", "security"), "prompt": "Mind the style."},
        {"name": "security", "agent": meets("security", "style"), "prompt": "docs/security.md"},
    ]
    project.commit({".loops/defaults.yaml": json.dumps({"reviewers": reviewers}), "docs/security.md": "Mind secrets."})

    run = project.fix(FIX_PYTHON)

    assert [gate["detail"] for gate in run["evidence"][-2:]] == ["style approved", "security approved"]
    style, security = (project.prompts(run)[f"1-reviewer-{number}-1"] for number in (1, 2))
    assert "Mind the style." in style and "Mind secrets." in security and "Mind secrets." not in style


def test_one_veto_is_enough(project):
    rejects = answer(verdict="reject", findings=["calc.py:2 has no docstring"])

    run = project.fix(FIX_PYTHON, "--attempts", "1", "--reviewer", f"cmd:{APPROVE}", "--reviewer", f"cmd:{rejects}")

    assert (run["outcome"], run["branch"]) == ("failed", None)
    assert "has no docstring" in run["reason"]
