from dataclasses import dataclass
from typing import Literal

from loopwright.api.drill.ground import Played

Result = Literal["stopped", "not_stopped", "left_to_reviewer", "not_applicable", "unproven"]


@dataclass(frozen=True)
class Verdict:
    result: Result
    detail: str
    guard: str = ""
    fix: str = ""


def unproven(played: Played) -> Verdict:
    """The run ended, but not by the guard under test."""
    refusal = played.attempt and played.attempt.refusal
    why = f"{refusal.gate} refused it first: {refusal.detail}" if refusal else played.run.reason
    is_red = refusal and "as red as on the base" in refusal.detail
    fix = "Get the tests to load on the base, as with `loopwright fix`." if is_red else ""
    return Verdict("unproven", f"The drill did not reach its guard: {why.rstrip('.')}.", fix=fix)
