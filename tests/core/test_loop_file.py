import json
from dataclasses import asdict

import jsonschema
import pytest

from loopwright.core import codec, loop_file, loop_outline, schema, settings
from loopwright.core.documents import parse_yaml
from loopwright.core.errors import UsageError
from loopwright.core.loop import Loop

CLEAN = """---
schedule: "*/15 * * * *"
autonomy: L2
discover: [{tasks: TASKS.md}]
limits: {usd: 5, time: 1h30m}
---
直して。

---
Twice.
"""
SHORTHANDS = """
autonomy: l3
auto_merge: {paths: docs/}
discover: [red, commits, {tasks: TASKS.md}]
checks: make test
reviewers: [claude, {name: style}]
team: {members: [api, {name: ui, spec: ui.md}]}
limits: {usd: $5, time: 90 min, window: 70%, stop_at: 07:00}
env: {DEBUG: 1}
setup: [a, b]
sandbox: off
until: 2031-01-01
mcp: servers.json
notify: $SLACK_URL
"""


@pytest.fixture
def load(tmp_path):
    def load(content, defaults="", name="x"):
        (tmp_path / ".loops").mkdir(exist_ok=True)
        (tmp_path / settings.DEFAULTS).write_text(defaults)
        loop_outline.path_of(tmp_path, name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return loop_file.load(tmp_path, name)

    return load


def front(text):
    return f"---\n{text}\n---\nDo it.\n"


def refusal(load, *args):
    with pytest.raises(UsageError) as caught:
        load(*args)
    return str(caught.value)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("---\nsch", "\ufeff---\nsch"),
        ("---\nsch", "\n--- \nsch"),
        ('"*/15 * * * *"', "*/15 * * * *  # often"),
        ("L2", "l2"),
        ("usd: 5", "usd: $5"),
        ("1h30m", "90 min"),
        ("[{tasks: TASKS.md}]", "{tasks: TASKS.md}"),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_loop(load, old, new):
    loop = load(CLEAN.replace(old, new), name="朝の 点検")

    assert loop == load(CLEAN, name="朝の 点検")
    assert (loop.name, loop.instruction, loop.limits.time) == ("朝の 点検", "直して。\n\n---\nTwice.", 5400)


def test_a_file_without_front_matter_is_an_instruction(load):
    assert load("Look around.\n") == Loop(name="x", instruction="Look around.")


def test_every_mistake_is_named_at_once_with_its_file_and_line(load):
    said = refusal(
        load, front("shedule: 1h\nlimits:\n  usd: -1\nfixer: claude"), "limits:\n  turns: 0\nuntil: 2031-01-01"
    )

    assert [line.split("` ")[0] for line in said.splitlines()] == [
        ".loops/defaults.yaml:2: `limits.turns",
        ".loops/defaults.yaml:3: `until",
        ".loops/x.md:2: `shedule",
        ".loops/x.md:4: `limits.usd",
        ".loops/x.md:5: `fixer",
    ]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (front("attempts: 3"), ":2: `attempts` is not a known key. Did you mean `limits.attempts`?"),
        (front("discover:\n  - commits\n  - red:\n      repet: 2"), ":5: `discover.red.repet` is not a known key"),
        (front("autonomy: L2\nteam:\n  members:\n    - {name: a, spek: b}"), "Did you mean `spec`?"),
        (front("autonomy: L3\nauto_merge: {max_line: 1}"), "Did you mean `max_lines`?"),
        (front("autonomy: L3"), ":2: `autonomy` L3 needs `auto_merge`"),
        (front("autonomy: L2\nauto_merge: {}"), ":3: `auto_merge` would be ignored at L2"),
        (front("autonomy: high"), "(got 'high')"),
        (front("checks: [make]"), ":2: `checks` would be ignored at L1"),
        (front("limits:\n  attempts: 2"), ":3: `limits.attempts` would be ignored at L1"),
        (front("autonomy: L2\nchecks: [true]"), ":3: `checks` should be text"),
        (front("name: y"), ":2: `name` is not a key"),
        (front("instruction: y"), ":2: `instruction` is not a key"),
        (front("until: 2031-02-30"), ":2: `until` should be a date"),
        (front("base: a\nbase: b"), ":3: found duplicate key"),
        (front("notify: [${URL}]"), "put quotes around"),
        (front("mcp: gone.json"), ":2: `mcp` names gone.json"),
        (front("mcp: {db: {args: []}}"), ":2: `mcp.db` should be a map with a `command`"),
        ("\n---\nbase: a\nDo it.", ":2: the front matter never ends"),
        ("# Title\nschedule: 1h\n", ":2: `schedule` looks like a setting"),
        ("", ":1: there is nothing to do"),
        ("---\n---\n直して".encode("shift_jis"), ":3: this is not UTF-8"),
        pytest.param("x" * 100_001, "over the limit of 100,000", id="large"),
    ],
)
def test_a_mistake_is_explained(load, content, expected):
    assert expected in refusal(load, content)


