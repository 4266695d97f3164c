"""Inputs that once gave a traceback or took minutes."""

import pytest
from support import code_readers  # noqa: F401 (adds to READERS)
from support.fuzz import no_hang
from support.readers import READERS

from loopwright.core.errors import LoopwrightError

ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
DEEP = "[\n " * 600 + "]" * 600


def front(settings):
    return f"---\n{settings}\n---\nDo it.\n"


def codex_usage(output):
    return f'{{"type": "turn.completed", "usage": {{"input_tokens": 9, "output_tokens": {output}}}}}\n'


REFUSED = {
    "a tag that does not fit": ("loop", front("priority: !!bool maybe"), "valid YAML"),
    "a set of nothing": ("loop", front("limits: {turns: !!set }"), "valid YAML"),
    "a tag with no value": ("loop", front("priority: !!int"), "valid YAML"),
    "a key given twice in an ordered map": ("loop", front("env: !!omap [a: 1, a: 2]"), "valid YAML"),
    "deep nesting": ("loop", front(f"deny: {DEEP}"), "valid YAML"),
    "aliases that double": ("loop", front(ALIASES), "aliases"),
    "half a character": ("loop", front('base: "\\ud800"'), "valid YAML"),
    "a null character": ("loop", front('first: "a\\0b"'), "null character"),
    "spaces in a bare schedule": ("loop", front(f"schedule: *{' ' * 90_000}x"), "should be cron"),
    "a time without end": ("loop", front(f"limits: {{time: {'9' * 400}s}}"), "length of time"),
    "a share without end": ("loop", front(f"limits: {{window: {'9' * 400}}}"), "`limits.window`"),
    "a home of nobody": ("loop", front("mcp: ~no-such-user/servers.json"), "no JSON file"),
    "an interval past the calendar": ("span", "9999999999d", "should be cron"),
    "digits without a unit": ("span", "1" * 90_000, "should be cron"),
    "half a character in an id": ("command_output", '{"id": "\\ud800"}', "is no item"),
    "deep settings of Claude": ("claude_settings", "[" * 90_000, "too deep"),
    "deep settings of an agent": ("agent_settings", "[" * 90_000, "cannot be read"),
    "a deep list": ("command_output", "[" * 90_000, "is no item"),
}
READ = {
    "a long indent": ("task_list", " " * 200_000 + "x"),
    "a wide box": ("task_list", "- [" + " " * 200_000 + "a"),
    "a deep test report": ("session_report", "[" * 90_000),
    "a deep line in Go's log": ("check_log", '{"a":' + "[" * 4000),
    "a deep package.json": ("package_json", "[" * 90_000),
    "a range without end": ("package_json", f'{{"dependencies": {{"a": "{"9" * 5000}.0.0"}}}}'),
    "a name that no package can have": ("package_json", f'{{"dependencies": {{"{"a" * 300}": "1"}}}}'),
    "a deep pyproject.toml": ("pyproject.toml", f"a = {DEEP}"),
    "a name that no file can have": ("pyproject.toml", f'tool.setuptools.dynamic.dependencies.file = "{"a" * 300}"'),
    "many blank lines": ("requirements.txt", "\n" * 200_000),
    "a marker that cannot be compared": ("requirements.txt", 'a; python_version ~= "3"'),
    "a test with no file": ("session_report", '{"file": "", "status": "failed"}'),
    "a version without end": ("version_range", "9" * 5000),
    "a tag that does not fit in a lockfile": ("pnpm lock", "a: !!bool maybe"),
    "a list for a count of tokens": ("codex_stream", codex_usage("[]")),
    "tokens without end": ("codex_stream", codex_usage("Infinity")),
    "a number for a complaint": ("codex_stream", '{"type": "turn.failed", "error": {"message": 1}}\n'),
    "a package with no name": ("uv.lock", '[[package]]\nversion = "1"'),
}


@pytest.mark.parametrize(("name", "text", "said"), REFUSED.values(), ids=REFUSED)
def test_it_is_explained(name, text, said, tmp_path):
    with no_hang(), pytest.raises(LoopwrightError, match=said):
        READERS[name][1](text, tmp_path)


@pytest.mark.parametrize(("name", "text"), READ.values(), ids=READ)
def test_it_is_read(name, text, tmp_path):
    with no_hang():
        READERS[name][1](text, tmp_path)
