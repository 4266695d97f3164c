"""Every Python that a check starts loads this. It waits for unittest, and lets the real `sitecustomize` load."""

import os
import sys

TYPE_CHECKING = False  # importing `typing` would slow every start
if TYPE_CHECKING:
    from typing import Any

HERE = os.path.dirname(__file__)


class _UnittestFinder:
    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        if name != "unittest.main":
            return None
        from importlib.machinery import PathFinder

        spec: Any = PathFinder.find_spec(name, path)
        if spec and hasattr(spec.loader, "exec_module"):
            load = spec.loader.exec_module

            def load_and_watch(module: "Any") -> None:
                load(module)
                sys.path.append(HERE)  # the program may have replaced its search path
                try:
                    import loopwright_unittest
                finally:
                    sys.path.pop()
                loopwright_unittest.watch(module.TestProgram, module.runner.TextTestRunner)

            spec.loader.exec_module = load_and_watch
        return spec


def _load_the_hidden_one() -> None:
    from importlib.machinery import PathFinder

    spec = PathFinder.find_spec("sitecustomize", [folder for folder in sys.path if folder != HERE])
    if spec and spec.loader:
        from importlib.util import module_from_spec

        sys.modules["sitecustomize"] = module = module_from_spec(spec)
        spec.loader.exec_module(module)


if sys.hexversion >= 0x03080000 and "LOOPWRIGHT_REPORTS" in os.environ:
    sys.meta_path.insert(0, _UnittestFinder())
_load_the_hidden_one()
