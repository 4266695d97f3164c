"""What the checks reach on the base: tools, scripts, make targets and the files that they compare with."""

import fnmatch
import json
import posixpath
import re
from collections.abc import Sequence
from itertools import pairwise

from loopwright.core.loop import Check
from loopwright.verify.exam.base import Base, joined
from loopwright.verify.exam.reach import makefile, shell, tools
from loopwright.verify.names import FIXTURE, is_test, is_within
from loopwright.verify.syntax import language_of

INSTALL_HOOKS = ("preinstall", "install", "postinstall", "prepare")
HARNESS = re.compile(
    r"(?<![a-z])(run_?)?(tests?|checks?|verify|validate|lint|ci|smoke|e2e|grade|harness|accept\w*)(?![a-z])"
)
ASSERTS = re.compile(r"\bassert\b|\bexpect\(|\bassertEqual\b|\bexpected\b")
EVERY_PACKAGE = re.compile(r"-r|-w|-ws|-F|--recursive|--filter.*|(--)?workspaces?(=.*)?|turbo|lerna|nx")
FOLDER_FLAGS = ("-C", "--directory", "--prefix", "--dir", "--cwd")
SETTINGS_FLAGS = ("-c", "-p", "--config", "--config-file", "--project", "--rcfile")
PRELOAD_FLAGS = ("-r", "--require", "--import", "--loader", "--test-reporter")


