"""Per-test results from each test runner, with the user's command unchanged."""

from loopwright.verify.runners.base import Runner
from loopwright.verify.runners.cargo import Cargo
from loopwright.verify.runners.go import Go
from loopwright.verify.runners.jest import Jest
from loopwright.verify.runners.junit import JUnit
from loopwright.verify.runners.node import Node
from loopwright.verify.runners.pytest import Pytest
from loopwright.verify.runners.unittest import Unittest
from loopwright.verify.runners.vitest import Vitest

RUNNERS: tuple[Runner, ...] = (Pytest(), Unittest(), Node(), Jest(), Vitest(), Go(), Cargo(), JUnit())
