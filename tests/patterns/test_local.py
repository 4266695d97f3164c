"""The patterns that need no GitHub."""

from patterns.starting import init, one_pass, prompt_of, step_up
from support.project import FIX_PYTHON, QUICK_CHECK, answer


def test_daily_triage_reports_red_checks_and_commits_once(project):
    sorted_into = [{"id": "red", "state": "open", "note": "add subtracts"}]
    init(project, "daily-triage", answer(report="1. Mend add.", items=sorted_into), "--check", QUICK_CHECK)

    (run,) = one_pass(project, "daily-triage")

    assert run["outcome"] == "reported"
    assert all(seen in prompt_of(project, run) for seen in ("AssertionError: -1", "id: commit:"))
    assert "add subtracts" in (project.path / ".loops/STATE.md").read_text()


def test_changelog_drafter_reads_the_fetched_base_with_and_without_a_tag(project, github):
    init(project, "changelog-drafter", answer(report="Notes."))
    github.push("main", {"a": "1"}, "Add the first feature")
    project.git("commit", "-q", "--allow-empty", "-m", "Private work")

    untagged = prompt_of(project, *one_pass(project, "changelog-drafter"))

    assert "\nLast release: none yet" in untagged and "Add the first feature" in untagged
    assert "Private work" not in untagged
    github.git("tag", "v1.0", "main")
    assert one_pass(project, "changelog-drafter") == []

    github.push("main", {"a": "2"}, "feat!: drop the old flag\n\nPass --new instead.")
    github.merge(github.pull("topic", files={"b": "1"}))

    tagged = prompt_of(project, *one_pass(project, "changelog-drafter"))

    breaking, merges = tagged.partition("\nLast release: v1.0\n")[2].split("Merges:")
    assert "Pass --new instead." in breaking and "Merge pull request #1" in merges
    assert "Add the first feature" not in tagged


def test_post_merge_cleanup_reports_and_then_at_l2_fixes_what_it_left_open(project):
    project.commit({"README.md": "Pass --old.\n"})
    left = [{"id": project.git("rev-parse", "HEAD")[:12], "state": "open"}]
    report = answer(report="README.md:1 is stale.", items=left)
    agent = f"if [ $LOOPWRIGHT_ROLE = reporter ]; then {report}; else git show -s && echo Pass --new. > README.md; fi"
    init(project, "post-merge-cleanup", agent, "--check", "test -s README.md")

    (reported,) = one_pass(project, "post-merge-cleanup")
    step_up(project, "post-merge-cleanup")
    (fixed,) = one_pass(project, "post-merge-cleanup")

    assert "Files: README.md" in prompt_of(project, reported)
    assert (fixed["outcome"], project.delivered(fixed, "README.md")) == ("verified", "Pass --new.")


def test_a_merge_that_left_nothing_behind_needs_no_person(project):
    init(project, "post-merge-cleanup", answer(blocked="Nothing to do: it is tidy."), "--check", "true")
    step_up(project, "post-merge-cleanup")

    assert [run["outcome"] for run in one_pass(project, "post-merge-cleanup")] == ["reported"]


def test_ci_sweeper_runs_the_checks_itself(project):
    init(project, "ci-sweeper", FIX_PYTHON, "--check", QUICK_CHECK)

    (run,) = one_pass(project, "ci-sweeper")

    assert (run["outcome"], project.changed(run)) == ("verified", ["calc.py"])
