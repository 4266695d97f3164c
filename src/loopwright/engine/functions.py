"""`python:pkg.module:function`. When a run starts, the module's text is frozen into a script that calls it.

So no later edit, by a maker or a deployment, changes what judges the run, and any process can resume it.
"""

import hashlib
import os
import re
import shlex
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import loopwright
from loopwright.core.errors import UsageError
from loopwright.core.home import state_home
from loopwright.workspace.repo import Repo

PREFIX = "python:"
NAME = re.compile(r"\w+(\.\w+)*:\w+")
SCRIPT = """\
#!/bin/sh
''':'
exec {python} -I -B -u "$0"
'''
import sys
sys.path[:] = {path!r}
from loopwright.api.function import {entry}
function = {name!r}, {file!r}, {source!r}
sys.exit({entry}(*function))
"""


def locate(name: str, checkout: Path) -> Path:
    """The module's file. Nothing is imported, since the user's code runs only confined."""
    if not NAME.fullmatch(name):
        raise UsageError(f"`{PREFIX}{name}` names no function.", "Write `python:package.module:function`.")
    module = name.partition(":")[0]
    if module == "__main__":
        raise UsageError(f"`{PREFIX}{name}` cannot be imported.", "Move the function to a module of its own.")
    top = find_spec(module.partition(".")[0])  # an editable install need not be on the path
    homes = (top.submodule_search_locations or filter(None, [top.origin])) if top else ()
    for folder in (*(Path(home).parent for home in homes), *_search_path(checkout)):
        stem = folder.joinpath(*module.split("."))
        if file := next(filter(Path.is_file, (stem / "__init__.py", stem.with_suffix(".py"))), None):
            return file.resolve()
    raise UsageError(
        f"`{PREFIX}{name}`: there is no module {module}.",
        "Install it beside Loopwright, put its folder on PYTHONPATH, or keep it at the top of the repository.",
    )


def in_project(path: Path, checkout: Path) -> bool:
    """A venv in the checkout is no part of any tree."""
    return path.is_relative_to(checkout) and not path.is_relative_to(Path(sys.prefix).resolve())


def agent_script(name: str, checkout: Path) -> Path:
    file = locate(name, checkout)
    return _script("as_agent", name, file, file.read_bytes(), _search_path(checkout))


def check_script(name: str, repo: Repo, base: str) -> Path:
    """A module of the project comes from the base, and alone: the checkout's code is not the code under test."""
    file = locate(name, repo.root)
    if not in_project(file, repo.root):
        source = file.read_bytes()
    elif entry := repo.files(base).get(str(file.relative_to(repo.root))):
        source = repo.read([entry])[0]
    else:
        raise UsageError(
            f"`{PREFIX}{name}` is in {file.relative_to(repo.root)}, which the base {base[:8]} does not hold.",
            "A change cannot bring its own check. Commit the file to the base, or keep it outside the repository.",
        )
    own = Path(loopwright.__file__).resolve().parents[1]
    outside = [folder for folder in _search_path(repo.root) if folder == own or not in_project(folder, repo.root)]
    return _script("as_check", name, file, source, outside)


def _search_path(checkout: Path) -> list[Path]:
    return list(dict.fromkeys([*(Path(folder).resolve() for folder in sys.path), checkout, checkout / "src"]))


def _script(entry: str, name: str, file: Path, source: bytes, path: list[Path]) -> Path:
    text = SCRIPT.format(
        python=shlex.quote(sys.executable),
        path=[*map(str, path)],
        entry=entry,
        name=name,
        file=str(file),
        source=source,
    ).encode()
    script = state_home() / "python" / hashlib.sha256(text).hexdigest()[:10] / name
    if not script.exists():
        script.parent.mkdir(parents=True, exist_ok=True)
        descriptor, draft = tempfile.mkstemp(dir=script.parent)
        with open(descriptor, "wb") as out:
            out.write(text)
        os.chmod(draft, 0o500)
        os.replace(draft, script)
    return script
