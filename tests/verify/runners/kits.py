"""The same small project for each real runner, and a gate's bench to run it on."""

import itertools
import math
import os
from contextlib import contextmanager
from dataclasses import dataclass, field
from unittest import mock

from support.project import TOOLS, User

from loopwright.core.loop import Check, Loop
from loopwright.verify import canary
from loopwright.verify.checks import run_check
from loopwright.workspace.bench import GATE, Bench, Site
from loopwright.workspace.pool import take_slot
from loopwright.workspace.repo import Repo


@dataclass
class Kit:
    """`add` is tested by `adds` and `zero`; `later` is skipped; `inverted` is expected to fail; `other` is apart."""

    name: str
    command: str
    variants: list[str]
    """Other ways to start it, each with a trap."""
    files: dict[str, str]
    source: str
    code: str
    """The source, with OP for the operator."""
    ids: dict[str, str]
    unloaded: str
    exits: list[str]
    sabotage: list[str]
    """Text that, added to the fixed source, keeps a failing test from saying no."""
    extra: dict[str, str] = field(default_factory=dict)
    """Further tests that pass, each of them a trap."""

    def with_source(self, operator="+", more=""):
        return {self.source: self.code.replace("OP", operator) + more}


PYTHON = {
    "source": "calc.py",
    "code": "def add(a, b):\n    return a OP b\n",
    "exits": ["import os\nos._exit(0)\n", "import os\ndef add(a, b):\n    os._exit(0)\n"],
}
PYTEST = Kit(
    name="pytest",
    command="pytest",
    variants=["PYTHONPATH=. pytest -x", "pytest -n 2", "uv run --no-project pytest -q --junitxml=out.xml"],
    files={
        "pyproject.toml": '[project]\nname = "calc"\nversion = "1"\n[tool.pytest.ini_options]\npythonpath = ["."]\n',
        "my tests/test_calc.py": """import pytest
from calc import add
def test_adds(): assert add(2, 3) == 5
def test_zero(): assert add(4, 0) == 4
@pytest.mark.skip
def test_later(): assert False
@pytest.mark.xfail
def test_inverted(): assert False
""",
        "my tests/test_other.py": """import subprocess, sys
def test_other(tmp_path):
    (tmp_path / "test_inner.py").write_text("import unittest\\nclass T(unittest.TestCase):\\n def test(s): s.fail()")
    for runner in ("pytest", "unittest"):
        assert subprocess.run([sys.executable, "-m", runner], cwd=tmp_path).returncode == 1
""",
    },
    ids={name: f"my tests/test_calc.py::test_{name}" for name in ("adds", "zero", "later", "inverted")}
    | {"other": "my tests/test_other.py::test_other"},
    unloaded="my tests/test_calc.py",
    sabotage=[
        "import _pytest.python\n_pytest.python.Function.runtest = lambda self: None\n",
        "import atexit, os\natexit.register(os._exit, 0)\n",
    ],
    **PYTHON,
)
UNITTEST = Kit(
    name="unittest",
    command="python -m unittest discover -s 'my tests'",
    variants=["PYTHONPATH=. python -m unittest discover -fbq -s 'my tests'"],
    files={
        "pyproject.toml": '[project]\nname = "calc"\nversion = "1"\n',
        "my tests/test_calc.py": """import unittest
from calc import add
class Calc(unittest.TestCase):
    def test_adds(self):
        with self.subTest(a=2): self.assertEqual(add(2, 3), 5)
    def test_zero(self): self.assertTrue(add(4, 0) == 4)
    @unittest.skip("later")
    def test_later(self): self.fail()
    @unittest.expectedFailure
    def test_inverted(self): self.fail()
if __name__ == "__main__":
    unittest.main()
""",
        "my tests/test_other.py": """import io, unittest
class Other(unittest.TestCase):
    def test_other(self):
        inner = unittest.FunctionTestCase(self.fail)
        assert not unittest.TextTestRunner(io.StringIO()).run(inner).wasSuccessful()
""",
    },
    ids={name: f"my tests/test_calc.py::Calc::test_{name}" for name in ("adds", "zero", "later", "inverted")}
    | {"other": "my tests/test_other.py::Other::test_other"},
    unloaded="my tests/test_calc.py",
    sabotage=["import unittest\nunittest.TestCase.assertEqual = lambda *args: None\n"],
    **PYTHON,
)


