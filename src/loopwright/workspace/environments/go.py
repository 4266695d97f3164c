"""Go. The toolchain builds exactly what go.mod asks for, so all it needs is somewhere to write."""

import os
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

from loopwright.workspace import files
from loopwright.workspace.environments.base import Environment, Place, contents

PASSED = (
    "GOROOT", "GOPROXY", "GOPRIVATE", "GONOSUMDB", "GONOPROXY", "GOSUMDB", "GOTOOLCHAIN", "GOEXPERIMENT", "CGO_ENABLED",
)  # fmt: skip
SUM = re.compile(r"(?m)^(\w[\w.~-]*(?:/\w[\w.~-]*)*) (v[\w.+-]+)(/go\.mod)? h1:")


class Go(Environment):
    def activate(self, env: dict[str, str], cache: Path) -> None:
        env |= {name: os.environ[name] for name in PASSED if name in os.environ and name not in env}
        env |= {
            "GOCACHE": str(cache / "go-build"),
            "GOPATH": str(self.place.private / "go"),
            "GOMODCACHE": str(self.place.private / "go/pkg/mod"),
            # A cached pass knows nothing of a database, or of a file that a test's subprocess read.
            "GOFLAGS": f"-count=1 -modcacherw {env.get('GOFLAGS', _setting('GOFLAGS'))}".strip(),
        }

    def provide(self) -> None:
        """Lend the modules that the user has downloaded, so that it works offline and with private ones."""
        theirs = Path(_setting("GOMODCACHE") or "/", "cache/download")
        sums = (contents(self.place.worktree / path) for path in self.place.named("go.sum", "go.work.sum"))
        for module, version, only_mod in SUM.findall(b"\n".join(sums).decode(errors="replace")):
            stem = re.sub("[A-Z]", lambda capital: f"!{capital[0].lower()}", f"{module}/@v/{version}")
            for name in (f"{stem}.{kind}" for kind in (("mod",) if only_mod else ("zip", "ziphash", "info"))):
                target = files.inside(self.place.private, f"go/pkg/mod/cache/download/{name}")
                if (theirs / name).is_file() and not target.exists():
                    files.write(target, (theirs / name).read_bytes())


@cache
def _setting(name: str) -> str:
    asked = ["go", "env", name]
    return subprocess.run(asked, cwd="/", stdin=subprocess.DEVNULL, capture_output=True, text=True).stdout.strip()


def find(place: Place) -> list[Environment]:
    return [Go(place, "")] if place.named("go.mod") and shutil.which("go") else []
