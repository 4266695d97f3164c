"""Tell a refreshed login from an overwritten one. Only the provider could be sure, so this goes by its looks."""

import base64
import json
import re
from typing import Any

ACCOUNT_FIELDS = ("account_id", "accountId")


def is_same_account(old: dict[str, Any], found: dict[str, Any]) -> bool:
    return all(found[name] == old[name] for name in ACCOUNT_FIELDS if old.get(name) and found.get(name))


def may_succeed(old: str, new: str) -> bool:
    """Lenient on purpose: a real refresh has retired the old token, so to refuse one logs the user out."""
    if not re.fullmatch(r"[!-~]+", new) or not len(old) / 2 <= len(new) <= len(old) * 2:
        return False
    before, after = _claims(old), _claims(new)
    return not before or (
        bool(after) and after.get("sub") == before.get("sub") and after.get("exp", 0) >= before.get("exp", 0)
    )


def _claims(token: str) -> dict[str, Any]:
    """Empty for a token that is no JWT."""
    try:
        _, claims, _ = token.split(".")
        return {**json.loads(base64.urlsafe_b64decode(claims + "=="))}
    except (ValueError, TypeError, RecursionError):
        return {}
