"""Lend the user's Claude login and provider settings to one call.

The call gets a config folder of its own, so it cannot plant a hook that the user's Claude Code would run.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from loopwright.agents.base import read_object, scratch_of
from loopwright.core import redact
from loopwright.core.errors import LoopwrightError, UsageError
from loopwright.core.loop import Billing
from loopwright.core.text import one_line

PROVIDER_VARIABLE = re.compile(
    r"ANTHROPIC_(?!ADMIN)\w+|CLAUDE_CODE_(OAUTH_TOKEN|USE_(BEDROCK|VERTEX|FOUNDRY)|SKIP_\w+_AUTH|CLIENT_(CERT|KEY)\w*"
    r"|MAX_RETRIES|MAX_OUTPUT_TOKENS|EFFORT_LEVEL|DISABLE_EXPERIMENTAL_BETAS)|CLAUDE_BYTE_STREAM_IDLE_TIMEOUT_MS"
    r"|API_TIMEOUT_MS|MAX_THINKING_TOKENS|DISABLE_PROMPT_CACHING\w*|(?i:(https?|no)_proxy)|NODE_EXTRA_CA_CERTS"
)
# For each cloud: the variables and the credential folders that it needs.
CLOUDS = {
    "CLAUDE_CODE_USE_BEDROCK": (r"AWS_\w+", ["~/.aws"]),
    "CLAUDE_CODE_USE_VERTEX": (r"GOOGLE_\w+|GCLOUD_\w+|CLOUD_ML_REGION|VERTEX_\w+", ["~/.config/gcloud"]),
    "CLAUDE_CODE_USE_FOUNDRY": (r"AZURE_\w+", ["~/.azure"]),
}
KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
OAUTH_TOKEN = "CLAUDE_CODE_OAUTH_TOKEN"
SETTINGS, CREDENTIALS, OAUTH = "settings.json", ".credentials.json", "claudeAiOauth"
TOKEN_FIELDS = {"accessToken": str, "refreshToken": str, "expiresAt": int}


@dataclass
class Access:
    env: dict[str, str]
    settings: dict[str, Any] = field(default_factory=dict)
    read: list[Path] = field(default_factory=list)
    write: list[Path] = field(default_factory=list)


def billing(wanted: Billing | None) -> tuple[Billing, str]:
    env = _variables()
    paid = [name for name in (*_clouds(env), *KEYS) if env.get(name)]
    paid += ["apiKeyHelper"] * bool(_settings().get("apiKeyHelper"))
    logged_in = bool(env.get(OAUTH_TOKEN) or _stored_login())
    paid += ["your Console login"] * bool(_account().get("primaryApiKey") and not logged_in)
    if wanted == "api" and not paid:
        raise UsageError("Billing is set to `api`, but no key or cloud is set up.", "Set ANTHROPIC_API_KEY.")
    if paid and wanted != "subscription":
        other = "; `--billing subscription` would use your Claude login" if logged_in else ""
        return "api", f"paid per token through {paid[0]}{other}"
    withheld = f"; {paid[0]} is withheld" if paid else ""
    if not logged_in and sys.platform != "darwin":
        return "subscription", f"no Claude login was found{withheld}"
    return "subscription", f"your Claude login, so dollars are notional{withheld}"


def lend(mode: Billing | None, folder: Path) -> Access:
    """Give the call only the credentials of this billing mode, so that it cannot fall back on the other."""
    config = _lent_config(folder)
    config.mkdir(mode=0o700, parents=True)
    env, account = _variables(), _account()
    unwanted = (*KEYS, *CLOUDS) if mode == "subscription" else (OAUTH_TOKEN,)
    access = Access(env | dict.fromkeys(unwanted, ""))  # blank, not absent: `--env` may pass one on too
    for cloud in _clouds(access.env):
        names, folders = CLOUDS[cloud]
        access.env |= {name: value for name, value in _all_variables().items() if re.fullmatch(names, name)}
        access.read += [Path(path).expanduser() for path in folders]
    if mode == "subscription":
        if login := _stored_login():
            _lend_login(folder, login)
    elif helper := _settings().get("apiKeyHelper"):
        access.env["LOOPWRIGHT_API_KEY"] = _run_helper(helper)
        access.settings["apiKeyHelper"] = 'printf %s "$LOOPWRIGHT_API_KEY"'
    kept = ("oauthAccount",) if mode == "subscription" else ("primaryApiKey",)
    (config / ".claude.json").write_text(json.dumps({key: account[key] for key in kept if key in account}))
    if sys.platform == "darwin" and not any(access.env.get(name) for name in (*KEYS, *CLOUDS, OAUTH_TOKEN)):
        # The keychain entry is named after the config folder, unless this variable says otherwise.
        access.env["CLAUDE_SECURESTORAGE_CONFIG_DIR"] = os.environ.get("CLAUDE_CONFIG_DIR", "")
        access.write.append(Path.home() / "Library/Keychains")
    access.env["CLAUDE_CONFIG_DIR"] = str(config)
    redact.remember([*redact.secrets_among(access.env), str(account.get("primaryApiKey", ""))])
    return access


def share_refreshes(folder: Path) -> None:
    """A refresh retires the old token, so whichever of the user and the call refreshes must tell the other."""
    # With no login lent, or a file caught half written, there is nothing to share now.
    with suppress(OSError, LoopwrightError):
        lent_expiry, users = _expiry_file(folder).read_text(), _stored_login()
        if str(users.get("expiresAt")) != lent_expiry:
            if users:
                _lend_login(folder, users)
        elif tokens := _newer_tokens(folder, users):
            _remember(tokens)
            stored = (_config() / CREDENTIALS).resolve()
            _draft(stored.parent, _user_file(stored) | {OAUTH: users | tokens}).replace(stored)
            _expiry_file(folder).write_text(str(tokens["expiresAt"]))


def _newer_tokens(folder: Path, than: dict[str, Any]) -> dict[str, Any]:
    """The agent can write the call's copy, so nothing but the tokens is taken from it."""
    found = (read_object(_lent_config(folder) / CREDENTIALS) or {}).get(OAUTH)
    if not isinstance(found, dict) or not all(isinstance(found.get(key), kind) for key, kind in TOKEN_FIELDS.items()):
        return {}
    return {key: found[key] for key in TOKEN_FIELDS} if found["expiresAt"] > (than.get("expiresAt") or 0) else {}


