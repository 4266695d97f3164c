"""cargo test, through a `cargo` that stands first on PATH and reads what the real one prints."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from loopwright.verify import syntax
from loopwright.verify.runners.base import Canary, Probe, Runner, encoded, source

# Each fails. Any one of these macros may have been shadowed.
MACROS = {"assert_eq!": "(17, 42)", "assert_ne!": "(17, 17)", "assert!": '("17".is_empty())'}


class Cargo(Runner):
    name = "cargo"

    def arm(self, probe: Probe, env: dict[str, str]) -> None:
        if shutil.which("cargo", path=env.get("PATH", "")):
            folder = str(probe.reports / "bin")
            probe.wrapper("cargo", "loopwright_cargo.py", folder)
            env["PATH"] = os.pathsep.join([folder, env["PATH"]])

    def canary(self, worktree: Path, file: str, beside: Sequence[str], word: str) -> Canary | None:
        tests = [name.removesuffix(" - should panic") for name in beside]
        if not (tests := [name for name in tests if " " not in name]):  # only doctests
            return None
        # Next to a real test it sees the same macros. A test that a macro made has no place of its own.
        path, text = worktree / file, source(worktree / file)
        path, text, end, modules = _place_after(path, tests[0]) or (path, text, len(text), [])
        used = [macro for macro in MACROS if macro in text] or ["assert_eq!"]
        added = {f"z{word}{number}": macro + MACROS[macro] for number, macro in enumerate(used)}
        code = "".join(f"\n\n#[test]\nfn {name}() {{\n    {statement};\n}}" for name, statement in added.items())
        names = ["::".join([*modules, name]) for name in added]
        return Canary(os.path.relpath(path, worktree), encoded(text[:end] + code + text[end:]), names) if text else None


def _place_after(root: Path, test: str) -> tuple[Path, str, int, list[str]] | None:
    """The file that holds a test, its text, where the test ends, and its modules."""
    *modules, function = test.split("::")
    for depth in range(len(modules), -1, -1):
        stem = root.parent.joinpath(*modules[:depth])
        for path in [stem.with_suffix(".rs"), stem / "mod.rs"] if depth else [root]:
            text = source(path)
            tree = syntax.parse(path.name, encoded(text))
            for node in tree.find_all(kind="function_item") if tree and function in text else ():
                names = [inner.field("name") for inner in (node, *node.ancestors())]
                if [name.text() for name in reversed(names) if name] == [*modules[depth:], function]:
                    return path, text, node.range().end.index + text.startswith("\ufeff"), modules
    return None
