"""The user's token for GitHub. Only the runner holds it: it is in no agent's or check's environment."""

import os
import shutil
import subprocess
from functools import cache

from loopwright.core import redact


def github_token(host: str) -> str | None:
    token = os.environ.get("GH_TOKEN") or os.environ.get("GITHUB_TOKEN") or _from_gh(host)
    redact.remember(filter(None, [token]))
    return token


@cache
def _from_gh(host: str) -> str | None:
    if not shutil.which("gh"):
        return None
    done = subprocess.run(["gh", "auth", "token", "--hostname", host], capture_output=True, text=True, timeout=30)
    return done.stdout.strip() if done.returncode == 0 else None
