import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st
from pathspec import GitIgnoreSpec

from loopwright.core.paths import is_denied, matches

DENIED = """.env .ENV app/.env.local .env-live .envrc live.env .env/server.key keys/site.pem .ssh/config .loops/x.md
    .claude/settings.json .Claude/settings.json .github/workflows/ci.yml docs/AGENTS.md Jenkinsfile .gitmodules"""
ORDINARY = """secrets.py env.py .env.example app/.env.local.sample example.env .env/lib/site.py keyboard.py id_rsa.pub
    docs/agents.md .github/CODEOWNERS .gitignore src/loops/main.py"""


@pytest.mark.parametrize("path", [*DENIED.split(), "two\nlines/.claude/settings.json"])
def test_credentials_and_steering_files_are_denied(path):
    assert is_denied(path)


@pytest.mark.parametrize("path", ORDINARY.split())
def test_look_alikes_are_ordinary(path):
    assert not is_denied(path)


def pieces(*alphabet):
    return st.lists(st.sampled_from(alphabet), min_size=1, max_size=5).map("".join)


@settings(derandomize=True, max_examples=300, database=None, deadline=None)
@given(
    st.lists(pieces("a", "bc", "-", ".", "/", "*", "**", "?", "[ab]", "[!a]", "\\a", "!", "#", " "), max_size=3),
    pieces("a", "b", "bc", "-", ".", "/", " "),
)
def test_passing_over_paths_quickly_changes_no_answer(patterns, path):
    try:
        expected = GitIgnoreSpec.from_lines(patterns, backend="simple").match_file(path)
    except ValueError:
        reject()
    assert matches(patterns, path) == expected