class Reach:
    def __init__(self, base: Base, checks: Sequence[Check]) -> None:
        self.base = base
        self.tools: set[tuple[str, str]] = set()
        """Each tool with a folder that it runs in."""
        self.package_scripts: dict[str, set[str]] = {}
        self.makefiles: dict[str, makefile.Used] = {}
        self.scripts: set[str] = set()
        """Files that do the checking."""
        self.programs: set[str] = set()
        """Files that are run and are themselves under test."""
        self.goldens: set[str] = set()
        self.settings: dict[str, str] = {}
        """Files of settings that a command names, with their tool."""
        self.folders = {"", *(check.folder for check in checks)}
        self.lints = self.does_more = False
        for check in checks:
            self._shell(check.command, check.folder, nested=False)

    def runs(self, tool: str, folder: str = "") -> bool:
        """Whether settings in this folder can bear on a run of the tool."""
        return any(name == tool and (is_within(folder, at) or is_within(at, folder)) for name, at in self.tools)

    def _shell(self, text: str, folder: str, nested: bool, script: str = "") -> None:
        own = posixpath.relpath(posixpath.dirname(script) or ".", folder or ".")
        for command in shell.commands(text, own):
            if command.words[:1] == ["cd"] and command.words[1:]:
                target = joined(folder, command.words[1])
                folder = target if target in self.base.folders else folder
                self.folders.add(folder)
            else:
                self._command(command, folder, nested)

    def _command(self, command: shell.Command, folder: str, nested: bool) -> None:
        words = command.words
        launched = False
        while words and (words[0] in tools.LAUNCHERS or re.match(r"\w+=|-|\d+[smh]?$", words[0])):
            takes_value = launched and words[0] in ("--with", "--group", "--extra", "--python", "--project", "-p")
            words, launched = words[1 + takes_value :], True
        if not words:
            return
        program, rest = re.sub(r"(?<=python)[\d.]+$", "", posixpath.basename(words[0]) or "."), words[1:]
        program = tools.ALIASES.get(program, program)
        if program in tools.INTERPRETERS and "-m" in rest[:-1] and not any("." in w for w in rest[: rest.index("-m")]):
            module, *rest = rest[rest.index("-m") + 1 :]
            if module not in tools.KNOWN:
                stem = module.replace(".", "/")
                self._run([f"{stem}.py", f"{stem}/__main__.py"], command, folder, nested)
                return
            program = module
        if program in ("make", "gmake"):
            self._make(rest, folder)
        elif program in tools.PACKAGE_MANAGERS:
            self._package(program, rest, folder)
        elif program in tools.KNOWN:
            self._tool(program, rest, folder)
        elif program in tools.SHELLS and rest[1:] and re.fullmatch(r"-\w*c", rest[0]):
            self._shell(rest[1], folder, nested)
        elif program == "concurrently":
            self._shell("\n".join(word.replace("npm:", "npm run ") for word in rest), folder, nested)
        elif program in ("diff", "cmp") or (program == "grep" and "-f" in rest):
            self.does_more = True
            paths = (joined(folder, word) for word in rest + command.inputs if not word.startswith("-"))
            self.goldens.update(path for path in paths if path)
        elif program == "cat" and command.is_observed:
            self.goldens.update(joined(folder, word) for word in rest if FIXTURE.search(word))
        elif program in tools.SHELLS and "-n" in rest[:1]:
            self.lints = True
        elif program not in tools.IDLE:
            self._preloads(rest, folder)
            self._run(rest if program in tools.INTERPRETERS | tools.SHELLS else words[:1], command, folder, nested)

    def _tool(self, tool: str, rest: list[str], folder: str) -> None:
        inner = [word for word in rest if word in tools.KNOWN] if tool in ("coverage", "c8", "nyc", "cargo") else []
        action = next((word for word in rest if not word.startswith(("-", "+"))), "")
        if (tool, action) in (("go", "vet"), ("cargo", "check"), ("cargo", "fmt"), ("go", "build")):
            inner = [{"fmt": "rustfmt"}.get(action, "vet")]
        self.tools.update((name, folder) for name in (tool, *inner))
        if any(word.startswith("--cov") for word in rest):
            self.tools.add(("coverage", folder))
        is_linter = bool({tool, *inner} & tools.LINTERS)
        self.lints |= is_linter
        self.does_more |= not is_linter
        for value in _values(rest, SETTINGS_FLAGS):
            self.settings[joined(folder, value)] = tool
        self._preloads(rest, folder)
        for name in tools.TASK_FILES.get(tool, ()):
            self._mentions(self.base.text(joined(folder, name)), folder)
        if tool in ("pdm", "hatch") and action == "run":
            self._command(shell.Command(rest), folder, nested=False)

    def _mentions(self, text: str, folder: str) -> bool:
        found = set(re.findall(r"[\w-]+", text)) & (tools.LINTERS | tools.RUNNERS | {"cargo"})
        self.tools.update((tool, folder) for tool in found)
        return bool(found)

    def _preloads(self, words: list[str], folder: str) -> None:
        self.scripts.update({joined(folder, value) for value in _values(words, PRELOAD_FLAGS)} & self.base.files.keys())

    def _run(self, words: list[str], command: shell.Command, folder: str, nested: bool) -> None:
        paths = (joined(folder, word) for word in words)
        path = next((path for path in paths if path in self.base.files and path not in self.scripts), None)
        if not path:
            self.does_more = True
            return
        text = self.base.text(path)
        is_shell = path.endswith((".sh", ".bash")) or bool(re.match(r"#!.*\b(ba|z|da)?sh\b", text))
        is_shell |= command.words[0] in tools.SHELLS
        if not self._is_harness(path, command, is_shell, nested):
            self.programs.add(path)
            self.does_more = True
            given = {joined(folder, word) for word in command.words + command.inputs} & self.base.files.keys()
            if command.is_observed:
                self.goldens.update(joined(folder, word) for word in command.inputs)
            self.goldens.update(file for file in given if FIXTURE.search(file) and not language_of(file))
            return
        self.scripts.add(path)
        if is_shell:
            self._shell(text, folder, nested=True, script=path)
        else:
            self.does_more = True
            self._mentions(text, folder)
            named = (
                joined(folder, name) for name in re.findall(r"""['"]([\w./-]+)['"]""", text) if FIXTURE.search(name)
            )
            self.goldens.update(file for file in named if not language_of(file))

    def _is_harness(self, path: str, command: shell.Command, is_shell: bool, nested: bool) -> bool:
        """Whether a file that is run does the checking, or is the thing checked."""
        text = self.base.text(path)
        if is_test(path) or posixpath.basename(path) == "manage.py":
            return True
        starts = "|".join(tools.RUNNERS | tools.LINTERS if is_shell else {"pytest", "jest", "vitest", "mocha"})
        if re.search(rf"(?m)^[^#\n]*(\b({starts})\b|\b(go|cargo|npm|make) test\b|node --test)", text) and (
            is_shell or re.search(r"pytest\.main|subprocess|child_process", text)
        ):
            return True
        if command.is_observed or any(re.fullmatch(r"--(self-?(test|check)|test|doctest)", w) for w in command.words):
            return False
        if is_shell:
            return not nested or bool(HARNESS.search(path))
        uses_project = self.base.imports_own_code(path) or bool(re.search("subprocess|child_process", text))
        if HARNESS.search(posixpath.basename(path)):
            return uses_project or not re.search(r"(?m)^[^\S\n]*assert\b|doctest", text)
        # A program may assert too, but one that only drives others defines little of its own.
        return uses_project and len(ASSERTS.findall(text)) > len(re.findall(r"\b(def|function|class) ", text))

    def _package(self, program: str, words: list[str], folder: str) -> None:
        folders = _values(words, FOLDER_FLAGS)
        folder = joined(folder, folders[0]) if folders else folder
        names = [word for word in words if not word.startswith("-") and word not in folders]
        while folder and joined(folder, "package.json") not in self.base.files:
            folder = posixpath.dirname(folder)
        manifests = [joined(folder, "package.json")]
        if any(EVERY_PACKAGE.fullmatch(word) for word in (program, *words)):
            manifests = [p for p in self.base.files if posixpath.basename(p) == "package.json" and is_within(p, folder)]
        elif not program.startswith(("run-", "npm-")):
            names = names[1:] if names[:1] in (["run"], ["run-script"], ["exec"], ["dlx"]) else names
            rest, names = words[words.index(names[0]) :] if names else [], names[:1]
            if not names or (names[0] not in self._scripts(manifests[0]) and names != ["t"]):
                self._command(shell.Command(rest), folder, nested=False)
        for manifest in manifests:
            scripts, seen = self._scripts(manifest), self.package_scripts.setdefault(manifest, set())
            for name in [
                n for pattern in names for n in fnmatch.filter(scripts, "test" if pattern == "t" else pattern)
            ]:
                for step in {f"pre{name}", name, f"post{name}"} - seen:
                    seen.add(step)
                    self._shell(str(scripts.get(step, "")), posixpath.dirname(manifest), nested=False)
        self.package_scripts.setdefault("package.json", set())

    def _scripts(self, manifest: str) -> dict[str, object]:
        try:
            return dict(json.loads(self.base.text(manifest).lstrip("\ufeff"))["scripts"])
        except (ValueError, KeyError, TypeError, RecursionError):
            return {}

    def _make(self, words: list[str], folder: str) -> None:
        folders, named = _values(words, FOLDER_FLAGS), _values(words, ("-f", "--file"))
        folder = joined(folder, folders[0]) if folders else folder
        candidates = [joined(folder, name) for name in named or makefile.NAMES]
        paths = [path for path in candidates if path in self.base.files][:1]
        used = self.makefiles.setdefault(candidates[-1], makefile.Used())
        for path in paths:
            for line in re.findall(r"(?m)^[-s]?include\s+(.*)", self.base.text(path)):
                for pattern in (joined(folder, word) for word in line.split()):
                    paths += [p for p in fnmatch.filter(self.base.files, pattern) or [pattern] if p not in paths]
        # A new file that make would prefer to the present one is judged by the same targets.
        preferred = candidates[: candidates.index(paths[0])] if paths else []
        self.makefiles.update(dict.fromkeys(paths + preferred, used))
        parts = [block for path in paths for block in makefile.blocks(self.base.text(path))]
        goals = [word for word in words if not re.match(r"-|\w+=|\d+$", word) and word not in folders + named]
        used.has_default_goal |= not goals
        for recipe in makefile.follow(parts, goals or makefile.default_goal(parts), used):
            self._shell(recipe, folder, nested=False)


def _values(words: list[str], flags: Sequence[str]) -> list[str]:
    split = [part for word in words for part in (word.split("=", 1) if word.startswith("--") else [word])]
    return [value for flag, value in pairwise(split) if flag in flags]
