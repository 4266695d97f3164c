"""Run by `sitecustomize`. It waits for unittest, and loads the `sitecustomize` that ours hides."""

from __future__ import annotations

import os
import sys
from importlib.machinery import PathFinder

TYPE_CHECKING = False  # importing `typing` would slow every start
if TYPE_CHECKING:
    from typing import Any

HERE: str = globals()["HERE"]


class Finder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name in ("loopwright_pytest", "loopwright_unittest", "loopwright_session"):
            return _uncounted(PathFinder.find_spec(name, [HERE]))
        return _watched(PathFinder.find_spec(name, path)) if name == "unittest.main" else None


def _uncounted(spec: Any) -> Any:
    """Keep it out of the project's coverage."""
    spec.loader.get_code = lambda _: compile(spec.loader.get_data(spec.origin), "<loopwright>", "exec")
    spec.has_location = False
    return spec


def _watched(spec: Any) -> Any:
    if not spec or not hasattr(spec.loader, "exec_module"):
        return None
    load = spec.loader.exec_module

    def load_and_watch(module: Any) -> None:
        load(module)
        try:
            watch = __import__("loopwright_unittest").watch
        except Exception:  # the project hides a standard module: no report, but its tests still run
            return
        watch(module.TestProgram, module.runner.TextTestRunner)

    spec.loader.exec_module = load_and_watch
    return spec


if "LOOPWRIGHT_REPORTS" in os.environ:
    sys.meta_path.insert(0, Finder())
hidden = PathFinder.find_spec("sitecustomize", [folder for folder in sys.path if folder != HERE])
if hidden and hidden.loader:
    from importlib.util import module_from_spec

    sys.modules["sitecustomize"] = module_from_spec(hidden)
    hidden.loader.exec_module(sys.modules["sitecustomize"])
