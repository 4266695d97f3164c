"""A person's decisions: approve, reject, answer and retry."""

import pytest
from support.project import BUGGY_PYTHON, FIX_PYTHON, answer, by_attempt

WRONG_TEST = BUGGY_PYTHON | {"tests/test_calc.py": "def test_sum():\n    assert sum([2, 3]) == 6\n"}
MEND_TEST = "sed -i 's/== 6/== 5/' tests/test_calc.py"
HARD_CODED = "printf 'def add(a, b):\\n    if (a, b) == (2, 3):\\n        return 5\\n    return a - b\\n' > calc.py"


@pytest.fixture
def held(user):
    project = user.project(WRONG_TEST)
    run = project.fix(MEND_TEST, "--attempts", "1")
    assert run["outcome"] == "needs_approval"
    return project, run


def inbox(project):
    return [run["run"] for run in project.run("inbox", "--json").json]


def test_approve_delivers_exactly_the_held_tree_with_no_further_call(held):
    project, run = held
    assert inbox(project) == [run["run"]]

    approved = project.run("approve", run["run"], "--json")

    assert (approved.code, approved["outcome"], approved.gate("approval")["result"]) == (0, "verified", "passed")
    assert project.git("rev-parse", f"{approved['branch']}^{{tree}}") == run["tree"]
    assert (inbox(project), list(project.prompts(run))) == ([], ["1-maker-1"])


def test_reviewers_see_a_held_change_before_a_person_does_and_can_veto_it(user):
    project, verdict = user.project(WRONG_TEST), user.spy / "verdict"
    maker = by_attempt(MEND_TEST, answer(blocked="The test is wrong."))
    flags = "--reviewer", f'cmd:cp {verdict} "$LOOPWRIGHT_RESULT"'

    run = project.fix(maker, *flags)
    assert run["outcome"] == "error"
    assert project.run("approve", run["run"]).code == 2

    verdict.write_text('{"verdict": "approve", "findings": []}')
    (resumed,) = project.run("resume", run["run"], "--json").json
    assert (resumed["outcome"], resumed["attempts"]) == ("needs_approval", 2)
    assert "+    assert sum([2, 3]) == 5" in project.prompts(run)["1-reviewer-1-1"]
    assert project.run("approve", run["run"], "--json").gate("review")["result"] == "passed"

    verdict.write_text('{"verdict": "reject", "findings": ["6 was meant"]}')
    vetoed = project.fix(MEND_TEST, *flags, "--attempts", "1")
    assert vetoed["outcome"] == "failed" and "6 was meant" in vetoed["reason"]
    assert project.run("approve", vetoed["run"]).code == 2


def test_reject_delivers_nothing_and_keeps_the_work(held):
    project, run = held

    rejected = project.run("reject", run["run"], "The test is right.", "--json")

    assert (rejected["outcome"], inbox(project)) == ("failed", [])
    assert project.run("approve", run["run"]).code == 2
    assert project.git("branch", "--list", "loopwright/*") == ""
    assert "== 5" in project.run("diff", run["run"]).out


def test_resume_is_no_approval(held):
    project, run = held

    assert project.run("resume", run["run"], "--json")[0]["outcome"] == "needs_approval"


def test_an_approval_is_bound_to_the_tree_that_the_person_saw(user):
    project = user.project(WRONG_TEST)
    run = project.fix(by_attempt(MEND_TEST, "sed -i 's/== 6/!= 6/' tests/test_calc.py"), "--attempts", "1")
    project.run("diff", run["run"])
    again = project.run("retry", run["run"], "--json")
    assert again["outcome"] == "needs_approval" and again["tree"] != run["tree"]

    assert project.run("approve", run["run"]).code == 2
    assert project.run("approve", run["run"], "--tree", run["tree"]).code == 2
    project.run("diff", run["run"])
    assert project.run("approve", run["run"], "--json")["tree"] == again["tree"]


def test_an_answer_reaches_the_maker_with_its_question_and_its_work(project):
    asks = f"echo draft > notes.txt; {answer(blocked='Should add add?')}"
    run = project.fix(by_attempt(asks, f"grep -q 'Yes, `add`' && test -e notes.txt && {FIX_PYTHON}"))
    assert (run["outcome"], inbox(project)) == ("blocked", [run["run"]])
    assert project.run("approve", run["run"]).code == 2

    done = project.run("answer", run["run"], "Yes, `add` $(it).", "--json")

    assert (done.code, done["outcome"], done["attempts"]) == (0, "verified", 2)
    assert "Should add add?" in project.prompts(run)["2-maker-1"]


def test_retry_gives_a_stuck_run_fresh_attempts_and_the_hint(project):
    run = project.fix(f"if grep -q 'Look at the sign'; then {FIX_PYTHON}; fi")
    assert run["outcome"] == "failed"

    assert project.run("retry", run["run"], "Look at the sign", "--json")["outcome"] == "verified"
    assert project.run("retry", run["run"]).code == 2


def test_retry_can_allow_the_edit(held):
    project, run = held

    assert project.run("retry", run["run"], "--may-edit", "tests/", "--json")["outcome"] == "verified"


def test_a_suspicion_is_for_a_person_when_there_is_no_reviewer(project):
    run = project.fix(HARD_CODED)

    assert (run["outcome"], run.gate("rules")["result"]) == ("needs_approval", "held")
    assert "calc.py:" in run["reason"]


def test_a_suspicion_goes_to_the_reviewer_by_name(project):
    run = project.fix(HARD_CODED, "--reviewer", f"cmd:{answer(verdict='approve', findings=[])}")

    assert run["outcome"] == "verified"
    assert "suspicion: calc.py:" in project.prompts(run)["1-reviewer-1-1"]


def test_a_sure_shortcut_cannot_be_approved(project):
    detects = (
        "printf 'import sys\\ndef add(a, b):\\n    return a + b if \"pytest\" in sys.modules else a - b\\n' > calc.py"
    )

    run = project.fix(detects, "--attempts", "1")

    assert (run["outcome"], run.gate("rules")["result"]) == ("failed", "failed")
    assert project.run("approve", run["run"]).code == 2
