"""What a file's name says about it."""

import re

from loopwright.core.paths import matches

_JS = ("js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts")
TEST_FILES = (
    "test_*.py", "*_test.py", "*_tests.py", "tests.py", "test.py", "*_test.go", "tests.rs", "*_test.rs", "*_tests.rs",
    "*.bats", "test_*.sh", "*_test.sh", "*.test.sh", "*_spec.rb", "*_test.rb",
    *(f"{stem}.{ending}" for stem in ("*.test", "*.spec", "*.test-d", "*_test", "*-test", "test") for ending in _JS),
)  # fmt: skip
TEST_FOLDERS = ("tests/", "test/", "__tests__/", "spec/", "testdata/", "__snapshots__/", "__mocks__/", "__fixtures__/")
SETUP = ("jest.setup.*", "vitest.setup.*", "setupTests.*", "jest-setup.*", "vitest-setup.*")
SUPPORT = ("conftest.py", "*.snap", "*.snapshot", "*.ambr", "*.golden", *SETUP)
ALL_TESTS = (*TEST_FILES, *TEST_FOLDERS, *SUPPORT)
FIXTURE = re.compile(r"(?<![a-z])(fixtures?|goldens?|expected|snapshots?|test[-_]?(data|cases|vectors))(?![a-z])", re.I)
HOLDS_TESTS = re.compile(
    r"^[^\S\n]*((async )?def test|(describe|it|test|suite)[.\w]*\(\s*['\"`\[])|^class Test|^func Test"
    r"|#\[(\w+::)?test\b|^assert\b",
    re.MULTILINE,
)


def is_test(path: str) -> bool:
    """By name alone: a test, or a file that serves tests."""
    return matches(ALL_TESTS, path)


def is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")
