"""Guards in a repository's Claude settings that look as if they work, and fail open.

Only exit code 2 or a JSON decision blocks, and only stderr then reaches the model.
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from loopwright.api.doctor import claude_settings
from loopwright.api.doctor.claude_settings import Hook, Settings
from loopwright.api.doctor.finding import Finding, Findings
from loopwright.core.text import count, one_line, some

KIT = ".claude/loopwright/hook.sh"
INSTALL_KIT = "Run `loopwright claude install`, whose guard also sees what Bash writes."
# The start of a simple command, past its variables and launchers.
START = r"(?:^|[;&|({\n]|\b(?:then|do|else)\s)\s*(?:\w+=\S*\s+)*"
LAUNCHER = r"(?:(?:npx|bunx|xargs|timeout \S+|(?:uv|poetry|pdm) run|(?:pnpm|bundle) exec|pnpm|yarn|\S*python[\d.]* -m)\s+(?:-\S+\s+)*)*"  # noqa: E501
CHECKERS = (
    r"(?:npm|pnpm|yarn|bun)\s+(?:-\S+\s+)*(?:run\s+)?(?:test|lint|type-?check|check|build)(?::\S+)?",
    r"(?:cargo|go|deno|dotnet|mvn|gradlew?|mix|swift|just|make)\s+(?:-\S+\s+)*(?:test|check|clippy|vet|lint|build)",
    r"pytest|unittest|tox|mypy|pyright|flake8|pylint|ruff check|jest|vitest|mocha|v?tsc|vue-tsc|eslint|node --test",
    r"rspec|phpunit|golangci-lint|shellcheck",
)
CHECK = re.compile(
    rf"{START}(?P<whole>{LAUNCHER}(?:\S{{0,200}}/)?(?P<name>{'|'.join(CHECKERS)})(?![\w.-])(?:>&|&>|[^;&|)\n])*)"
)
IS_ASIDE = re.compile(r"--fix|--write|:fix|(?<![2&])&?>>?\s*[^&\s]")
"""It mends files, or its output is sent away: nobody meant it to report."""
HANDED_ON = re.compile(r"\|(?!\||\s*(head|tail|cat|tee|grep|sed)\b)")
"""To a program that may turn the output into a decision."""
DECIDES = re.compile(r"""exit[ (]*2\b|return 2\b|exitCode\s*=\s*2|[dD]ecision|additionalContext|continue\\?["']""")
EXIT_1 = re.compile(r"\b(exit[ (]*)1\b")
TRIMMED = re.compile(r"(\s*2>&1)?(\s*\|\s*(?:head|tail|cat)\b[^|;&]*)*(\s*(\|\||;)\s*(true|:|exit \d))?\s*$")
SCRIPT = re.compile(
    r"""\s*(?P<runner>(?:(?:ba|z)?sh|python[\d.]*|node|uv run)\s+)?["']?"""
    r"""(?:\$\{?CLAUDE_PROJECT_DIR\}?["']?/|\./|(?=\.claude/))(?P<path>[\w./-]+)(?=["'\s]|$)"""
)
SECRET_PATH = re.compile(r"\.env\b|secret|credential|\.pem\b|denylist|protected", re.I)


def examine(root: Path) -> Findings:
    files = list(claude_settings.load(root))
    hooks = [hook for each in files for hook in each.hooks]
    found = [mistake for each in files for mistake in each.mistakes]
    switch = next((each for each in reversed(files) if "disableAllHooks" in each.values), None)
    if switch and switch.values["disableAllHooks"] is True:
        said = f"{switch.file}: `disableAllHooks` turns off every hook here, your own user's too."
        found.append(Finding("warning", "hooks", said, f'Remove "disableAllHooks" from {switch.file}.'))
    found += [finding for hook in hooks if (finding := _fails_open(root, hook))]
    if not any(KIT in hook.entry.get("command", "") for hook in hooks):
        found += _blind_to_bash(root, files, hooks)
    found += _reviewers_that_write(root)
    yield from found
    if files and not found:
        yield Finding("ok", "hooks", f"{count(len(hooks), 'hook')} in .claude/; none is a known way to fail open")


def corrected(command: str) -> str:
    """Empty where the rest of the command would still hide the check's exit code."""
    check = TRIMMED.sub("", command.strip(), count=1)
    if re.search(r"[;|#\n]", check):
        return ""
    grouped = f" {{ {check}; }}" if "&" in check else check
    return f'out=$({grouped} 2>&1) || {{ echo "$out" | tail -20 >&2; exit 2; }}'


def _fails_open(root: Path, hook: Hook) -> Finding | None:
    command, is_guard = hook.entry.get("command", ""), hook.event == "PreToolUse"
    subject = f"{hook.file}: the {hook.event} hook `{one_line(command or hook.entry.get('url', ''), 100)}`"
    if hook.entry["type"] == "http" and is_guard:
        said = f"{subject} lets the tool run whenever its server is down or answers with an error."
        return Finding("warning", "hooks", said, "If it is a guard, make it a command hook that ends in `|| exit 2`.")
    if hook.entry["type"] != "command":
        return None
    if (named := SCRIPT.match(command)) and (named["runner"] or "||" not in command):
        path = root / named["path"]
        if not path.exists():
            fix = "Run `loopwright claude install`." if KIT in command else "Restore it, or remove the hook."
            return Finding("fault", "hooks", f"{subject} cannot work: {named['path']} does not exist.", fix)
        if not named["runner"] and not os.access(path, os.X_OK):
            said = f"{subject} cannot start, and so blocks nothing."
            return Finding("fault", "hooks", said, f"Run `chmod +x {named['path']}`.")
    if KIT in command or hook.entry.get("async") or hook.entry.get("asyncRewake"):
        return None
    script, text = _script(root, command)
    if is_guard and EXIT_1.search(text) and not DECIDES.search(text) and _means_to_block(text):
        said = f"{subject} refuses with exit code 1, after which the tool runs all the same."
        if script:
            return Finding("warning", "hooks", said, f"In {script}, refuse with exit code 2, and say why on stderr.")
        return Finding("warning", "hooks", said, "Replace the command with:", EXIT_1.sub(r"\g<1>2", command))
    if hook.event in ("Stop", "SubagentStop", "PostToolUse") and _loses_a_failure(text):
        effect = "never tells the model of a failure" if hook.event == "PostToolUse" else "never blocks"
        said = f"{subject} {effect}: that takes exit code 2, with the output on stderr."
        if not script and (command := corrected(command)):
            return Finding("warning", "hooks", said, "Replace the command with:", command)
        fix = f"In {script or 'it'}, run the check in this way:"
        check = next(found for found in CHECK.finditer(text) if not IS_ASIDE.search(found["whole"]))
        return Finding("warning", "hooks", said, fix, corrected(check["whole"]))
    return None


def _script(root: Path, command: str) -> tuple[str, str]:
    """The repository's script that a command starts, if any, and the text of both without comments."""
    named = SCRIPT.match(command)
    if not named or not (path := root / named["path"]).is_file():
        return "", command
    with path.open(errors="replace") as file:
        return named["path"], command + "\n" + re.sub(r"(?m)^[^\S\n]*#.*", "", file.read(200_000))


def _means_to_block(text: str) -> bool:
    return bool(SECRET_PATH.search(text) or re.search(r"(?i)block|denied|forbid|not allowed|refus|rm -rf", text))


def _loses_a_failure(text: str) -> bool:
    for check in CHECK.finditer(text):
        after = text[check.end() :]
        if IS_ASIDE.search(check["whole"]) or re.match(r"&(?!&)", after):
            continue
        if HANDED_ON.match(after):
            continue
        is_piped = bool(re.match(r"\|\s*(head|tail|cat|tee)\b", after)) and not re.search("pipefail|PIPESTATUS", text)
        if DECIDES.search(text):  # `check | tail || exit 2` asks tail how it went
            if is_piped and re.match(r"\|[^|;&]*\|\|\s*exit 2\s*$", after):
                return True
        elif not (check["name"].startswith("make") and not after.strip()):  # make itself fails with 2
            return not re.search(r"notify-send|osascript|terminal-notifier|\bsay\b", after)
    return False


def _matches(hook: Hook, tool: str) -> bool:
    try:
        return hook.matcher in ("", "*") or bool(re.fullmatch(hook.matcher, tool))
    except re.error:
        return False


def _blind_to_bash(root: Path, files: Sequence[Settings], hooks: Sequence[Hook]) -> Findings:
    texts = ((hook, _script(root, hook.entry.get("command", ""))[1]) for hook in hooks if hook.event == "PreToolUse")
    denylists = [h for h, text in texts if SECRET_PATH.search(text) and (DECIDES.search(text) or EXIT_1.search(text))]
    on_edits = [hook for hook in denylists if _matches(hook, "Edit") or _matches(hook, "Write")]
    if on_edits and not any(_matches(hook, "Bash") for hook in denylists):
        said = f"{on_edits[0].file}: the denylist hook on `{on_edits[0].matcher}` misses Bash, as in `echo A=b > .env`."
        yield Finding("warning", "hooks", said, INSTALL_KIT)
    for each in files:
        permissions = each.values.get("permissions")
        deny = permissions.get("deny") if isinstance(permissions, dict) else None
        rules = [rule for rule in deny if isinstance(rule, str)] if isinstance(deny, list) else []
        if "Bash" not in rules and (edits := [rule for rule in rules if rule.startswith(("Edit(", "Write("))]):
            said = f"{each.file}: denying {some(edits, 3)} does not stop a script that writes the file."
            yield Finding("note", "hooks", said, INSTALL_KIT)


def _reviewers_that_write(root: Path) -> Findings:
    for path in sorted(root.glob(".claude/agents/*.md")):
        if not path.is_file() or not re.search("review|verif|checker", path.stem, re.I) or "loopwright" in path.stem:
            continue
        listed = re.search(r"(?m)^tools:(.*(?:\n\s*- .*)*)", path.read_text(errors="replace").partition("\n---")[0])
        tools = set(re.findall(r"\w+(?:\(.*?\))?", listed[1])) if listed else set()
        if "Bash" in tools and not tools & {"Edit", "Write"}:
            said = f"{path.relative_to(root)}: it has no Edit, but with Bash it can change the source, as by `sed -i`."
            fix = "Remove Bash from its `tools`, or review on a copy with `loopwright verify --reviewer claude`."
            yield Finding("warning", "hooks", said, fix)
