import shutil

import pytest
from engine.scenes import APPROVE, CHECK, QUICK, calls, held, hold, is_gone, kill_and_outlive, release, reviewer
from support.messages_api import MockAPI, tool
from support.project import FIX_PYTHON, answer, finish, wait_for

PAID_FIX = f"{FIX_PYTHON}; {answer(cost_usd=0.5)}"


def resume_to_the_end(project, phase, **how):
    [dead] = project.run("status", "--json").json
    assert (dead["outcome"], dead["phase"]) == ("interrupted", phase)
    [run] = project.run("resume", "--json", **how).json
    assert (run["outcome"], run["attempts"]) == ("verified", 1), run["reason"]
    assert project.git("branch", "--list", "loopwright/*").split() == [run["branch"]]
    assert len(project.git("reflog", run["branch"]).splitlines()) <= 1
    return run


@pytest.mark.parametrize("phase", ["prepare", "make", "verify", "review"])
def test_after_kill_9_nothing_is_left_and_resume_finishes(project, user, phase):
    def at(name):
        return f"{{ {hold(user)}; }}" if name == phase else "true"

    maker = f"echo step >> progress.txt; {at('make')}; {PAID_FIX}"
    check = f"{at('prepare')}; {CHECK} && {at('verify')}"
    runner = project.start(*project.fix_args(maker, "--check", check, *reviewer(f"{at('review')}; {APPROVE}")))
    held(user)
    kill_and_outlive(runner)
    release(user)

    run = resume_to_the_end(project, phase)

    assert project.delivered(run, "progress.txt").count("step") == 1 + (phase == "make")
    assert (run["cost_usd"], len(calls(project, run))) == (0.5, 2 + (phase in ("make", "review")))


@pytest.mark.parametrize("moment", ["before", "after"])
def test_after_kill_9_in_deliver_the_branch_is_made_once(project, user, moment):
    git = f'{shutil.which("git")} "$@"'
    steps = f"{hold(user)}; exit 1" if moment == "before" else f"{git}; {hold(user)}; exit"
    wrapper = user.bin / "git"
    wrapper.write_text(f'#!/bin/sh\ncase "$*" in *update-ref*refs/heads/loopwright/*) {steps};; esac\nexec {git}\n')
    wrapper.chmod(0o755)
    runner = project.start(*project.fix_args(PAID_FIX, *QUICK, *reviewer()))
    [stuck] = held(user)
    runner.kill()
    release(user)
    wait_for(lambda: is_gone(stuck))
    wrapper.unlink()

    assert len(calls(project, resume_to_the_end(project, "deliver"))) == 2


def test_a_call_that_finished_as_the_runner_died_is_not_paid_for_again(project, user):
    runner = project.start(*project.fix_args(f"{hold(user)}; {PAID_FIX}", *QUICK))
    [agent] = held(user)
    guardian = agent.parent()
    guardian.parent().suspend()
    release(user)
    wait_for(lambda: is_gone(guardian))
    kill_and_outlive(runner)

    run = resume_to_the_end(project, "make")

    assert (run["cost_usd"], len(calls(project, run))) == (0.5, 1)


def test_a_crashed_runs_spend_counts_against_the_day(project, user):
    runner = project.start(*project.fix_args(f"{answer(cost_usd=2)}; {hold(user)}", *QUICK))
    held(user)
    kill_and_outlive(runner)

    assert project.fix(PAID_FIX, *QUICK, "--usd-per-day", 2)["outcome"] == "limit"


@pytest.mark.parametrize("phase", ["make", "review"])
def test_claude_code_is_ended_by_kill_9_and_the_run_resumes(project, user, phase):
    def model(request):
        is_review = "Edit" not in request.tool_names
        if not request.tool_results:
            work = "true" if is_review else f"echo step >> progress.txt; {FIX_PYTHON}"
            return tool("Bash", command=f"{work}; {hold(user)}" if is_review == (phase == "review") else work)
        result = {"verdict": "approve", "findings": []} if is_review else {"summary": "fixed"}
        return tool("StructuredOutput", **result)

    with MockAPI(model) as api:
        env = {"ANTHROPIC_BASE_URL": api.url, "ANTHROPIC_API_KEY": "dummy-key"}
        runner = project.start(*project.fix_args(None, *QUICK), env=env)
        held(user)
        kill_and_outlive(runner)
        release(user)
        run = resume_to_the_end(project, phase, env=env)

    paid = calls(project, run)
    assert [call["role"] for call in paid] == ["maker", "maker" if phase == "make" else "reviewer", "reviewer"]
    assert all(0 < call["cost_usd"] < call["reserved_usd"] for call in paid)
    assert project.delivered(run, "progress.txt").count("step") == 1 + (phase == "make")


def test_stop_ends_one_run_or_all_and_keeps_their_work(project, user):
    runners = [project.start(*project.fix_args(f"{FIX_PYTHON}; {hold(user)}", *QUICK)) for _ in range(3)]
    agents = held(user, number=3)
    first = project.run("status", "--json")[0]["run"]
    follower = project.start("logs", first, "-f")
    assert any("the maker is working" in line for line in follower.stdout)
    assert project.run("resume", first).code == 2

    assert project.run("stop", first, "--json")[0]["outcome"] == "interrupted"
    assert sum(map(is_gone, agents)) == 1
    assert "interrupted" in follower.stdout.read()
    assert "a + b" in project.run("diff", first).out
    assert len(project.run("stop", "--all", "--json").json) == 2
    assert all(map(is_gone, agents))
    assert [finish(runner).code for runner in runners] == [130] * 3

    release(user)
    assert [run["outcome"] for run in project.run("resume", "--json").json] == ["verified"] * 3
