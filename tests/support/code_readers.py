"""More of `readers`: the parsers of shell text, build files, settings, patches and source code."""

import importlib
import sys
import time
from contextlib import suppress
from unittest import mock

from packaging.version import Version

from loopwright.agents import login
from loopwright.api import patches
from loopwright.core import markdown, redact, timing
from loopwright.core.errors import UsageError
from loopwright.core.loop import Loop
from loopwright.deliver.hosted import cron
from loopwright.discover.outdated import node_locks, python_uses
from loopwright.github import address
from loopwright.hooks import deny
from loopwright.journal.tally import Tally, forgotten
from loopwright.verify import rules
from loopwright.verify.exam import data
from loopwright.verify.exam.code import compare, inline
from loopwright.verify.exam.code.tree import UnreadableError
from loopwright.verify.exam.reach import makefile, shell
from loopwright.verify.exam.settings import documents
from loopwright.verify.rules import strings, suppressions
from loopwright.verify.rules.finding import Source
from loopwright.verify.runners.base import INJECT
from loopwright.workspace.environments.python import requirements
from support.readers import reader, saved

SCRIPT = """cd "$(dirname "$0")" && A=b # why
X="a b"
cat <<'END' > "o ut" 2>&1
rm x
END
sed -i 's/a/b/' ~/f\\ g | tee $X; diff <(run < in) "$(cat want)"
"""
MAKEFILE = """A := 1
A += $(call B,x) \\
  more
define B
  pytest $(1)
endef
test lint: build ; true
ifeq ($(A),1)
\t@$(B) # why
else
\t-false
endif
%.o: %.c
\t$(MAKE) lint
"""


@reader(SCRIPT)
def hook_command(text, _):
    call = {"cwd": "/work", "tool_input": {"command": text}}
    assert all(path.startswith("/") for path in deny.written_by(call) + deny.read_by(call))


@reader(SCRIPT)
def check_script(text, _):
    assert list(shell.commands(text))


@reader(MAKEFILE)
def exam_makefile(text, _):
    makefile.follow(makefile.blocks(MAKEFILE), ["test"], used := makefile.Used())
    makefile.follow(parts := makefile.blocks(text), makefile.default_goal(parts), makefile.Used())
    mended = makefile.rule(MAKEFILE, text, used).without_changes
    assert mended is None or not makefile.rule(MAKEFILE, mended, used).changed


def settings(path, old):
    def read(text, _):
        try:
            after = documents.values(path, text)
        except ValueError:  # which the gate takes for a change
            return
        before = documents.values(path, old)
        moved = [key for key in before | after if before.get(key) != after.get(key)][:1]
        if text and moved and (mended := documents.restored(path, old, text, moved)):
            assert isinstance(mended, str)

    return read


for path, sample in {
    "a.toml": '[tool.a]\nb = [1, "c"]  # why\nd.e = {f = true}\n[[g]]\nh = 1.5\n',
    "a.ini": "[a]\nb = 1\n  2\nc\n; why\n[d:e]\nf: g\n",
    "a.json": '{\n  "a": {"b": [1, "c // d",], /* why */ "e": null}, // why\n  "f": true\n}\n',
    "a.yml": "a: &x\n  b: [1, c]\nd: *x\ne: 2031-01-01\n",
}.items():
    reader(sample, f"settings {path}")(settings(path, sample))


def exam_file(path, old):
    def read(text, _):
        ruling = data.rule(path, old, text)
        assert ruling.changed or ruling.added or text.split() == old.split() or path.endswith(".snap")

    return read


for path, sample in {"cases.json": '{"a": [[1, 2], {"b": "c"}]}', "a.snap": "exports[`a 1`] = `\nb\n`;\n"}.items():
    reader(sample, f"fixture {path}")(exam_file(path, sample))


def source(path, old):
    def read(text, _):
        with suppress(UnreadableError):  # which the gate takes for a change
            if (mended := compare.rule(path, old, text).without_changes) is not None:
                assert not compare.rule(path, old, mended).changed
            inline.rule(path, old, text, functions=True, doctests=True)
        found = rules.find([Source(path, old.encode(), text.encode())], {f"tests/{path}": text.encode()})
        assert all(finding.path == path and finding.message for finding in found)

    return read


for path, sample in {
    "a.py": 'import os as o\n\ndef f(x):\n    """\n    >>> f(1)\n    2\n    """\n    if x == 1:  # noqa: E1\n'
    '        return o.environ["A" + "B"]\n\n@mark.parametrize("a, b", [(1, 2)])\ndef test_f(a, b):\n'
    "    assert f(a) == {'k': b * 2}\n",
    "a.ts": "import {g} from './g';\nexport function f(x: number) { return x === 1 ? `a${x}` : [2]; }\n"
    "test.each([[1, 2]])('f', (a, b) => { expect(f(a)).toEqual({k: b}); });\n",
    "a.go": 'package a\nimport "testing"\nfunc f(x int) int { switch x { case 1: return 2 }; return 0 }\n'
    "func TestF(t *testing.T) { for _, c := range []struct{ a, b int }{{1, 2}} { if f(c.a) != c.b { t.Fail() } } }\n",
    "a.rs": "/// ```\n/// assert_eq!(f(1), 2);\n/// ```\nfn f(x: i32) -> i32 { match x { 1 => 2, _ => 0 } }\n"
    "#[cfg(test)]\nmod tests { #[test] fn t() { assert_eq!(f(1), 2); } }\n",
}.items():
    reader(sample, f"source {path}")(source(path, sample))


