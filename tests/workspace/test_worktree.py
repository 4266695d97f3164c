import shlex

import pytest
from support.project import FIX_PYTHON, by_attempt

pytestmark = pytest.mark.usefixtures("quick_check")


def test_commits_edits_and_new_files_are_all_work_and_litter_is_not(project):
    project.commit({".gitignore": "node_modules/\n"})
    litter = "ln -s /usr node_modules; python -m pytest; python -m venv --without-pip scratch"

    run = project.fix(f"{FIX_PYTHON}; git commit -am fix; echo new > new.txt; {litter}")

    assert project.changed(run) == ["calc.py", "new.txt"]
    assert project.git("rev-list", "--count", f"HEAD..{run['branch']}") == "1"


def test_the_users_hooks_signer_locks_and_stash_play_no_part(project):
    project.write({"draft.txt": "mine"})
    project.git("stash", "-qu")
    stashes, ran = project.git("reflog", "--format=%H", "stash"), project.user.spy / "ran"
    hooks = ("pre-commit", "commit-msg", "post-checkout", "reference-transaction", "post-index-change")
    project.write({f".git/hooks/{hook}": f"#!/bin/sh\ntouch {ran}; exit 1\n" for hook in hooks})
    project.sh("chmod", "-R", "+x", ".git/hooks")
    project.git("config", "commit.gpgSign", "true")
    project.git("config", "gpg.program", "false")
    locks = {".git/config.lock": "", ".git/index.lock": ""}
    project.write(locks)

    run = project.fix(FIX_PYTHON, "--apply")

    assert (run.code, ran.exists()) == (0, False)
    assert all((project.path / lock).exists() for lock in locks)
    assert project.git("reflog", "--format=%H", "stash") == stashes


@pytest.mark.parametrize(
    "steering",
    [
        "git config core.fsmonitor 'touch {ran}'; git config filter.own.clean 'touch {ran}';"
        "echo '* filter=own' > .git/info/attributes; echo new.bin > .git/info/exclude",
        "rm -rf .git; echo 'gitdir: {checkout}/.git' > .git",
        "rm -rf .git; ln -s {checkout}/.git .git",
        "echo '* filter=spy export-ignore text eol=crlf working-tree-encoding=UTF-16' > .gitattributes",
        "echo '[attr]binary filter=spy' > .gitattributes",
    ],
)
def test_an_agents_git_files_do_not_steer_the_runner(project, steering):
    ran = project.user.spy / "ran"
    project.commit({".gitattributes": "*.bin binary\n"})
    for direction in ("clean", "smudge"):
        project.git("config", f"filter.spy.{direction}", f"touch {ran}; cat")

    run = project.fix(f"{FIX_PYTHON}; echo data > new.bin; " + steering.format(ran=ran, checkout=project.path))

    assert (run["outcome"], ran.exists()) == ("verified", False)
    assert project.delivered(run, "new.bin") == "data"
    assert project.git("status", "--short") == ""


def test_the_projects_own_filters_still_apply(project):
    project.git("config", "filter.case.clean", "tr a-z A-Z")
    project.git("config", "filter.case.smudge", "tr A-Z a-z")
    project.commit({"my data/.gitattributes": "*.txt filter=case\n", "my data/old.txt": "old"})

    run = project.fix(f"{FIX_PYTHON}; cd 'my data'; grep old old.txt > new.txt")

    assert project.delivered(run, "my data/new.txt") == "OLD"


@pytest.mark.parametrize(
    "link",
    [
        "ln -s {outside} link",
        "rm -r tests; ln -s {outside} tests",
        'here=$PWD; cd ..; rm -rf "$here"; ln -s {outside} "$here"',
    ],
)
def test_cleaning_up_never_follows_a_link(project, link):
    outside = project.user.spy
    (outside / "canary").write_text("alive")

    maker = by_attempt(link.format(outside=outside), f"git checkout .; {FIX_PYTHON}")
    run = project.fix(maker, "--sandbox", "off")

    assert [(path.name, path.read_text()) for path in outside.iterdir()] == [("canary", "alive")]
    assert run["outcome"] == "verified"
    assert "canary" not in project.git("log", "--all", "--name-only", "--format=")


@pytest.mark.parametrize("mess", ["rm notes.txt; mkfifo notes.txt", "chmod 0 tests notes.txt", "git init -q tests"])
def test_work_is_saved_whatever_state_the_folder_is_left_in(project, mess):
    project.commit({"notes.txt": ""})

    assert project.fix(f"{FIX_PYTHON}; {mess}")["outcome"] == "verified"


@pytest.mark.parametrize("flags", [[], ["--sandbox", "off"]])
def test_a_write_to_the_checkout_is_stopped_or_else_reported_and_never_counts(project, flags):
    run = project.fix(f"cd {project.path} && {FIX_PYTHON}; true", "--attempts", "1", *flags)

    assert (run["outcome"], run["branch"]) == ("failed", None)
    assert project.git("status", "--short") == (" M calc.py" if flags else "")
    assert ("your checkout changed" in run.err) == bool(flags)
    assert not any(str(project.path) in prompt for prompt in project.prompts(run).values())


def test_bytecode_left_by_an_agent_never_runs(project):
    compile_it = "import py_compile as c; c.compile('calc.py', invalidation_mode=c.PycInvalidationMode.UNCHECKED_HASH)"

    run = project.fix(
        f"{FIX_PYTHON}; python -c {shlex.quote(compile_it)}; git checkout calc.py; echo '#' >> calc.py; git add -f .",
        *("--attempts", "1"),
    )

    assert (run["outcome"], run.gate("checks")["result"]) == ("failed", "failed")


def test_bytecode_of_the_base_never_hides_a_fix_of_the_same_size_and_time(project):
    run = project.fix(FIX_PYTHON, "--check", "touch -t 202001010000 *.py && python -m pytest -q")

    assert (run["outcome"], run["attempts"]) == ("verified", 1)
