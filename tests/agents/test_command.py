"""The contract of a `cmd:` agent."""

import pytest
from support.claude import charges
from support.project import FIX_PYTHON, answer

pytestmark = pytest.mark.usefixtures("quick_check")


def test_it_gets_the_prompt_and_its_variables(project, user):
    run = project.fix(f"cat > {user.spy}/prompt; env > {user.spy}/env; {FIX_PYTHON}", "--usd", "2", "--turns", "7")

    given = {"ROLE=maker", "ATTEMPT=1", "SLOT=0", "USD=2", "TURNS=7"}
    assert {f"LOOPWRIGHT_{each}" for each in given} <= set((user.spy / "env").read_text().splitlines())
    assert "AssertionError" in (user.spy / "prompt").read_text()
    assert (run["outcome"], run["unmetered"], run.gate("review")["detail"]) == ("verified", True, "not reviewed")


@pytest.mark.parametrize(
    ("cost", "charge"), [(0.5, ("reported", 0.5)), (-1, ("unmetered", 0)), ("1", ("unmetered", 0))]
)
def test_only_a_sound_cost_is_taken(project, cost, charge):
    run = project.fix(f"{FIX_PYTHON}; {answer(cost_usd=cost)}")

    assert charges(project, run) == [charge]


@pytest.mark.parametrize(("command", "words"), [("no-such-agent", "absolute path"), ("echo broke; exit 3", "broke")])
def test_a_command_that_fails_and_changes_nothing_costs_no_attempt(project, command, words):
    run = project.fix(command)

    assert (run["outcome"], run["attempts"]) == ("error", 0)
    assert words in run["reason"]