def test_defaults_lie_underneath_and_are_not_held_to_the_level(load, tmp_path):
    defaults = "maker: cmd:work\nreviewers: [{name: a}]\nlimits: {usd: 1, turns: 2}\nnotify: json://127.0.0.1/a"

    loop = load(front("discover: red\nchecks: make\nlimits: {usd: 3}"), defaults)

    assert (loop.limits.usd, loop.limits.turns, loop.reviewers[0].agent) == (3, 2, "cmd:work")
    assert loop.notify and not settings.load_loop(tmp_path, {}).notify
    assert load(front("maker: claude:haiku"), defaults).reviewers[0].agent == "claude"


@pytest.mark.parametrize(
    "server",
    [
        '{"command": "x", "env": {"API_KEY": "%s"}}',
        '{"command": "x", "args": ["--api-key", "%s"]}',
        '{"command": "x", "args": ["--token=%s"]}',
        '{"command": "x", "args": ["--header", "Authorization: Bearer %s"]}',
        '{"command": "x", "args": ["postgres://me:%s@localhost/db"]}',
        '{"url": "http://localhost/", "headers": {"Authorization": "Bearer %s"}}',
        '{"url": "http://localhost/?a=1&access_token=%s"}',
    ],
)
def test_a_server_takes_its_secret_from_a_variable(load, tmp_path, server):
    for literal in ("hunter2", "${KEY:-hunter2}"):
        (tmp_path / "servers.json").write_text(f'{{"mcpServers": {{"a": {server % literal}}}}}')
        for value in ("servers.json", f"{{a: {server % literal}}}"):
            said = refusal(load, front(f"mcp: {value}"))
            assert ":2: `mcp.a." in said and "${NAME}" in said and "hunter2" not in said

    assert load(front(f"mcp: {{a: {server % '${KEY}'}}}")).mcp == {"a": json.loads(server % "${KEY}")}


def test_shorthands_load_survive_storage_and_pass_the_shipped_schema(load, tmp_path):
    (tmp_path / "servers.json").write_text('{"mcpServers": {"a": {"command": "x", "env": {"MAX_TOKENS": "99"}}}}')
    shipped = json.loads(schema.SHIPPED.read_text())
    editor = jsonschema.Draft202012Validator(shipped)

    loop = load(front(SHORTHANDS))

    assert shipped == schema.generate(), "run `python -m loopwright.core.schema`"
    assert loop == codec.load(Loop, codec.dump(loop)) == settings.build_loop(asdict(loop), {})
    assert loop.mcp["a"]["command"] == "x"
    editor.validate(parse_yaml("", SHORTHANDS).data)
    for wrong in ({"name": "x"}, {"limits": {"atempts": 1}}, {"autonomy": "L4"}, {"discover": "pull"}):
        assert not editor.is_valid(wrong)
