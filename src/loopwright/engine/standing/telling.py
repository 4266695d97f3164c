"""After a pass: STATE.md, the digest and the alerts."""

from loopwright.engine.standing.shift import Shift


def tell(shift: Shift, since: float) -> None:
    pass
