"""Per-test results from each test runner, with the user's command unchanged."""

from loopwright.verify.runners.base import Runner
from loopwright.verify.runners.pytest import Pytest

RUNNERS: tuple[Runner, ...] = (Pytest(),)
