"""The watch on denied files, a hook's own deadline, and the end of a turn on a red base."""

import subprocess
import sys

from loopwright.claude_code.guard import Guard
from loopwright.core.kit import deny_rules
from loopwright.core.records import Gate, Outcome, Run
from loopwright.engine.rounds import Round, verdict_on


def test_a_change_is_held_against_the_turn_unless_it_is_undone_or_the_persons_own(project):
    project.write({".env": "A=1"})
    guard = Guard(str(project.user.spy))
    guard.begin(str(project.path), deny_rules(["v[0-9]/"]), [])
    project.write({".env": "A=2", "new/deep/a.pem": "", "v1/a.py": "", ".claude/settings.local.json": "", "b.py": ""})
    assert guard.tampered() == [".env", "new/deep/a.pem", "v1/a.py"]
    project.write({".env": "A=1"})
    (project.path / "v1/a.py").unlink()
    assert guard.tampered() == ["new/deep/a.pem"]
    project.write({".env": "A=3"})
    guard.on_prompt()
    assert guard.tampered() == []


def test_a_hook_that_hangs_says_so_before_claude_code_would_end_it():
    code = "from loopwright.claude_code import guard; guard.SECONDS['Stop'] = 11; guard.main('Stop', '', '')"
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as hook:
        assert b"NOT verified. RuntimeError: it ran out of time" in hook.stdout.read()


def test_a_failure_that_the_base_had_too_is_sent_back_once_and_never_called_verified():
    gate = Gate("checks", "passed", "`pytest`: 1 of 2 original tests passed, and a.py::b failed as on the base")
    run = Run("k3f9", "", "verify", "", "", 0, outcome=Outcome.VERIFIED, evidence=[gate])
    first, later = (verdict_on(run, Round([], "", 5, False, False, knows_red)) for knows_red in (False, True))
    assert "a.py::b" in first.for_maker and not later.for_maker
    assert "STILL RED" in later.for_person and "verified" not in later.for_person
