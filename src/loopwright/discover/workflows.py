"""The names of the checks that GitHub Actions runs on every pull request, as far as the workflow files tell."""

import itertools
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from loopwright.core.documents import parse_yaml
from loopwright.core.errors import UsageError

FROM_MATRIX = re.compile(r"\$\{\{\s*matrix\.([\w-]+)\s*\}\}")


def check_names(checkout: Path, base: str) -> list[str]:
    """A job that may be skipped, or whose name is known only when it runs, is left out."""
    names: list[str] = []
    for path in sorted(checkout.glob(".github/workflows/*.y*ml")):
        with suppress(UsageError, OSError, AttributeError, TypeError):  # GitHub runs nothing of a broken file
            workflow = parse_yaml(path.name, path.read_bytes()).data
            if _always_runs(workflow.get("on"), base):
                names += [name for key, job in workflow.get("jobs", {}).items() for name in _names(key, job)]
    return list(dict.fromkeys(name for name in names if "${{" not in name))


def _always_runs(on: Any, base: str) -> bool:
    events = on if isinstance(on, dict) else dict.fromkeys([on] if isinstance(on, str) else on)
    if "pull_request" not in events:
        return "push" in events and not events["push"]
    rules = events["pull_request"] or {}
    is_for_base = bool({base, "*", "**"} & set(rules.get("branches", ["*"])))
    is_for_pushes = "synchronize" in rules.get("types", ["synchronize"])
    return is_for_base and is_for_pushes and "paths" not in rules


def _names(key: str, job: dict[str, Any]) -> Iterator[str]:
    name, matrix = str(job.get("name", key)), (job.get("strategy") or {}).get("matrix") or {}
    if "uses" in job or not re.fullmatch(r"\W*(always\(\))?\W*", str(job.get("if", ""))):
        return
    if not isinstance(matrix, dict) or not all(isinstance(values, list) for values in matrix.values()):
        return
    axes = {axis: values for axis, values in matrix.items() if axis not in ("include", "exclude")}
    rows = [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]
    if "include" in matrix:
        if axes and not FROM_MATRIX.search(name):
            return
        rows = rows if axes else matrix["include"]
    for row in rows:
        is_excluded = any(rule.items() <= row.items() for rule in matrix.get("exclude", ()))
        if not is_excluded and not any(isinstance(value, dict | list) for value in row.values()):
            yield _named(name, {k: v if isinstance(v, str) else json.dumps(v) for k, v in row.items()})


def _named(name: str, row: dict[str, str]) -> str:
    if not row or "${{" in name:
        return FROM_MATRIX.sub(lambda found: row.get(found[1], found[0]), name)
    return f"{name} ({', '.join(row.values())})"
