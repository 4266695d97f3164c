"""The patterns that read GitHub, against the loopback one."""

from patterns.starting import init, one_pass, prompt_of, step_up
from support.github import STRANGER
from support.loops import Webhook
from support.project import FIX_PYTHON, QUICK_CHECK, answer

WORKFLOW = {".github/workflows/ci.yml": "on: [push, pull_request]\njobs:\n  test: {runs-on: ubuntu-latest}\n"}
MENDED = {"calc.py": "def add(a, b):\n    return a + b\n"}


def test_daily_triage_joins_ci_issues_and_commits(project, github):
    project.write(WORKFLOW)
    github.workflow_run(log="##[error]assert -1 == 5")
    github.issue("Add subtracts", by=STRANGER)
    init(project, "daily-triage", answer(report="1. Mend add."))

    (run,) = one_pass(project, "daily-triage")

    assert all(seen in prompt_of(project, run) for seen in ("assert -1 == 5", "Add subtracts", "id: commit:"))
    assert one_pass(project, "daily-triage") == [] and not github.sent()


def test_issue_triage_only_reports_until_it_may_label(project, github):
    first = github.issue("Add subtracts", by=STRANGER)
    labels = [{"action": "label", "item": "issue-2", "label": name} for name in ("duplicate", "agent")]
    noted = [{"id": str(first), "state": "watching", "note": "add gives a - b"}]
    init(project, "issue-triage", answer(report="A table.", items=noted, proposals=labels))

    one_pass(project, "issue-triage")
    assert not github.sent()
    second = github.issue("2 + 3 is -1", by=STRANGER)
    step_up(project, "issue-triage")
    (run,) = one_pass(project, "issue-triage")

    assert "add gives a - b" in prompt_of(project, run)
    assert (github[first].labels, github[second].labels) == ([], ["duplicate"])


def test_pr_babysitter_reports_red_ci_and_at_l2_mends_it_on_the_same_branch(project, github):
    github.push("main", MENDED)
    number = github.pull("topic", "Speed up add", files={"calc.py": "def add(a, b):\n    return a * b\n"})
    theirs = github.head_of(number)
    github.check(theirs, "test", "failure", log="##[error]assert 6 == 5")
    agent = f"if [ $LOOPWRIGHT_ROLE = reporter ]; then {answer(report='It waits for CI.')}; else {FIX_PYTHON}; fi"
    init(project, "pr-babysitter", agent, "--check", QUICK_CHECK)

    (reported,) = one_pass(project, "pr-babysitter")
    assert "assert 6 == 5" in prompt_of(project, reported) and not github.sent()
    step_up(project, "pr-babysitter")
    (mended,) = one_pass(project, "pr-babysitter")

    assert mended["outcome"] == "verified" and len(github.pulls) == 1
    assert github.git("rev-parse", "topic^") == theirs and "a + b" in github.git("show", "topic:calc.py")


def test_ci_sweeper_raises_an_alert_for_an_outage_and_proposes_a_fix_for_a_fault(project, github):
    github.push("main", MENDED)
    github.workflow_run(log="##[error]503 from the registry")
    agent = f"if grep -q '503 from'; then {answer(blocked='Outage: the registry is down.')}; else {FIX_PYTHON}; fi"
    init(project, "ci-sweeper", agent, "--check", QUICK_CHECK)
    path = project.path / ".loops/ci-sweeper.md"
    path.write_text(path.read_text().replace("# notify", "notify"))

    with Webhook() as hook:
        project.user.env["SLACK_URL"] = hook.url
        (alert,) = one_pass(project, "ci-sweeper", code=3)
        assert alert["outcome"] == "blocked" and "Outage: the registry is down." in str(hook.received)
        assert not github.pulls

        github.push("main", {"calc.py": "def add(a, b):\n    return a * b\n"})
        github.workflow_run(log="##[error]assert 6 == 5")
        (fix,) = one_pass(project, "ci-sweeper")

    (pull,) = github.pulls.values()
    assert fix["outcome"] == "verified" and "a + b" in github.git("show", f"{pull.head}:calc.py")


def test_issue_to_pr_takes_only_labelled_issues_and_answers_a_comment(project, github):
    github.issue("Rewrite everything", by=STRANGER)
    wanted = github.issue("Add subtracts", labels=["agent"])
    agent = f"if grep -q 'Say why'; then echo '# The sum.' >> calc.py; else {FIX_PYTHON}; fi"
    init(project, "issue-to-pr", agent, "--check", "python -BS -c 'import calc'")

    one_pass(project, "issue-to-pr")
    (pull,) = github.pulls.values()
    github.comment(pull.number, "Say why.")
    one_pass(project, "issue-to-pr")

    assert f"#{wanted}" in pull.body and len(github.pulls) == 1
    assert github.git("show", f"{pull.head}:calc.py").endswith("a + b\n# The sum.")


def test_ci_sweeper_delivers_nothing_that_leaves_the_failure_in_place(project, github):
    github.workflow_run(log="##[error]assert -1 == 5")
    init(project, "ci-sweeper", "echo '# Looked at.' >> calc.py", "--check", QUICK_CHECK, "--check", "true")

    (run,) = one_pass(project, "ci-sweeper", code=1)

    assert run["outcome"] == "failed" and not github.pulls
