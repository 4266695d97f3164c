"""Lend the user's Claude login and provider settings to one call.

The call gets a config folder of its own, so it cannot plant a hook that the user's Claude Code would run.
"""

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from loopwright.agents.base import scratch_of
from loopwright.agents.login import Loan, user_file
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


@dataclass
class Access:
    env: dict[str, str]
    settings: dict[str, Any] = field(default_factory=dict)
    read: list[Path] = field(default_factory=list)
    write: list[Path] = field(default_factory=list)


def billing(wanted: Billing | None) -> tuple[Billing | None, str]:
    """With no credential, no mode is chosen: a resumed run takes whichever the user has set up since."""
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
        return wanted, f"no Claude login was found{withheld}"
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
        if _stored_login():
            loan(folder).lend()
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


def loan(folder: Path) -> Loan:
    tokens = ("accessToken", "refreshToken", "expiresAt")
    return Loan(folder, _config() / CREDENTIALS, _lent_config(folder) / CREDENTIALS, OAUTH, tokens, expiry="expiresAt")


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
    return {**os.environ, **{name: str(value) for name, value in _section(_config() / SETTINGS, "env").items()}}


def _variables() -> dict[str, str]:
    return {name: value for name, value in _all_variables().items() if PROVIDER_VARIABLE.fullmatch(name)}


def _lent_config(folder: Path) -> Path:
    return scratch_of(folder) / "claude"


def _config() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def _settings() -> dict[str, Any]:
    return user_file(_config() / SETTINGS)


def _account() -> dict[str, Any]:
    return user_file(Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home()) / ".claude.json")


def _stored_login() -> dict[str, Any]:
    return _section(_config() / CREDENTIALS, OAUTH)


def _section(path: Path, name: str) -> dict[str, Any]:
    return user_file(path, lambda text: {**json.loads(text)}.get(name) or {})
