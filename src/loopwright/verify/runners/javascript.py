"""What the runners for JavaScript and TypeScript share."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from loopwright.verify.runners.base import INJECT, Canary, Probe, Runner, encoded, source
from loopwright.workspace import files

# Each fails. A file's canary holds those that the file itself uses, since any one of them may have been disarmed.
ASSERT = {
    "equal": "(17, 42)", "strictEqual": "(17, 42)", "deepEqual": "([17], [42])", "deepStrictEqual": "([17], [42])",
    "notEqual": "(17, 17)", "notStrictEqual": "(17, 17)", "ok": "(false)", "throws": "(() => 17)",
    "match": '("17", /42/)',
}  # fmt: skip
EXPECT = {
    "toBe": ("17", "42"), "toEqual": ("[17]", "[42]"), "toStrictEqual": ("[17]", "[42]"), "toBeTruthy": ("0", ""),
    "toBeCloseTo": ("1.7", "4.2"), "toContain": ("[17]", "42"), "toMatch": ('"17"', "/42/"), "toBeNull": ("17", ""),
    "toThrow": ("() => 17", ""), "toHaveLength": ("[17]", "42"), "toMatchObject": ("{ a: 17 }", "{ a: 42 }"),
}  # fmt: skip
FROM_ASSERT = re.compile(r"\{([^{}]*)\}\s*(?:from|=\s*require\()\s*['\"](?:node:)?assert\b")


class JavaScriptRunner(Runner):
    def arm(self, probe: Probe, env: dict[str, str]) -> None:
        # Under node_modules, coverage tools leave it out of their counts and Vite does not transform it.
        home = probe.reports / "node_modules/loopwright"
        for script in ("session.cjs", f"{self.name}.cjs"):
            files.write(home / script, (INJECT / "node" / script).read_bytes())
        start = home / f"start-{self.name}.cjs"  # an older Node could not parse the rest
        files.write(start, f'if (parseInt(process.versions.node) >= 16) require("./{self.name}.cjs");\n'.encode())
        preload = json.dumps(str(start), ensure_ascii=False)
        env["NODE_OPTIONS"] = f"{env.get('NODE_OPTIONS', '')} --require {preload}".strip()

    def canary(self, worktree: Path, file: str, beside: Sequence[str], word: str) -> Canary | None:
        text = source(worktree / file)
        define = re.search(r"(?m)^[^\S\n]*(?:await |void )?(test|it)(?:\.\w+)*[(`]", text)
        if not define:
            return None
        tests = {f"{word} {number}": statement for number, statement in enumerate(_assertions(text))}
        added = "".join(
            f'\n{define[1]}("{name}", ({"t" * statement.startswith("t.")}) => {{\n  {statement};\n}});\n'
            for name, statement in tests.items()
        )
        return Canary(file, encoded(text + added), list(tests))


def _assertions(text: str) -> list[str]:
    imported = re.findall(r"\w+", " ".join(FROM_ASSERT.findall(text)))
    calls = dict.fromkeys(re.findall(r"(?<![\w.])((?:t\.)?assert\.(?:strict\.)?|)(\w+)\(", text))
    found = [f"{owner}{name}{ASSERT[name]}" for owner, name in calls if name in ASSERT and (owner or name in imported)]
    found += ["assert(false)"] * (("", "assert") in calls)
    if ("", "expect") in calls:
        found += [f"expect({got}).{name}({wanted})" for name, (got, wanted) in EXPECT.items() if f".{name}(" in text]
    return found or ['throw new Error("17 is not 42")']
