"""What the runners for Python share."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from loopwright.verify.runners.base import INJECT, Canary, Probe, Runner, encoded, source

# Each fails. A file's canary holds those that the file itself uses, since any one of them may have been disarmed.
TEST_CASE = {
    "assertEqual": "(17, 42)", "assertNotEqual": "(17, 17)", "assertTrue": "(17 == 42)", "assertFalse": "(17 != 42)",
    "assertIs": "(17, None)", "assertIsNone": "(17)", "assertIn": "(17, [42])", "assertAlmostEqual": "(1.7, 4.2)",
    "assertListEqual": "([17], [42])", "assertDictEqual": "({1: 7}, {4: 2})", "assertRaises": "(ValueError, int, 17)",
}  # fmt: skip
MAIN = re.compile(r"^if __name__ == ['\"]__main__['\"]:", re.MULTILINE)


class PythonRunner(Runner):
    reports_each_once = False

    def arm(self, probe: Probe, env: dict[str, str]) -> None:
        ours, paths = str(INJECT / "python"), env.get("PYTHONPATH", "").split(os.pathsep)
        env["LOOPWRIGHT_PYTHONPATH"] = ours
        env["PYTHONPATH"] = os.pathsep.join([*(path for path in paths if path and path != ours), ours])

    def plain_assertions(self, text: str) -> list[str]:
        """Failing statements for tests that are functions."""
        return []

    def canary(self, worktree: Path, file: str, beside: Sequence[str], word: str) -> Canary | None:
        text = source(worktree / file)
        if not text or not file.endswith(".py"):
            return None
        functions = {f"test_{word}{n}": statement for n, statement in enumerate(self.plain_assertions(text))}
        used = [method for method in TEST_CASE if f".{method}(" in text] or ["assertEqual"] * (not functions)
        methods = {f"test_{word}{n}": f"self.{method}{TEST_CASE[method]}" for n, method in enumerate(used)}
        added = "".join(f"\n\ndef {name}():\n    {statement}\n" for name, statement in functions.items())
        if methods:  # unittest takes classes by name, so one that starts with `z` comes last
            added += f'\n\nclass z{word}(__import__("unittest").TestCase):'
            added += "".join(f"\n    def {name}(self):\n        {statement}\n" for name, statement in methods.items())
        end = main.start() if (main := MAIN.search(text)) else len(text)
        names = [*functions, *(f"z{word}::{name}" for name in methods)]
        return Canary(file, encoded(text[:end] + added + "\n\n" * bool(main) + text[end:]), names)
