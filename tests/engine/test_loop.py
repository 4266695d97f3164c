import subprocess

import pytest
from engine.scenes import APPROVE, CHECK, QUICK, WRONG_EACH_TIME, returns, reviewer, roles
from support.project import FIX_PYTHON, answer, by_attempt


def test_the_same_failure_twice_goes_to_the_fixer_and_every_tree_is_kept(project):
    maker = f"{returns(7)}; echo '#' $LOOPWRIGHT_ATTEMPT >> calc.py"

    run = project.fix(maker, *QUICK, "--fixer", f"cmd:{FIX_PYTHON}")

    assert (run["outcome"], roles(project, run)) == ("verified", ["maker", "maker", "fixer"])
    assert "State the root cause" in project.prompts(run)["3-fixer-1"]
    kept = project.git("for-each-ref", "--format=%(tree)", f"refs/loopwright/{run['run']}").split()
    trees = {attempt["tree"] for attempt in project.run("show", run["run"], "--json")["history"]}
    assert len(trees) == 3 and trees <= set(kept)
    assert "+    return 7" in project.run("diff", run["run"], "--attempt", 1).out
    assert "+    return a + b" in project.run("diff", run["run"]).out


@pytest.mark.parametrize(
    ("maker", "reason"),
    [
        (f"cat; echo ALL DONE; {answer(summary='waiting for a background job')}", "no change was made"),
        (by_attempt(returns(7), returns(8), returns(7)), "went back to the tree of attempt 1"),
    ],
    ids=["claims and does nothing", "goes in a circle"],
)
def test_a_run_without_progress_stops_and_delivers_nothing(project, maker, reason):
    project.write({"notes.txt": "an old edit is not progress"})

    run = project.fix(maker, *QUICK, stdin=subprocess.PIPE)

    assert (run.code, run["outcome"], run["attempts"], run["branch"]) == (1, "failed", 3, None)
    assert reason in run["reason"]


def test_a_blocked_agent_is_asked_once_and_its_work_is_kept(project):
    run = project.fix(f"{returns(7)}; {answer(blocked='Which rounding?')}", *QUICK)

    assert (run.code, run["outcome"], roles(project, run)) == (3, "blocked", ["maker"])
    assert "Which rounding?" in run["reason"]
    assert "return 7" in project.run("diff", run["run"]).out


@pytest.mark.parametrize(
    ("maker", "changed"),
    [
        (f"{FIX_PYTHON}; git commit -qam done", "calc.py"),
        (f"mkdir calc; {FIX_PYTHON}; mv calc.py calc/__init__.py", "calc/__init__.py"),
    ],
    ids=["committed", "untracked"],
)
def test_work_counts_however_the_agent_leaves_it(project, maker, changed):
    assert changed in project.changed(project.fix(maker, *QUICK))


def test_a_huge_log_and_a_huge_diff_reach_the_prompts_bounded(project):
    noisy = f"yes chatter | head -c 20000000; {CHECK}"

    run = project.fix(f"{FIX_PYTHON}; seq 60000 > table.txt", "--check", noisy, *reviewer())

    maker, review = (project.prompts(run)[name] for name in ("1-maker-1", "1-reviewer-1-1"))
    assert run["outcome"] == "verified"
    assert "AssertionError: -1" in maker and len(maker) < 8000
    assert "The diff was cut" in review and len(review) < 70_000
    assert (project.user.state / "runs" / run["run"] / "checks/base-1/output.log").stat().st_size > 20_000_000


@pytest.mark.parametrize(
    "script",
    [
        "echo I cannot approve",
        """printf '{"verdict": "approve"' > "$LOOPWRIGHT_RESULT" """,
        f"{APPROVE}; exit 1",
        """echo '{"verdict": "reject", "verdict": "approve"}' > "$LOOPWRIGHT_RESULT" """,
    ],
    ids=["prose", "truncated", "then fails", "two verdicts"],
)
def test_no_valid_verdict_retries_the_reviewer_and_never_approves(project, script):
    run = project.fix(FIX_PYTHON, *QUICK, *reviewer(script))

    assert (run.code, run["branch"], roles(project, run)) == (5, None, ["maker"] + ["reviewer"] * 3)


def test_a_review_that_never_converges_ends_with_the_disagreement(project):
    nit = 'printf \'{"verdict": "reject", "findings": ["nit %s"]}\' $LOOPWRIGHT_ATTEMPT > "$LOOPWRIGHT_RESULT"'

    run = project.fix(f"{FIX_PYTHON}; echo '#' $LOOPWRIGHT_ATTEMPT >> calc.py", *QUICK, *reviewer(nit), "--attempts", 3)

    assert (run["outcome"], run["branch"]) == ("failed", None)
    assert "nit 3" in run["reason"]
    assert "nit 1\nnit 2" in project.prompts(run)["3-reviewer-1-1"]
    assert "nit 2" in project.prompts(run)["3-maker-1"]


def test_a_rejected_tree_is_not_put_to_the_reviewer_again(project):
    run = project.fix(FIX_PYTHON, *QUICK, *reviewer(by_attempt(answer(verdict="reject", findings=["no"]), APPROVE)))

    assert (run["outcome"], roles(project, run).count("reviewer")) == ("failed", 1)


def test_a_reviewer_sees_hidden_characters_and_its_edits_are_dropped(project):
    editor = f"echo junk > calc.py; git commit -qam mine; {APPROVE}"

    run = project.fix(f"{FIX_PYTHON}; echo '# \u202e' >> calc.py", *QUICK, *reviewer(editor))

    assert "a + b" in project.delivered(run, "calc.py")
    assert "# \\u202e" in project.prompts(run)["1-reviewer-1-1"]
    assert project.git("rev-parse", run["branch"] + "^{tree}") == run["tree"]


def test_the_policy_is_stored_with_the_run(project):
    project.commit({".loops/defaults.yaml": "deny: [keep.txt]\nlimits: {attempts: 1}\n"})
    run = project.fix(by_attempt(WRONG_EACH_TIME, f"{FIX_PYTHON}; echo x > keep.txt"), *QUICK)
    project.commit({".loops/defaults.yaml": "limits: {attempts: 9}\n"})

    unchanged = project.run("resume", run["run"], "--json")[0]
    raised = project.run("resume", run["run"], "--attempts", 2, "--json")[0]

    assert (unchanged["attempts"], raised["attempts"], raised["outcome"]) == (1, 2, "failed")
    assert "keep.txt" in raised["reason"]


def test_terminal_escapes_and_shell_text_in_a_summary_stay_text(project):
    summary = f"\x1b]0;title\x07\x1b[2J\x9b1mfixed $(touch {project.user.spy}/ran)\r\ud800"

    run = project.fix(f"{FIX_PYTHON}; {answer(summary=summary)}", *QUICK)

    shown = project.run("show", run["run"]).out + project.git("log", "-1", run["branch"])
    assert shown.count("fixed $(touch") == 2
    assert not set(shown) & set("\x1b\x07\x9b") and not (project.user.spy / "ran").exists()


def test_a_deeply_nested_answer_does_not_crash_the_run(project):
    nested = '{"summary": "ok", "extra": ' + "[" * 600 + "]" * 600 + "}"

    assert project.fix(f"{FIX_PYTHON}; echo '{nested}' > \"$LOOPWRIGHT_RESULT\"", *QUICK)["outcome"] == "verified"
