"""The user's token for GitHub. Only the runner holds it: it is in no agent's or check's environment."""

import os
import shutil
import subprocess
from functools import cache
from urllib.parse import urlsplit

from loopwright.core import redact

CLOUD = ("GH_TOKEN", "GITHUB_TOKEN")
ENTERPRISE = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")


def is_cloud(host: str) -> bool:
    return host == "github.com" or host.endswith(".ghe.com")


def github_token(host: str) -> str | None:
    """The token that is meant for this host. A remote's address alone never earns one: it could be anybody's."""
    if is_cloud(host):
        names: tuple[str, ...] = CLOUD
    elif host == urlsplit(os.environ.get("GITHUB_API_URL", "")).hostname:
        names = ENTERPRISE + CLOUD
    else:
        names = ENTERPRISE if host == os.environ.get("GH_HOST", "").lower() else ()
    token = next(filter(None, (os.environ.get(name, "").strip() for name in names)), None) or _from_gh(host)
    redact.remember(filter(None, [token]))
    return token


@cache
def _from_gh(host: str) -> str | None:
    if not shutil.which("gh"):
        return None
    # Stored logins only: gh would offer an Enterprise variable for any host at all.
    env = {name: value for name, value in os.environ.items() if name not in CLOUD + ENTERPRISE}
    try:
        command = ["gh", "auth", "token", "--hostname", host]
        done = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=30)
    except subprocess.TimeoutExpired:
        return None
    return done.stdout.strip() if done.returncode == 0 else None