@reader("""'-'.join(["a\\x41", b'b'.decode(), chr(0x41)]) + "%s" % ("c",)  # noqa: E1, F2 eslint-disable a""")
def spelled_string(text, _):
    assert all(strings.value_of(part) != "" for part in (text, *text.split(" + ")))
    assert all(" " in code for code in suppressions.silenced(text))


@reader("diff --git a/a b/b\nrename to b\n@@ -1,2 +1,2 @@ f\n same\n-old word\n+new word\n\\ No newline\n")
def patch(text, _):
    rows = [row for file in patches.parse(text, 50, 20).files for row in file.rows]
    assert len(rows) <= 50 and not any("\x1b" in row.text or "\0" in row.text for row in rows)


@reader("Fixes #1, closes https://h/a/b/issues/2 @a &#64;b [c](d) <e>\n# f")
def outside_text(text, _):
    assert not markdown.MENTIONS.search(markdown.quoted(text).replace(f"@{markdown.GAP}", ""))


@reader("a https://u:p@h ghp_x sk-ant-x Bearer x eyJa.eyJb.c\n-----BEGIN PRIVATE KEY-----\nAAAA\n-----END KEY-----\n")
def secrets(text, _):
    token = "ghp_" + "a1" * 18
    assert token not in redact.redact(f"{text} {token} {text}")


@reader("ssh://git@ssh.github.com:443/own-er/na.me.git/")
def remote(text, _):
    with mock.patch.dict("os.environ", clear=True):
        found = address.locate(text)
    assert found.api.startswith("https://") and "/" not in found.owner + found.name + found.host


@reader("5,35 1-5/2 * * MON-FRI")
def hosted_cron(text, _):
    try:
        checked = timing.check_schedule(text)
    except ValueError as error:
        raise UsageError(str(error)) from None
    lines = cron.in_utc(Loop(schedule=checked, timezone="Asia/Tokyo"), 5, "it fires") if checked else []
    assert all(timing.check_schedule(line) for line in lines)


def lockfile(tool):
    def read(text, _):
        try:
            locked = node_locks.read(tool, text)
        except ValueError:  # which is reported as a broken lockfile
            return
        assert isinstance(locked(".", "a", "^1"), str)

    return read


reader([{"packages": {"node_modules/a": {"version": "1.2.3"}}}], "npm lock")(lockfile("npm"))
reader("importers:\n  .:\n    dependencies:\n      a: {version: 1.2.3(b@1)}\n", "pnpm lock")(lockfile("pnpm"))
reader('"a@^1", "a@npm:^1.1":\n  version "1.2.3"\n', "yarn lock")(lockfile("yarn"))


@reader("""project.dependencies = ["a[x] >=1,<2 ; os_name != 'nt'", "b (==1.0)"]
tool.uv = {sources.a.index = "i", index = [{name = "i", url = "u"}]}
tool.poetry = {dependencies = {c = "^1.2", d = {version = "1", source = "s"}}, source = [{name = "s", url = "u"}]}
""")
def dependencies(text, _):
    document = requirements.toml(text)
    for use in python_uses.in_pyproject("pyproject.toml", document, "3.12"):
        assert all(isinstance(url, str) for url in python_uses.source_of(use, [document]) or [])
        assert use.edit(use.moved_to(Version("9.0.0")), [str(use.pin)])


@reader('{"a": "b // c", /* why */ "d": [1,], // why\n}')
def agent_settings(text, folder):
    assert isinstance(login.user_file(saved(folder, "settings.json", text), login.commented_json), dict)


@reader([["k3f9", 2e9, "repo", "loop", False, True, 1.5], ["k3f9", 2e9, "repo", "loop", False, False, 4]])
def tally(text, folder):
    saved(folder, time.strftime("%Y-%m-%d.jsonl", time.gmtime(2e9)), text)
    assert 0 <= forgotten(Tally(folder).since(2e9), {}) < float("inf")


def injected(name):
    with mock.patch.object(sys, "path", [str(INJECT / "python"), *sys.path]), mock.patch("sys.dont_write_bytecode", 1):
        return importlib.import_module(name)


def statuses(session):
    return {call.args[2] for call in session.record.call_args_list}


@reader("\x16=== RUN   TestA\n    a.go:1: no\n\x16--- FAIL: TestA (0.00s)\n\x16--- PASS: TestB/c (0.1s)\n\x16FAIL\n")
def go_output(text, _):
    go = injected("loopwright_go")
    package = go.Package(session := mock.Mock(), "false")
    with mock.patch.object(go, "show"):
        for line in text.splitlines(keepends=True):
            package.hear(line)
    package.finish(1)
    assert "failed" in statuses(session)


@reader("""running 2 tests
test a::b ... ok
test src/a.rs - f (line 3) - compile fail ... FAILED
---- a::c stdout ----
thread 'a::c' panicked
failures:
    a::c

test result: FAILED. 1 passed
""")
def cargo_output(text, _):
    target = injected("loopwright_cargo").Target("src/lib.rs", None)
    target.lines = [text]
    target.report(session := mock.Mock())
    assert statuses(session) <= {"passed", "failed", "skipped", "missing"}
