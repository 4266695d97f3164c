"""Which paths no agent may change. Patterns are written as in `.gitignore`."""

import re
from collections.abc import Sequence
from functools import cache

from pathspec import GitIgnoreSpec

CREDENTIALS = (
    ".env*", "*.env", "*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.keystore",
    "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", ".netrc", ".npmrc", ".pypirc", ".pgpass",
    ".git-credentials", "credentials.json", ".credentials.json", "secrets.json", "secrets.yaml",
    "secrets.yml", "secrets.toml", ".ssh/", ".aws/",
)  # fmt: skip
STEERING = (
    ".git", ".gitmodules", ".loops/", ".claude/", ".codex/", ".gemini/", ".cursor/", ".opencode/", ".agents/",
    ".mcp.json", "opencode.json", "opencode.jsonc", "CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "GEMINI.md",
    ".github/workflows/", ".github/actions/", ".gitlab-ci.yml", ".circleci/", ".buildkite/",
    "Jenkinsfile", "azure-pipelines.yml", ".husky/", ".githooks/", ".pre-commit-config.yaml",
)  # fmt: skip
EXAMPLES = (
    ".env*.example", ".env*.sample", ".env*.template", ".env*.dist", "example.env", "sample.env", "template.env",
    ".env/",  # a folder of this name is a virtual environment or source, not a file of secrets
)  # fmt: skip


@cache
def _spec(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(patterns, backend="simple")


@cache
def _telling_words(patterns: tuple[str, ...]) -> re.Pattern[str]:
    """One that each match must contain. Most of a large repository's paths hold none, and are passed over quickly."""
    words = {max(re.findall(r"[\w-]*", pattern.partition("[")[0]), key=len) for pattern in patterns}
    return re.compile("|".join(words))


def matches(patterns: Sequence[str], path: str) -> bool:
    # To git a line break is a character like any other, but pathspec's wildcards do not cross one.
    patterns, path = tuple(patterns), path.replace("\n", "\0")
    return bool(_telling_words(patterns).search(path)) and _spec(patterns).match_file(path)


def regexes(patterns: Sequence[str]) -> list[str]:
    """The same patterns for a hook, which cannot import pathspec."""
    return [pattern.regex.pattern for pattern in _spec(tuple(patterns)).patterns if pattern.regex]


def is_credential(path: str) -> bool:
    # Lower case, because `.ENV` is `.env` on a Mac.
    whole = path.lower()
    names = (whole, whole.rpartition("/")[2])  # a key is a key, even in an example's folder
    return any(matches(CREDENTIALS, name) and not matches(EXAMPLES, name) for name in names)


def is_denied(path: str, extra: Sequence[str] = ()) -> bool:
    return is_credential(path) or matches((*STEERING, *extra), path) or matches(STEERING, path.lower())


def is_denied_folder(path: str, extra: Sequence[str] = ()) -> bool:
    """For a link, which could stand in for a denied folder or for the one above it."""
    above = any(pattern.startswith(f"{path.lower()}/") for pattern in (*STEERING, *extra))
    return above or is_denied(f"{path}/", extra)