def _lend_login(folder: Path, login: dict[str, Any]) -> None:
    _remember(login)
    config = os.open(_lent_config(folder), os.O_DIRECTORY | os.O_NOFOLLOW)  # the agent may have made it a link
    draft = _draft(folder, {OAUTH: login})
    try:
        os.replace(draft, CREDENTIALS, dst_dir_fd=config)
    finally:
        os.close(config)
        draft.unlink(missing_ok=True)
    _expiry_file(folder).write_text(str(login.get("expiresAt")))


def _remember(login: dict[str, Any]) -> None:
    redact.remember(str(login.get(name, "")) for name in ("accessToken", "refreshToken"))


def _draft(folder: Path, content: dict[str, Any]) -> Path:
    """A new file that only its owner can read."""
    descriptor, name = tempfile.mkstemp(dir=folder, prefix=CREDENTIALS)
    with open(descriptor, "w") as file:
        json.dump(content, file)
    return Path(name)


def _run_helper(command: str) -> str:
    """Outside confinement, since a helper reads a credential store."""
    try:
        done = subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60)
    except subprocess.TimeoutExpired:
        raise LoopwrightError("The apiKeyHelper in your Claude settings gave no answer in 60 s.") from None
    if done.returncode or not done.stdout.strip():
        raise LoopwrightError(f"The apiKeyHelper in your Claude settings failed: {one_line(done.stderr)}")
    return done.stdout.strip()


def _clouds(env: dict[str, str]) -> list[str]:
    return [name for name in CLOUDS if env.get(name, "").lower() not in ("", "0", "false")]


def _all_variables() -> dict[str, str]:
    return {**os.environ, **{name: str(value) for name, value in _user_file(_config() / SETTINGS, "env").items()}}


def _variables() -> dict[str, str]:
    return {name: value for name, value in _all_variables().items() if PROVIDER_VARIABLE.fullmatch(name)}


def _lent_config(folder: Path) -> Path:
    return scratch_of(folder) / "claude"


def _expiry_file(folder: Path) -> Path:
    """Tells which login the call was lent, without holding it."""
    return folder / "login"


def _config() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def _settings() -> dict[str, Any]:
    return _user_file(_config() / SETTINGS)


def _account() -> dict[str, Any]:
    return _user_file(Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home()) / ".claude.json")


def _stored_login() -> dict[str, Any]:
    return _user_file(_config() / CREDENTIALS, OAUTH)


def _user_file(path: Path, section: str = "") -> dict[str, Any]:
    try:
        whole = {**json.loads(path.read_text("utf-8-sig").strip() or "{}")}
        return {**(whole.get(section) or {})} if section else whole
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, TypeError) as error:
        raise LoopwrightError(f"{path} cannot be read: {error}.", "It decides who pays, so mend it.") from None
