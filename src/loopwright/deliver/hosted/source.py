"""Where another machine gets Loopwright from. Never by its bare name, which anyone could register."""

import json
import re
from importlib import metadata
from pathlib import Path

from loopwright.core.errors import UsageError

ADDRESS = re.compile(r"(git\+)?https://[\w.:-]+/[\w./@#=%+~-]+")
"""With no login in it, since it is committed."""
IN_CHECKOUT = re.compile(r"(?!.*\.\.)\./[\w./+-]*")
REMEDY = (
    "Give `--source git+https://HOST/OWNER/REPO@COMMIT`, or `--source ./PATH` of a wheel or folder that you commit."
)


def requirement(checkout: Path, given: str | None, extras: str) -> str:
    """For `pip install`, run in the checkout."""
    source = given or _installed_from()
    if ADDRESS.fullmatch(source):
        return f"loopwright{extras} @ {source}"
    if not given:
        raise UsageError("Loopwright was not installed from an address that another machine can fetch.", REMEDY)
    if not IN_CHECKOUT.fullmatch(source) or not (checkout / source).exists():
        raise UsageError("--source is neither an https address with no login, nor a path in this checkout.", REMEDY)
    return source + extras


def _installed_from() -> str:
    found = json.loads(metadata.distribution("loopwright").read_text("direct_url.json") or "{}")
    url, vcs = found.get("url", ""), found.get("vcs_info")
    url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}" if vcs else url
    return str(url) + (f"#subdirectory={found['subdirectory']}" if "subdirectory" in found else "")
