"""The hook of a headless call. The conformance suite has Claude Code start it."""

import io
import json

import pytest

from loopwright.core.kit import deny_rules
from loopwright.hooks import deny


@pytest.fixture
def refusal(tmp_path, monkeypatch, capsys):
    worktree, rules = tmp_path / "my 木", tmp_path / "rules.json"
    worktree.mkdir()
    (worktree / "alias").symlink_to(".env")
    rules.write_text(json.dumps(deny_rules(["/vendor/"])))

    def ask(**given):
        call = json.dumps({"cwd": str(worktree), "tool_input": given})
        env = {"TMPDIR": str(tmp_path), "HOME": str(tmp_path), "PWD": str(worktree)}
        with monkeypatch.context() as process:
            process.setattr("os.environ", env)
            process.setattr("sys.stdin", io.StringIO(call))
            deny.main(str(worktree), str(rules))
        said = capsys.readouterr().out
        return said and json.loads(said)["hookSpecificOutput"]["permissionDecisionReason"]

    return ask


@pytest.mark.parametrize(
    "command",
    [
        "echo A=1 > .env",
        "echo A=1>>.ENV",
        "true && echo a#b 2> '.env.local'",
        'echo A=1 > "$PWD/.env"',
        "echo A=1 | tee -a sub/.env",
        "echo A=1 > alias",
        "cp .env.example .env",
        "mv CLAUDE.md notes.md",
        "sed -i s/a/b/ .github/workflows/ci.yml",
        "cd vendor && touch a.py",
        "cat <<'EOF' > .env\nA=1\nEOF",
        "cat > a.txt <<EOF\nit's\nEOF\nrm .env",
    ],
)
def test_a_plain_write_to_a_denied_path_is_refused(refusal, command):
    assert "is on the denylist" in refusal(command=command)


@pytest.mark.parametrize(
    "command",
    [
        "cat .env CLAUDE.md > out.txt 2>&1",
        "grep '>' CLAUDE.md",
        "echo 'echo A=1 > .env'",
        "tee out.txt < .env",
        "cp .env.example notes.txt",
        "sed -n 1p CLAUDE.md",
        "echo A= > .env.example",
        "touch a.txt # isn't > .env\ncat CLAUDE.md",
        "cat > notes.md <<EOF\necho A=1 > .env\nEOF",
        'echo A=1 > "$TMPDIR/.env"',
        'd=$(mktemp -d); touch "$d/test.pem"',
        "cd $TMPDIR && touch .env",
        "cd src && touch vendor/a.py",
        "touch ~/.env",
        "echo 'open",
    ],
)
def test_other_commands_pass(refusal, command):
    assert not refusal(command=command)


@pytest.mark.parametrize(("path", "refused"), [("sub/../.env", True), ("calc.py", False), ("../.env", False)])
def test_the_file_tools_are_checked_too(refusal, path, refused):
    assert bool(refusal(file_path=path)) == refused
