"""What a confined process is given: its variables, and the files that it may read and write."""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

import loopwright
from loopwright import hooks
from loopwright.core import fleet, redact
from loopwright.core.errors import LoopwrightError
from loopwright.core.home import state_home, work_home
from loopwright.core.loop import Sandbox
from loopwright.process import confine
from loopwright.workspace.repo import Repo

# Where tools live and how they reach the network. Nothing that logs in.
PASSED = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|LANG|LANGUAGE|LC_\w+|TZ|XDG_(CONFIG|DATA)_HOME"
    r"|(?i:(https?|no|all)_proxy)|SSL_CERT_(FILE|DIR)|\w+_CA_BUNDLE|NODE_EXTRA_CA_CERTS|GIT_SSL_CAINFO"
    r"|PYTHONPATH|PYTHONUTF8|PYENV_(ROOT|VERSION)|CONDA_PREFIX|NODE_(PATH|OPTIONS)|NVM_(DIR|BIN)|VOLTA_HOME"
    r"|PNPM_HOME|ASDF_\w*DIR|MISE_\w*DIR|JAVA_HOME|SDKROOT|DEVELOPER_DIR|(DY)?LD_LIBRARY_PATH|PKG_CONFIG_PATH"
    r"|CC|CXX|(C|CXX|CPP|LD)FLAGS|NIX_\w+"
)
REGISTRY = re.compile(
    r"PIP_(\w*INDEX\w*|FIND_LINKS|CERT|TRUSTED_HOST|CONFIG_FILE|\w*TIMEOUT)|UV_(\w*INDEX\w*|FIND_LINKS|NATIVE_TLS|OFFLINE)"
    r"|(?i:npm_config_(registry|cafile|offline))|COREPACK_(NPM_REGISTRY|INTEGRITY_KEYS|ENABLE_\w+)|NPM_TOKEN"
    r"|NODE_AUTH_TOKEN|YARN_(NPM_)?REGISTRY\w*|POETRY_HTTP_BASIC_\w+|CARGO_NET_OFFLINE"
)
MODEL_KEY = re.compile(hooks.MODEL_KEY)
# Where coding agents keep logins, settings that hold keys, and past conversations: the variable that moves the
# folder, its value when unset, and the folder below that.
AGENT_FOLDERS = (
    ("CODEX_HOME", "~/.codex", ""),
    ("GEMINI_CLI_HOME", "~", ".gemini"),
    ("XDG_DATA_HOME", "~/.local/share", "opencode"),
    ("XDG_CONFIG_HOME", "~/.config", "opencode"),
)
# Programs that live in the user's cache folder. They stay readable there, rather than be fetched again.
DOWNLOADED_TOOLS = {"COREPACK_HOME": "node/corepack", "PLAYWRIGHT_BROWSERS_PATH": "ms-playwright"}
UNATTENDED = {
    "CI": "true",
    "TERM": "dumb",
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "GIT_EDITOR": "true",
    "GIT_TERMINAL_PROMPT": "0",
}
CACHES = {"XDG_CACHE_HOME": "", "UV_CACHE_DIR": "uv", "PIP_CACHE_DIR": "pip", "npm_config_cache": "npm"}


def variables(cache: Path) -> dict[str, str]:
    env = {name: value for name, value in os.environ.items() if PASSED.fullmatch(name)}
    env |= {name: value for name, value in registry_variables().items() if not _is_secret(name, value)}
    their_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    for name, folder in DOWNLOADED_TOOLS.items():
        if (found := Path(os.environ.get(name) or their_cache / folder)).is_dir():
            env[name] = str(found)
    return env | UNATTENDED | {name: str(cache / folder) for name, folder in CACHES.items()}


def registry_variables() -> dict[str, str]:
    """Where packages come from. Those that hold a login go to installers alone."""
    return {name: value for name, value in os.environ.items() if REGISTRY.fullmatch(name)}


def granted_variables(granted: Sequence[str], slot: int, for_checks: bool) -> dict[str, str]:
    """`granted` holds `NAME`, to pass a variable on, or `NAME=value`, in which $LOOPWRIGHT_SLOT is filled in."""
    env = {}
    for grant in granted:
        name, is_set, value = grant.partition("=")
        if is_set:
            env[name] = re.sub(r"\$LOOPWRIGHT_SLOT\b|\$\{LOOPWRIGHT_SLOT\}", str(slot), value)
        elif (
            name in os.environ and not fleet.PRIVATE.fullmatch(name) and not (for_checks and MODEL_KEY.fullmatch(name))
        ):
            env[name] = os.environ[name]
    redact.remember(redact.secrets_among(env))
    return env


def _is_secret(name: str, value: str) -> bool:
    return bool(redact.SECRET_NAME.search(name)) or bool(re.search(r"://[^/]*@", value))


def is_hidden(path: Path, repo: Repo) -> bool:
    return any(path.is_relative_to(folder) for folder in (str(repo.root), *confine.credential_stores()))


def require_support(sandbox: Sandbox, repo: Repo) -> None:
    for path in granted_paths(repo, sandbox.write):
        if not path.exists():
            raise LoopwrightError(f"`sandbox` lets agents write to {path}, which does not exist.", "Create it first.")
    if not sandbox.off and not sandbox.wrapper and not confine.is_supported():
        raise LoopwrightError(
            "This system cannot confine agents: that takes Landlock (Linux 5.13 or later) or macOS.",
            "To run them with all your rights, add `--sandbox off`.",
        )


def rules(sandbox: Sandbox, repo: Repo, write: Sequence[Path], hide: Sequence[Path]) -> confine.Rules | None:
    if sandbox.off or sandbox.wrapper:
        return None
    home = Path.home().resolve()
    hidden = [state_home(), work_home(), repo.common_dir, *_agent_folders(), *hide]
    shared_tmp = Path("/tmp").resolve()
    tmp_is_free = not any(path.is_relative_to(shared_tmp) for path in (home, repo.root, *hidden))
    # Loopwright may itself be installed in the checkout, and agents run its hooks.
    own_code = [Path(sys.prefix), Path(loopwright.__file__).parent]
    readable = [repo.common_dir / "objects", *own_code, *granted_paths(repo, sandbox.read)]
    writable = [*write, *granted_paths(repo, sandbox.write), *([shared_tmp] if tmp_is_free else [])]
    return confine.Rules(
        write=[str(path) for path in writable],
        read=[str(path) for path in readable],
        hide=[*confine.credential_stores(), *map(str, hidden)],
    )


def _agent_folders() -> list[Path]:
    named = [os.environ.get(name) for name in ("CLAUDE_CONFIG_DIR", "OPENCODE_CONFIG")]
    return [Path(path) for path in named if path] + [
        Path(root, below).expanduser()
        for name, usual, below in AGENT_FOLDERS
        for root in (usual, os.environ.get(name) or usual)
    ]


def granted_paths(repo: Repo, paths: Sequence[str]) -> list[Path]:
    return [repo.root / os.path.expanduser(path) for path in paths]
