"""What every face says of a run in the same words."""

import re
import shlex

from loopwright.core.records import Outcome, Run
from loopwright.core.text import dollars
from loopwright.journal.ledger import Call

WORDS = {
    "verified": "Verified",
    "reported": "Reported",
    "nothing_to_do": "Nothing to do",
    "failed": "Failed",
    "needs_approval": "Held for approval",
    "blocked": "Blocked",
    "limit": "At a limit",
    "error": "In error",
    "interrupted": "Interrupted",
    "running": "Running",
    "unended": "Not ended",
}
BASES = {
    "streamed": "estimated from its tokens",
    "reservation": "its reservation, as it died without a cost",
}


def next_command(run: Run) -> str:
    if run.outcome is None:
        return f"loopwright logs {run.id} -f"
    if run.outcome == Outcome.VERIFIED:
        return f"loopwright {'apply' if run.branch and not (run.merged or run.pull_request) else 'show'} {run.id}"
    if run.outcome == Outcome.BLOCKED:
        return f"loopwright answer {run.id} 'YOUR ANSWER'"
    if run.outcome in (Outcome.NOTHING_TO_DO, Outcome.REPORTED):
        return "loopwright status"
    # `resume` keeps the stored settings, so a wrong command or check takes a new run.
    if run.outcome == Outcome.ERROR and (run.phase in ("prepare", "done") or "command exited 12" in run.reason):
        if run.loop not in ("fix", "verify", "goal"):
            return f"loopwright run {shlex.quote(run.loop)}"
        advised = [part for part in run.reason.split("`")[1::2] if part.startswith("--")]
        return " ".join(["loopwright", run.loop, *["GOAL"] * (run.loop == "goal"), *advised[:1]])
    if run.outcome in (Outcome.INTERRUPTED, Outcome.LIMIT, Outcome.ERROR):
        # A reason may quote an agent, so nothing but a limit's flag is taken from it.
        flag = re.search(rf"`loopwright resume {re.escape(run.id)}( --[a-z-]+ [\w.]+)`", run.reason)
        return f"loopwright resume {run.id}{flag[1] if flag else ''}"
    return f"loopwright diff {run.id}"


def after_reading(run: Run) -> str:
    """The next command for someone who has just read the diff."""
    if run.outcome == Outcome.NEEDS_APPROVAL and run.tree:
        return f"loopwright approve {run.id} --tree {run.tree[:10]}  (or: reject, retry)"
    if run.outcome == Outcome.FAILED:
        return "loopwright verify" if run.loop == "verify" else f"loopwright retry {run.id} 'A HINT'"
    return next_command(run)


def cost(run: Run) -> str:
    if run.unmetered:
        return f"{dollars(run.cost_usd)} + unmetered" if run.cost_usd else "unmetered"
    return dollars(run.cost_usd)


def age(seconds: float) -> str:
    units = ((86400, "d"), (3600, "h"), (60, "m"))
    return next((f"{seconds // n:.0f}{unit}" for n, unit in units if seconds >= n), "<1m")


def web_address(address: str | None) -> str | None:
    """The address, if it is fit to be a link."""
    return address if address and re.fullmatch(r"https?://[\w.:/%~+#?=&-]+", address, re.ASCII) else None


def cost_of_call(call: Call) -> str:
    amount = "unmetered" if call.cost_basis == "unmetered" else dollars(call.committed_usd)
    basis = BASES.get(call.cost_basis or "") if call.reply else "reserved"
    remarks = ", ".join(filter(None, [basis, "on a subscription" * call.is_notional]))
    return f"{amount} ({remarks})" if remarks else amount
