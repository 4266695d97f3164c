"""Call a user's function as an agent or a check. This runs in the confined process: standard library only."""

import json
import linecache
import os
import sys
import traceback
import types
from collections.abc import Callable, Coroutine, Mapping, Sequence
from dataclasses import dataclass
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path
from typing import Any

CANNOT_START = 127


@dataclass(frozen=True)
class Call:
    """What a function that serves as an agent is given."""

    prompt: str
    role: str
    attempt: int
    folder: Path
    """Its worktree, which is also the current folder."""
    usd: float
    """The money that is reserved for this call."""


def as_agent(name: str, file: str, source: bytes) -> int:
    function, env = _load(name, file, source), os.environ
    prompt = sys.stdin.buffer.read().decode()
    call = Call(
        prompt, env["LOOPWRIGHT_ROLE"], int(env["LOOPWRIGHT_ATTEMPT"]), Path.cwd(), float(env["LOOPWRIGHT_USD"])
    )
    result = _finished(function(call))
    if not isinstance(result, Mapping | None):
        print(f"python:{name} should return a dict or None, not {type(result).__name__}.")
        return 1
    if result is not None:
        Path(env["LOOPWRIGHT_RESULT"]).write_text(json.dumps(dict(result)))
    return 0


def as_check(name: str, file: str, source: bytes) -> int:
    """The function runs in a child, so that code under test which exits with 0 has not passed."""
    hear, tell = os.pipe()
    if not (child := os.fork()):
        result = _finished(_load(name, file, source)(Path.cwd()))
        if result is not None and result is not True:
            print(result if isinstance(result, str) and result else f"python:{name} returned {result!r}")
            return 1
        os.write(tell, b"passed")
        return 0
    os.close(tell)
    if code := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
        return code if code > 0 else 1
    os.set_blocking(hear, False)  # something that it started may still hold the pipe
    with open(hear, "rb") as said:
        if said.read() == b"passed":
            return 0
    print(f"python:{name} exited before it returned.")
    return 1


def _load(name: str, file: str, source: bytes) -> Callable[..., Any]:
    module_name, _, function = name.partition(":")
    module = sys.modules[module_name] = types.ModuleType(module_name)
    module.__file__, module.__package__ = file, module_name.rpartition(".")[0]
    if Path(file).name == "__init__.py":
        module.__package__, module.__path__ = module_name, [str(Path(file).parent)]
    _show_in_tracebacks(file, source)
    sys.meta_path.append(_InUnlistedFolders())
    try:
        exec(compile(source, file, "exec"), vars(module))
        found: Callable[..., Any] = getattr(module, function)
    except Exception as error:
        print(f"python:{name} cannot be loaded: {traceback.format_exception_only(error)[-1].strip()}")
        raise SystemExit(CANNOT_START) from None
    return found


class _InUnlistedFolders:
    """Confinement cannot list a folder with a hidden child, such as `.git`, and Python finds modules by listing."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        stems = [os.path.join(folder, name.rpartition(".")[2]) for folder in (sys.path if path is None else path)]
        if file := next(filter(os.path.isfile, (s + end for s in stems for end in ("/__init__.py", ".py"))), None):
            return spec_from_file_location(name, file)
        namespace = ModuleSpec(name, None, is_package=True)
        namespace.submodule_search_locations = [*filter(os.path.isdir, stems)]
        return namespace if namespace.submodule_search_locations else None


def _show_in_tracebacks(file: str, source: bytes) -> None:
    """The file itself may be hidden or changed, and a maker needs the line that failed."""
    linecache.cache[file] = (len(source), None, source.decode(errors="replace").splitlines(keepends=True), file)

    def from_their_code(kind: type[BaseException], error: BaseException, frames: types.TracebackType | None) -> None:
        while frames and frames.tb_frame.f_code.co_filename != file:
            frames = frames.tb_next
        traceback.print_exception(kind, error, frames)

    sys.excepthook = from_their_code


def _finished(result: Any) -> Any:
    if not isinstance(result, Coroutine):
        return result
    import asyncio

    return asyncio.run(result)
