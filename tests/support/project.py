"""A throw-away user, with a home folder and repositories, who types real `loopwright` commands."""

import importlib.util
import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from support import warm
from support.lean import python_bin

PINNED_CLAUDE = Path(importlib.util.find_spec("claude_agent_sdk").origin).with_name("_bundled") / "claude"
TOOLS = Path(__file__).parents[2] / ".tools"
TOOL_PATH = os.pathsep.join(
    map(str, [TOOLS / "bin", os.environ["PATH"], *TOOLS.glob("*/bin"), *Path("/usr/lib/postgresql").glob("*/bin")])
)
# How package managers reach their registry, and where toolchains live. No key or login is among them.
KEPT = ("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "PIP_CERT")
LONGEST_COMMAND = 300

BUGGY_PYTHON = {
    "calc.py": "def add(a, b):\n    return a - b\n",
    "tests/test_calc.py": (
        "from calc import add\n\n\n"
        "def test_add():\n    assert add(2, 3) == 5\n\n\n"
        "def test_zero():\n    assert add(4, 0) == 4\n"
    ),
    "pyproject.toml": '[project]\nname = "calc"\nversion = "1"\n\n[tool.pytest.ini_options]\npythonpath = ["."]\n',
}
BUGGY_NODE = {
    "calc.js": "exports.add = (a, b) => a - b;\n",
    "test/calc.test.js": (
        'const assert = require("node:assert");\nconst test = require("node:test");\n'
        'const { add } = require("../calc.js");\n\n'
        'test("adds", () => assert.equal(add(2, 3), 5));\n'
        'test("zero", () => assert.equal(add(4, 0), 4));\n'
    ),
    "package.json": '{\n  "name": "calc",\n  "scripts": {\n    "test": "node --test"\n  }\n}\n',
}
FIX_PYTHON = "printf 'def add(a, b):\\n    return a + b\\n' > calc.py"
QUICK_CHECK = "python -BS -c 'import calc; assert calc.add(2, 3) == 5, calc.add(2, 3)'"
FIX_NODE = "echo 'exports.add = (a, b) => a + b;' > calc.js"


def answer(**result):
    """Shell text with which a `cmd:` agent gives its result."""
    return f'printf %s {shlex.quote(json.dumps(result))} > "$LOOPWRIGHT_RESULT"'


def by_attempt(*scripts):
    """Shell text that runs one script an attempt, and the last from then on."""
    labels = [*range(1, len(scripts)), "*"]
    cases = "".join(f"{label}) {script}\n;; " for label, script in zip(labels, scripts, strict=True))
    return f"case $LOOPWRIGHT_ATTEMPT in {cases}esac"


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.03)
    return found


@dataclass
class Typed:
    """What one command did. Index it to read its JSON."""

    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)

    def __getitem__(self, key):
        return self.json[key]

    def gate(self, name):
        return next(gate for gate in reversed(self["evidence"]) if gate["gate"] == name)


class User:
    def __init__(self, root):
        self.root = root
        self.home, self.state, self.spy, self.bin = (root / name for name in ("home", "state", "spy", "bin"))
        for folder in (self.home, self.spy, self.bin):
            folder.mkdir()
        # First on PATH, so that no other Claude Code on the machine is ever started.
        (self.bin / "claude").symlink_to(PINNED_CLAUDE)
        (self.home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@localhost\n")
        programs = ("pnpm", "node", "git", "go", "cargo", "initdb", "make")
        tools = [os.path.dirname(found) for name in programs if (found := shutil.which(name, path=TOOL_PATH))]
        path = [self.bin, python_bin(), os.path.dirname(sys.executable), *tools, "/usr/bin", "/bin"]
        self.env = {name: os.environ[name] for name in KEPT if name in os.environ} | {
            "PATH": os.pathsep.join(map(str, path)),
            "HOME": str(self.home),
            "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
            "LANG": "C.UTF-8",
            "LOOPWRIGHT_HOME": str(self.state),
            "ANTHROPIC_BASE_URL": "http://127.0.0.1:9",
        }
        self.started = []
        self.prefers_quick_check = False

    def project(self, files=BUGGY_PYTHON, name="calc"):
        project = Project(self, self.root / name)
        project.write(files)
        project.git("init", "-q", "-b", "main")
        project.commit()
        return project


class Project:
    def __init__(self, user, path):
        self.user, self.path = user, path

    def write(self, files):
        for name, content in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def sh(self, *argv):
        done = subprocess.run(argv, cwd=self.path, env=self.user.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.rstrip("\n")

    def git(self, *args):
        return self.sh("git", *args)

    def commit(self, files=None):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "change")

    def start(self, *args, env=None, cwd=".", stdin=subprocess.DEVNULL):
        """Start `loopwright`. A variable given as None is unset."""
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "loopwright", *map(str, args)],
            cwd=self.path / cwd,
            env=self._variables(env),
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.user.started.append(process)
        return process

    def _variables(self, env):
        return {name: value for name, value in (self.user.env | (env or {})).items() if value is not None}

    def run(self, *args, env=None, cwd=".", **how):
        """To have a new interpreter, as for a test of what is imported, use `finish(project.start(...))`."""
        order = [*map(str, args)], self._variables(env), self.path / cwd
        done = not how and warm.run(*order, LONGEST_COMMAND, self.user.started)
        return _typed(*done) if done else finish(self.start(*args, env=env, cwd=cwd, **how))

    def fix_args(self, maker=None, *flags):
        """`maker` is shell text for a `cmd:` agent, or None for Claude. Agents may write to `user.spy`."""
        agent = ["--maker", f"cmd:{maker}"] if maker else []
        is_calc = (self.path / "calc.py").exists() and not (self.path / ".venv").exists()
        if self.user.prefers_quick_check and is_calc and "--check" not in flags:
            flags = (*flags, "--check", QUICK_CHECK)
        return ["fix", "--json", "--sandbox", f"write={self.user.spy}", *agent, *flags]

    def fix(self, maker=None, *flags, **how):
        return self.run(*self.fix_args(maker, *flags), **how)

    def delivered(self, run, path):
        return self.git("show", f"{run['branch']}:{path}")

    def changed(self, run):
        return self.git("diff", "--name-only", run["base"], run["branch"]).splitlines()

    def prompts(self, run):
        """Each call's prompt, by a name such as `2-maker-1`."""
        calls = self.user.state / "runs" / run["run"] / "calls"
        return {file.parent.name: file.read_text() for file in calls.glob("*/prompt.md")}


def finish(process):
    out, err = process.communicate(timeout=LONGEST_COMMAND)
    return _typed(process.returncode, out, err)


def _typed(code, out, err):
    assert "Traceback (most recent call last)" not in err, err
    return Typed(code, out, err)
