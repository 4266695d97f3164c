"""Why GitHub did not do what was asked, and whether asking again can help."""

import time
from typing import TYPE_CHECKING

from loopwright.core.errors import LoopwrightError
from loopwright.core.text import moment, one_line

if TYPE_CHECKING:
    import httpx2

UNSTATED_WAIT = 60
REMEDIES = {
    401: "Renew the token: run `gh auth login`, or set GH_TOKEN.",
    403: "Give the token the permission for this.",
    404: "Check the repository's name, and that the token may see it.",
}


class GitHubError(LoopwrightError):
    """`status` is None where no whole answer came. `retry_at` is when a rate limit ends."""

    def __init__(
        self, message: str, remedy: str = "", status: int | None = None, retry_at: float | None = None
    ) -> None:
        super().__init__(message, remedy)
        self.status, self.retry_at = status, retry_at

    @property
    def is_gone(self) -> bool:
        return self.status in (404, 410)

    @property
    def is_transient(self) -> bool:
        return self.status is None or self.status >= 500 or self.retry_at is not None


def rate_limited(until: float, status: int = 429) -> GitHubError:
    return GitHubError("GitHub's rate limit is reached.", f"Try again after {moment(until)}.", status, until)


def refusal(response: "httpx2.Response") -> GitHubError:
    status, headers, said = response.status_code, response.headers, _said(response)
    if status in (403, 429):
        if headers.get("retry-after", "").isdigit():
            return rate_limited(time.time() + int(headers["retry-after"]), status)
        if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdigit():
            return rate_limited(max(int(headers["x-ratelimit-reset"]), time.time() + 1), status)
        if status == 429 or "rate limit" in said.lower():
            return rate_limited(time.time() + UNSTATED_WAIT, status)
    message = f"GitHub answered {status} to {response.request.method} {response.request.url.path}: {said.rstrip('.')}."
    return GitHubError(message, "Try again later." if status >= 500 else REMEDIES.get(status, ""), status)


def _said(response: "httpx2.Response") -> str:
    try:
        body = response.json()
        details = [each.get("message", "") if isinstance(each, dict) else each for each in body.get("errors") or ()]
        return one_line(": ".join(filter(None, [body["message"], *details])), 300)
    except (ValueError, LookupError, AttributeError, TypeError):
        return response.reason_phrase
