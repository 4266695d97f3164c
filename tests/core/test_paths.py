import pytest

from loopwright.core.paths import is_denied

DENIED = """.env .ENV app/.env.local .env-live .envrc live.env .env/server.key keys/site.pem .ssh/config .loops/x.md
    .claude/settings.json .Claude/settings.json .github/workflows/ci.yml docs/AGENTS.md Jenkinsfile .gitmodules"""
ORDINARY = """secrets.py env.py .env.example app/.env.local.sample example.env .env/lib/site.py keyboard.py id_rsa.pub
    docs/agents.md .github/CODEOWNERS .gitignore src/loops/main.py"""


@pytest.mark.parametrize("path", DENIED.split())
def test_credentials_and_steering_files_are_denied(path):
    assert is_denied(path)


@pytest.mark.parametrize("path", ORDINARY.split())
def test_look_alikes_are_ordinary(path):
    assert not is_denied(path)
