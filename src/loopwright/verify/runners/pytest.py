"""pytest, through a plugin that registers by entry point. Where it cannot be found, nothing breaks."""

from loopwright.verify.runners.python import PythonRunner

HELPERS = {
    "approx(": 'assert 1.7 == __import__("pytest").approx(4.2)',
    "raises(": 'with __import__("pytest").raises(ValueError):\n        int("17")',
}


class Pytest(PythonRunner):
    name = "pytest"

    def plain_assertions(self, text: str) -> list[str]:
        return ["assert len(__name__) == 1742", *(statement for use, statement in HELPERS.items() if use in text)]
