"""pytest, through a plugin that registers by entry point. Where it cannot be found, nothing breaks."""

import os

from loopwright.verify.runners.base import INJECT, Probe, Report, Runner, read_sessions


class Pytest(Runner):
    def arm(self, probe: Probe, env: dict[str, str]) -> None:
        env["LOOPWRIGHT_PYTEST_REPORTS"] = str(probe.reports)
        env["LOOPWRIGHT_PYTHONPATH"] = str(INJECT / "python")
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [env.get("PYTHONPATH"), str(INJECT / "python")]))

    def read(self, probe: Probe, report: Report) -> bool:
        return read_sessions(probe, "pytest", report)
