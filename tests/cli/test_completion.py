import subprocess
import sys
import time

import pytest
from click.shell_completion import BashComplete

from loopwright.cli import cli, completion
from loopwright.core.records import Run
from loopwright.journal.store import Journal


@pytest.fixture
def complete(user, project, monkeypatch):
    monkeypatch.setenv("HOME", str(user.home))
    monkeypatch.setenv("LOOPWRIGHT_HOME", str(user.state))
    monkeypatch.setattr(completion, "PATIENCE", None)
    monkeypatch.chdir(project.path / "tests")
    project.write({".loops/night.md": "Work.", ".loops/MEMORY.md": ""})

    def words(line):
        *before, typed = line.split(" ")
        return [item.value for item in BashComplete(cli, {}, "loopwright", "").get_completions(before, typed)]

    return words


def test_commands_flags_runs_loops_and_patterns_are_completed(user, project, complete):
    assert complete("show ") == [] and not user.state.exists()
    for run, repo in (("k3f9", project.path), ("k777", user.home)):
        Journal().add(Run(run, str(repo), "fix", "Mend it", "", time.time()))
    expected = {
        "dr": ["drill"],
        "fix --may": ["--may-edit"],
        "fix --maker cod": ["codex"],
        "show k": ["k3f9"],
        "apply abcd ": ["k3f9"],
        "run ": ["night"],
        "watch n": ["night"],
        "schedule install n": ["night"],
        "goal docs/": ["docs/"],  # for the shell to complete as a file
        "init keep": ["keep-green"],
    }
    assert {line: complete(line) for line in expected} == expected


def test_a_shared_journal_is_asked_by_the_remotes_name(project, complete, postgres_server, monkeypatch):
    project.git("remote", "add", "origin", "git@example.com:shop/cart.git")
    monkeypatch.setenv("LOOPWRIGHT_DATABASE_URL", postgres_server.new_database())
    Journal().add(Run("k3f9", "example.com/shop/cart", "night", "Mend it", "", time.time()))
    assert complete("show ") == ["k3f9"]


def test_a_damaged_journal_completes_nothing(user, complete):
    user.state.mkdir()
    (user.state / "journal.db").write_bytes(b"not a database" * 100)
    assert complete("show ") == []


def test_the_script_works_in_bash_without_loading_the_engine(user, project):
    project.write({".loops/night.md": "Work."})
    (user.bin / "loopwright").write_text(f'#!/bin/sh\nexec {sys.executable} -X importtime -Pm loopwright "$@"\n')
    (user.bin / "loopwright").chmod(0o755)
    script = (
        'eval "$(loopwright completion bash)"; COMP_WORDS=(loopwright drill ni); COMP_CWORD=2;'
        ' _loopwright_completion loopwright; echo "${COMPREPLY[@]}"'
    )
    done = subprocess.run(["bash", "-c", script], cwd=project.path, env=user.env, capture_output=True, text=True)
    assert done.stdout == "night\n"
    assert "loopwright.engine" not in done.stderr and "pydantic" not in done.stderr
