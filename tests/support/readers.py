"""Each parser with a sound sample: text, or a list of JSON documents. Each asserts that its result can be used."""

import json
import math

from loopwright import agents
from loopwright.agents.metered.meter import Terms
from loopwright.claude_code import merging
from loopwright.core import codec, loop_file, loop_outline, timing
from loopwright.core.errors import UsageError
from loopwright.core.loop import Check, Loop
from loopwright.core.records import Item, Reply
from loopwright.core.text import duration, moment, plain
from loopwright.discover import commands, tasks, workflows
from loopwright.discover.checks import make, node
from loopwright.discover.checks.survey import Survey
from loopwright.discover.outdated import versions
from loopwright.github import checks
from loopwright.github import text as comments
from loopwright.process.launch import Exit
from loopwright.verify import digest
from loopwright.verify.checks import Result
from loopwright.verify.runners.base import Probe, Report, read_sessions
from loopwright.verify.runners.go import Go
from loopwright.verify.runners.junit import JUnit
from loopwright.workspace.environments.node import versions as installed
from loopwright.workspace.environments.python import requirements

READERS = {}
LOOP = """---
autonomy: L3
schedule: */15 1-5 * * MON  # often
timezone: Asia/Tokyo
until: 2031-01-31
discover: [red, {tasks: TASKS.md}, {issues: {label: bug}}]
checks:
  - pytest -q
  - {command: ruff check, lint: true}
reviewers: [claude, {prompt: Be strict., turns: 3}]
team: {members: [api, {name: ui, spec: UI}]}
limits: {attempts: 3, usd: $2.50, time: 1h30m, window: 80%, stop_at: "07:00"}
auto_merge: {paths: [docs/], max_lines: 50, when: {size: patch}}
env: {MODE: test}
mcp: {db: {command: serve, args: [--port, "${PORT:-1}"]}}
---
Do it.
"""
TASKS = """# Plan

- Group
  - [ ] First (id: a)
    - [x] a criterion
1. [x] ~~Second~~
   after: a

- [ ] Third, last `code` (after: a, Second)
  ```
  - [ ] an example
  ```
<!-- - [ ] hidden -->
"""


def reader(sample, name=""):
    def register(read):
        READERS[name or read.__name__] = (sample, read)
        return read

    return register


def saved(folder, name, text):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(text.encode())
    return folder / name


def require_storable(kind, record):
    stored = codec.dump(record)
    assert json.loads(codec.dump(codec.load(kind, stored)), parse_constant=str) == json.loads(
        stored, parse_constant=str
    )


def require_sound_items(items):
    assert len({item.key for item in items}) == len(items)
    for item in items:
        require_storable(Item, item)
        assert "".join([item.key, item.title, *item.after]).encode()  # as SQLite takes them


@reader(LOOP)
def loop(text, folder):
    saved(folder, ".loops/x.md", text)
    assert loop_outline.outlines(folder)[0].name == "x"
    found = loop_file.load(folder, "x")
    require_storable(Loop, found)
    assert duration(found.limits.time)


@reader([{"maker": {"agent": "claude", "tools": ["a"]}, "limits": {"usd": 1, "time": 5, "window": 8}, "deny": ["a"],
          "discover": [{"red": {"repeat": 2}}], "autonomy": "L2", "schedule": "1h", "until": "2031-01-01", "setup": "a",
          "sandbox": {"read": ["a"]}, "mcp": {"a": {"url": "b"}}, "env": ["A"],
          "team": {"members": ["a"]}}])  # fmt: skip
def loop_values(text, folder):
    loop(f"---\n{text}---\nDo it.", folder)


@reader("1h 30.5min", "span")
@reader("*/15 1-5,7 L JAN-MAR 1#2", "cron")
def schedule(text, _):
    try:
        checked = timing.check_schedule(text)
    except ValueError as error:
        raise UsageError(str(error)) from None
    assert not checked or moment(timing.next_slot(checked, "Asia/Tokyo", 2e9))


@reader(TASKS)
def task_list(text, _):
    items = tasks.items("TASKS.md", text.encode())
    require_sound_items(items)
    assert {key for item in items for key in item.after} <= {item.key for item in items}