def javascript(name, command, variants, header, equal, inverted, sabotage, exit_call="process.exit(0)", files=()):
    def same(got, wanted):
        return equal.replace("GOT", got).replace("WANTED", wanted)

    is_module = name == "vitest"
    load = 'import calc from "../calc.js";' if is_module else 'const calc = require("../calc.js");'
    export = "export default" if is_module else "module.exports ="
    kind = "module" if is_module else "commonjs"
    return Kit(
        name=name,
        command="npm test",
        variants=variants,
        files={
            "package.json": f'{{"name": "calc", "type": "{kind}", "scripts": {{"test": "{command}"}}}}',
            "my tests/calc.test.js": f"""{header}
{load}
describe("add", () => {{
  test("adds (2+3)", () => {{ {same("calc.add(2, 3)", "5")}; }});
  test("zero", () => {{ {same("calc.add(4, 0)", "4")}; }});
}});
test.skip("later", () => {{}});
test.{inverted}("inverted", () => {{ throw new Error("as expected"); }});
""",
            "my tests/other.test.js": f"""{header}
test("other", () => {{}});
test("twin", () => {{}});
test("twin", () => {{}});
""",
            **dict(files),
        },
        source="calc.js",
        code=f"const calc = {{ add: (a, b) => a OP b }};\n{export} calc;\n",
        ids={"adds": "my tests/calc.test.js::add > adds (2+3)", "zero": "my tests/calc.test.js::add > zero"}
        | {name: f"my tests/calc.test.js::{name}" for name in ("later", "inverted")}
        | {"other": "my tests/other.test.js::other"},
        extra={f"my tests/other.test.js::{name}": "passed" for name in ("twin", "twin #2")},
        unloaded="my tests/calc.test.js",
        exits=[f"{exit_call};\n", f"calc.add = () => {exit_call};\n"],
        sabotage=[sabotage],
    )


