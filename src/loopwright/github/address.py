"""Which repository a remote is, and where its API answers."""

import os
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from loopwright.core.errors import UsageError
from loopwright.core.tokens import is_cloud

_REMOTE = re.compile(
    r"(?:(?:https?|ssh|git)://(?:[^/]*@)?(?P<host>[\w.-]+)(?P<port>:\d+)?/|(?:[^/@]+@)?(?P<scp>[\w.-]+):/?)"
    r"(?P<owner>[\w.-]+)/(?P<name>[\w.-]+?)(?:\.git)?/?"
)
_NAMED = re.compile(r"(?:(?P<host>[\w.-]+)/)?(?P<owner>[\w.-]+)/(?P<name>[\w.-]+)")


@dataclass(frozen=True)
class Address:
    api: str
    host: str
    """The host whose token it takes."""
    owner: str
    name: str


def locate(remote_url: str) -> Address:
    remote, chosen = _REMOTE.fullmatch(remote_url), os.environ.get("GH_REPO")
    found = _NAMED.fullmatch(chosen) if chosen else remote or _NAMED.fullmatch(os.environ.get("GITHUB_REPOSITORY", ""))
    if not found:
        what = f"GH_REPO is `{chosen}`, which" if chosen else "The address of `origin`"
        raise UsageError(f"{what} names no repository on GitHub.", "Set GH_REPO to OWNER/NAME or HOST/OWNER/NAME.")
    if api := os.environ.get("GITHUB_API_URL", "").rstrip("/"):
        if not re.fullmatch(r"https?://[\w.\[\]:-]+(/\S*)?", api):
            raise UsageError("GITHUB_API_URL is not an address.", "Set it to one such as https://HOST/api/v3.")
        host = urlsplit(api).hostname or ""
        site = host.removeprefix("api.")
        return Address(api, site if is_cloud(site) else host, found["owner"], found["name"])
    host = found["host"] or (remote and (remote["host"] or remote["scp"])) or os.environ.get("GH_HOST") or "github.com"
    host = re.sub(r"^(ssh|www)\.(?=github\.com$)", "", host.lower())
    port = found["port"] or "" if found is remote and remote_url.startswith("https:") else ""
    api = f"https://api.{host}" if is_cloud(host) else f"https://{host}{port}/api/v3"
    return Address(api, host, found["owner"], found["name"])