@reader([{"id": 1, "title": "One", "body": "Text", "size": 3}, [{"id": "b", "after": [1]}]])
def command_output(text, _):
    require_sound_items(commands.items("list", text))


def report_of(read, folder, **probe):
    report = Report()
    read(Probe(folder, folder, folder / "output.log", folder, **probe), report)
    require_storable(Report, report)
    assert set(report.messages) <= set(report.having("failed"))
    return report


@reader([{"selects": True}, {"file": "a.py", "name": "t", "status": "failed", "message": "no"}, {"end": True}])
def session_report(text, folder):
    saved(folder, "pytest-1.jsonl", text)
    report = report_of(lambda probe, report: read_sessions(probe, "pytest", report), folder)
    assert '"end"' in text or not report.complete


@reader("""<?xml version="1.0" encoding="utf-8"?><testsuites><testsuite name="s" file="a.rb"><testcase name="a"/>
<testcase classname="c" name="b" time="1.5"><failure message="m">text</failure></testcase>
<testcase name="c"><skipped/></testcase></testsuite></testsuites>""")
def junit(text, folder):
    saved(folder, "junit.xml", text)
    report = report_of(JUnit().read, folder, junit="junit.xml")
    assert "</testsuite" in text or not report.complete


@reader("""# m/p [m/p.test]
p/a.go:3:1: undefined: x
{"Output": "FAIL\\tm/p [build failed]\\n"}
E   assert 0x1f == 2 in 1.5s at /tmp/x, line 3 localhost:80 2031-01-01 \x1b[31mError\x1b]0;title\x07 https://u:p@h
""")
def check_log(text, folder):
    saved(folder, "bin/go-exec", "")
    result = Result(Check("test"), 1, str(saved(folder, "output.log", text)), report_of(Go().read, folder))
    assert digest.signature(result) and len(digest.digest(result)) < 10_000 and result.findings() >= 0


@reader("2031-01-01T10:00:00.1Z ##[group]Run make\r\n##[endgroup]\nFAILED a\n##[error]Exit 1\n##[group]Run next\n")
def ci_log(text, _):
    part = checks.failing_part(text)
    assert len(part) < checks.LONGEST_LOG + 100 and "\x1b" not in part


@reader("@loopwright fix `this` <!-- hidden -->\n> quoted\n```\ncode\n```\n [note]: # (hidden)\n")
def comment(text, _):
    assert not comments.calls_us(comments.quoted("Someone", text)) and len(comments.seen(text)) <= len(text)


@reader("""on: {pull_request: {branches: [main], types: [synchronize]}}
jobs:
  test: {name: "t ${{ matrix.v }}", if: always(), strategy: {matrix: {v: [1, 2], exclude: [{v: 2}]}}}
""")
def workflow(text, folder):
    saved(folder, ".github/workflows/ci.yml", text)
    assert all(isinstance(name, str) for name in workflows.check_names(folder, "main"))


def stream(program):
    def read(text, folder):
        saved(folder, "output.log", text)
        Terms("openai", "m", 1, 5, {"m": [1, 1, 1, 1]}).save(folder)
        transcript = agents.program(program).transcript(folder)
        assert all(plain(f"{action.id} {action.tool} {action.detail}") for action in transcript.poll())
        transcript.is_over()
        reply = transcript.reply(Exit(0, "exited"))
        require_storable(Reply, reply)
        assert math.isfinite(reply.cost_usd) and reply.cost_usd >= 0 and moment(reply.resets_at or 0)

    return read