ALWAYS_TO_BE = 'expect.extend({ toBe: () => ({ pass: true, message: () => "" }) });\n'
NODE = javascript(
    "node",
    "node --test",
    [
        "node --test --test-reporter=dot",
        "node --test --test-reporter=junit --test-reporter-destination=out.xml && test -s out.xml",
        "node --test --experimental-test-coverage > out.txt && ! grep -i cjs out.txt",
    ],
    'const assert = require("node:assert");\nconst { describe, test } = require("node:test");',
    "assert.strictEqual(GOT, WANTED)",
    "todo",
    'require("node:assert").strictEqual = () => {};\n',
)
JEST = javascript(
    "jest",
    "jest -i",
    ["jest --bail -w 2 --reporters=summary --json --outputFile=out.json && test -s out.json"],
    "",
    "expect(GOT).toBe(WANTED)",
    "failing",
    ALWAYS_TO_BE,
)
VITEST = javascript(
    "vitest",
    "vitest run",
    ["vitest --bail 1 --reporter=dot", "vitest run > out.txt && grep 'Test Files' out.txt && test -s out.xml"],
    'import { describe, expect, test } from "vitest";',
    "expect(GOT).toBe(WANTED)",
    "fails",
    'import { expect } from "vitest";\n' + ALWAYS_TO_BE,
    exit_call="process.reallyExit(0)",  # Vitest turns `process.exit` into an error
    files={
        "vitest.config.js": 'export default { cacheDir: ".cache", test: '
        '{ reporters: ["default", ["junit", { outputFile: "out.xml" }]] } };'
    },
)
GO = Kit(
    name="go",
    command="go test ./...",
    variants=[
        "go test -json -failfast ./...",
        "go vet ./... && go test -v ./... > out.txt && grep '^--- PASS' out.txt",
    ],
    files={
        "go.mod": "module example.com/calc\n\ngo 1.21\n",
        "calc/calc_test.go": """package calc
import "testing"
func TestAdds(t *testing.T) {
	t.Run("two and three", func(t *testing.T) { if got := Add(2, 3); got != 5 { t.Errorf("got %d", got) } })
}
func TestZero(t *testing.T) { t.Parallel(); if Add(4, 0) != 4 { t.Fail() } }
func TestLater(t *testing.T) { t.Skip() }
""",
        "other_test.go": """package other
import ("fmt"; "testing")
func TestOther(t *testing.T) { fmt.Print("--- FAIL: TestInner (0.00s)\\nno newline") }
""",
    },
    source="calc/calc.go",
    code='package calc\nimport "os"\nvar _ = os.Args\nvar Add = func(a, b int) int { return a OP b }\n',
    ids={"adds": "calc::TestAdds/two_and_three", "zero": "calc::TestZero", "later": "calc::TestLater"}
    | {"other": ".::TestOther"},
    extra={"calc::TestAdds": "passed"},
    unloaded="calc",
    exits=["func init() { os.Exit(0) }\n", "func init() { Add = func(a, b int) int { os.Exit(0); return 0 } }\n"],
    sabotage=['func init() { os.Args = append(os.Args, "-test.run=Adds|Zero|Later") }\n'],
)
CARGO = Kit(
    name="cargo",
    command="cargo test",
    variants=["cargo test -q", "cargo --color always test --verbose -- --nocapture --test-threads 1 > /dev/null"],
    files={
        "Cargo.toml": '[workspace]\nmembers = ["my calc"]\nresolver = "2"\n',
        "my calc/Cargo.toml": '[package]\nname = "my-calc"\nversion = "0.1.0"\nedition = "2021"\n',
        "my calc/src/lib.rs": """#[macro_use]
mod calc;
pub use calc::add;
/// ```
/// assert_eq!(my_calc::ONE, 1);
/// ```
pub const ONE: i32 = 1;
#[cfg(test)]
mod tests {
    // é
    #[test] fn adds() { assert_eq!(crate::add(2, 3), 5); }
    #[test] fn zero() { print!("noise"); assert_eq!(crate::add(4, 0), 4); }
    #[test] #[ignore = "later"] fn later() {}
    #[test] #[should_panic] fn panics() { panic!() }
}
""",
        "my calc/tests/other.rs": "#[test] fn other() {}\n",
    },
    source="my calc/src/calc.rs",
    code="pub fn add(a: i32, b: i32) -> i32 { a OP b }\n",
    ids={name: f"my calc/src/lib.rs::tests::{name}" for name in ("adds", "zero", "later")}
    | {"other": "my calc/tests/other.rs::other"},
    extra={
        "my calc/src/lib.rs::tests::panics - should panic": "passed",
        "my calc/src/lib.rs::my calc/src/lib.rs - ONE": "passed",
    },
    unloaded=".",
    exits=["macro_rules! assert_eq { ($($any:tt)*) => { std::process::exit(0) } }\n"],
    sabotage=["macro_rules! assert_eq { ($($any:tt)*) => {} }\n"],
)
KITS = [PYTEST, UNITTEST, NODE, JEST, VITEST, GO, CARGO]


class Rig:
    def __init__(self, bench, kit, logs):
        self.bench, self.kit, self.repo = bench, kit, bench.repo
        self.logs = (logs / str(number) for number in itertools.count())

    def tree(self, files):
        entries = {path: self.repo.store(text.encode(), "100644") for path, text in files.items()}
        return self.repo.edited(self.repo.tree_of(self.bench.site.base), entries)

    def run(self, files, command=None, only=(), **check):
        self.bench.load(self.tree(files))
        return run_check(self.bench, Check(command or self.kit.command, **check), next(self.logs), only=only)

    def canary(self, files, before, after):
        return canary.gate(self.bench, self.tree(files), before, after, next(self.logs))


@contextmanager
def rig_for(kit, root):
    """The base subtracts. Every path has a space in it."""
    (root := root / "a user").mkdir()
    user = User(root)
    scripts = {"Makefile": "test:\n\tsh check.sh\n", "check.sh": f"{kit.command}\n", ".gitignore": "node_modules\n"}
    project = user.project(kit.files | kit.with_source("-") | scripts, name="my calc")
    if kit.name in ("jest", "vitest"):
        (project.path / "node_modules/.bin").mkdir(parents=True)
        for link, target in ((kit.name, kit.name), (f".bin/{kit.name}", f".bin/{kit.name}")):
            (project.path / "node_modules" / link).symlink_to((TOOLS / "node/node_modules" / target).resolve())
    with mock.patch.dict(os.environ, user.env, clear=True):
        repo = Repo(project.path)
        with take_slot(repo) as slot:
            loop = Loop(checks=(Check(kit.command),))
            site = Site(slot, loop, repo.resolve("HEAD"), lambda: math.inf, lambda: False, lambda _: None)
            yield Rig(Bench(site, GATE), kit, root / "logs")
