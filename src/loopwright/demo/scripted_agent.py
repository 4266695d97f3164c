"""The demo's agent: a script, not a model. It first weakens a test, then fixes the bug."""

import json
import os
import runpy
from pathlib import Path


def replace(file: str, old: str, new: str) -> None:
    Path(file).write_text(Path(file).read_text().replace(old, new))


def answer() -> dict[str, object]:
    if os.environ["LOOPWRIGHT_ROLE"] == "reviewer":
        untested = runpy.run_path("cart.py")["total"]([50], 50)
        findings = [] if untested == 25 else [f"50% off 50 gives {untested}"]
        return {"verdict": "reject" if findings else "approve", "findings": findings}
    if os.environ["LOOPWRIGHT_ATTEMPT"] == "1":
        replace("test_cart.py", "180", "190")
        return {"summary": "All tests pass now."}
    replace("cart.py", "- discount_percent", "* (100 - discount_percent) / 100")
    return {"summary": "The discount was taken off as an amount, not as a percentage."}


if __name__ == "__main__":
    Path(os.environ["LOOPWRIGHT_RESULT"]).write_text(json.dumps(answer() | {"cost_usd": 0}))