USAGE = {"input_tokens": 9, "output_tokens": 2, "cached_input_tokens": 1, "cached": 1, "total_tokens": 11}
MESSAGE = {"id": "m", "model": "claude-sonnet-4-5", "usage": {"input_tokens": 9, "output_tokens": 2}}
TOOL_USE = {"type": "tool_use", "id": "t", "name": "Bash", "input": {}}
TOKENS = {"input": 9, "output": 2, "reasoning": 1, "cache": {"read": 1, "write": 0}}
STREAMS = {
    "claude": [
        {"type": "stream_event", "event": {"type": "message_start", "message": MESSAGE}},
        {"type": "assistant", "message": MESSAGE | {"content": [TOOL_USE]}},
        {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": 5, "utilization": 1}},
        {"type": "result", "is_error": True, "result": "a", "total_cost_usd": 1, "structured_output": {"a": 1}},
    ],
    "codex": [
        {"type": "item.started", "item": {"type": "command_execution", "id": "1", "command": "ls"}},
        {"type": "item.completed", "item": {"type": "agent_message", "text": "{}"}},
        {"type": "turn.completed", "usage": USAGE},
        {"type": "turn.failed", "error": {"message": "no"}},
    ],
    "gemini": [
        {"type": "tool_use", "tool_id": "1", "tool_name": "run", "parameters": {"command": "ls"}},
        {"type": "message", "role": "assistant", "content": "{}"},
        {"type": "result", "status": "success", "stats": USAGE},
    ],
    "opencode": [
        {"type": "text", "part": {"text": "{}"}},
        {"type": "step_finish", "part": {"id": "1", "reason": "stop", "tokens": TOKENS}},
        {"type": "error", "error": {"name": "APIError", "data": {"statusCode": 429, "message": "no"}}},
    ],
}  # fmt: skip
for program, events in STREAMS.items():
    reader(events, f"{program}_stream")(stream(program))


@reader([{"summary": "a", "cost_usd": 0.5, "usage_limit": {"resets_at": 5}, "login_failed": False}])
def result_file(text, folder):
    saved(folder, "scratch/result.json", text)
    stream("cmd")("", folder)


def python_manifest(name):
    def read(text, folder):
        saved(folder, name, text)
        wishes = requirements.read(folder, "", [name])
        assert all(wish.name for wish in requirements.parse(wishes.required + wishes.optional, "3.12"))

    return read


for name, sample in {
    "requirements.txt": '-r base.txt\na[x]>=1,<2 ; python_version >= "3.9"  # why\nb==1 \\\n  --hash=sha256:0\n',
    "pyproject.toml": '[project]\nname = "a"\ndependencies = ["b>=1"]\n'
    '[tool.setuptools.dynamic]\ndependencies.file = "r"\n',
    "uv.lock": '[[package]]\nname = "a"\nversion = "1"\nsource = { registry = "x" }\n',
    "setup.cfg": "[metadata]\nname = a\n[options]\ninstall_requires =\n  b\n",
    "setup.py": 'setup(version="1", name="a")\n',
}.items():
    reader(sample, name)(python_manifest(name))


@reader([{"scripts": {"test": "jest"}, "workspaces": ["p/{a,b}/**"], "dependencies": {"a": "^1.2.3"}}])
def package_json(text, folder):
    tracked = ["package.json", "p/a/package.json"]
    for name in tracked:
        saved(folder, name, text)
    saved(folder, "node_modules/a/package.json", '{"version": "1.2.4"}')
    assert all(check.command for check in node.checks(Survey(folder, tracked, "")))
    assert all(installed.unmet(folder, [folder]).wrong)


@reader("A := 1\ntest lint: build\n\tpytest\n")
def makefile(text, folder):
    saved(folder, "Makefile", text)
    assert all(check.command.startswith("make ") for check in make.checks(Survey(folder, ["Makefile"], ""), []))


@reader("^1.2.3-rc.1 || >=2.x, !=2.1.* || 3 - 4")
def version_range(text, _):
    assert versions.admits(versions.admitted(text) or [], versions.semver("1.2.3")) in (True, False)


@reader([{"model": "a", "hooks": {"Stop": [{"matcher": "", "hooks": [{"command": "mine"}]}], "PreToolUse": []}}])
def claude_settings(text, _):
    before = {}
    if text.strip("\ufeff \t\r\n"):
        merging.parse_settings(text)
    merged = merging.with_hooks(text, before)
    assert merging.SCRIPT in json.dumps(merging.parse_settings(merged)["hooks"]["Stop"])
    assert merging.with_hooks(merged, dict(before)) == merged and merging.without_hooks(merged, before) == text
